"""Writes out a commit's files, leaving the user's tree, index, hooks and filters alone."""

from pathlib import Path

from lsp_recorder.git.repo import NOBODY, Repo


def check_out(repo: Repo, commit: str | None, folder: Path) -> list[str]:
    """Gives the regular files. `git worktree` would run hooks, and `git archive` drops files."""
    folder.mkdir()
    if commit is None:
        return []
    index = {"GIT_INDEX_FILE": f"{folder}.index"}
    filters = repo.ask(
        "config", "--name-only", "--get-regexp", r"^filter\..*\.(smudge|process|required)$"
    ).split("\n")
    plain = ["core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false"]
    plain += [f"{name}={'false' * name.endswith('required')}" for name in filters if name]
    options = [word for setting in plain for word in ("-c", setting)]
    repo.run(*options, "read-tree", commit, env=index)
    repo.run(*options, "checkout-index", "-a", "-f", f"--prefix={folder}/", env=index)
    entries = repo.run("ls-files", "-z", "--stage", env=index).split("\0")[:-1]
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("100")]


def commit_of_worktree(repo: Repo, paths: list[str], scratch: Path) -> str:
    """A commit that no ref names: HEAD, with these paths as they are on disk."""
    env = {"GIT_INDEX_FILE": str(scratch / "worktree.index"), **NOBODY}
    repo.run("read-tree", "HEAD", env=env)
    listed = "".join(f"{path}\0" for path in paths).encode(errors="surrogateescape")
    repo.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=listed, env=env)
    tree = repo.run("write-tree", env=env).strip()
    return repo.run(
        "commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Work", tree, env=env
    ).strip()


def files_with_word(repo: Repo, commit: str, words: set[str]) -> list[str]:
    patterns = [part for word in sorted(words) for part in ("-e", word)]
    found = repo.ask("grep", "-z", "-l", "-I", "-w", "-F", *patterns, commit, "--") if words else ""
    return [entry.partition(":")[2] for entry in found.split("\0") if entry]

"""Runs git in one repository."""

import os
import re
import subprocess
from functools import cached_property
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.capture.programs import PLAIN, git_environment
from lsp_recorder.model.base import RecorderError

# For commits of our own, where git does not know the user or must not name them
NOBODY = {
    f"GIT_{who}_{key}": value
    for who in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "lsp-recorder"), ("EMAIL", "lsp-recorder@localhost"))
}
OLDEST_GIT = (2, 34)
SUBMODULE = "160000"  # its mode
SWAP_FILES = {"stash", "checkout", "switch", "restore", "reset", "pull", "merge", "rebase"}
_SET_OFF_HOOKS = {
    *("fast-import", "update-ref", "reflog", "fetch", "push", "branch"),
    *("read-tree", "update-index", "write-tree", "worktree", "checkout", "commit", "add"),
}


class GitError(RecorderError):
    pass


class Repo:
    def __init__(self, worktree: layout.Worktree) -> None:
        self.worktree = worktree
        self.root = Path(worktree.root)
        self.common_dir = Path(worktree.store).parent
        self.may_fetch = False  # what a partial clone lacks. Only a user's own command may.
        self.variables: dict[str, str] = {}  # for git alone, such as a token

    @classmethod
    def at(cls, path: str | Path = ".") -> "Repo":
        worktree = layout.find_worktree(str(path))
        if worktree is None:
            raise RecorderError(
                f"{os.path.abspath(path)} is not in a git repository. "
                "Run this inside your project, or run `git init` there first."
            )
        return cls(worktree)

    @classmethod
    def of_store(cls, store: str) -> "Repo":
        """The checkout that we are in if it belongs to this store, else the main one."""
        here = layout.find_worktree(".")
        if here and here.store == store:
            return cls(here)
        common = os.path.dirname(store)
        if common.endswith("/.git"):
            return cls(layout.Worktree(os.path.dirname(common), common))
        # A submodule's git folder names its checkout. A bare one may have linked ones.
        bare = cls(layout.Worktree(common, common))
        if checkout := bare.ask("config", "core.worktree"):
            return cls(layout.Worktree(os.path.normpath(os.path.join(common, checkout)), common))
        return cls.at(bare.checkouts[1]) if bare.checkouts[1:] else bare

    def main_checkout(self) -> "Repo":
        is_linked = self.worktree.name and self.common_dir.name == ".git"
        return Repo.at(self.common_dir.parent) if is_linked else self

    def submodules(self) -> list["Repo"]:
        """Those that are checked out, at any depth. `git add` makes one with no `.gitmodules`."""
        entries = (self.answer_if_any("ls-files", "-z", "--stage") or "").split("\0")
        links = (entry for entry in entries if entry.startswith(f"{SUBMODULE} "))
        paths = (self.root / entry.partition("\t")[2] for entry in links)
        inside = (p for p in paths if self.root in p.resolve().parents and (p / ".git").exists())
        return [repo for found in map(Repo.at, inside) for repo in (found, *found.submodules())]

    def command(self, *arguments: str) -> list[str]:
        no_hooks = ["-c", f"core.hooksPath={os.devnull}"]
        if _SET_OFF_HOOKS.intersection(arguments) and arguments[:2] != ("worktree", "list"):
            for name in self._configured_hooks:
                no_hooks += ["-c", f"{name}.enabled=false"]
        return ["git", "-C", str(self.root), *no_hooks, *PLAIN, *arguments]

    @cached_property
    def _configured_hooks(self) -> set[str]:
        """Since 2.54, git's settings can name hooks too."""
        keys = self.ask("config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$")
        return {key.removesuffix(".event") for key in keys.split("\0") if key}

    def environment(self) -> dict[str, str]:
        env = git_environment() | self.variables
        if self.may_fetch:
            env["GIT_NO_LAZY_FETCH"] = os.environ.get("GIT_NO_LAZY_FETCH", "0")
        return env

    def attempt(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: dict[str, str] | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                self.command(*arguments),
                input=stdin,
                capture_output=True,
                env=self.environment() | (env or {}),
                check=False,
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or not on PATH.") from None

    def run(self, *arguments: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
        done = self.attempt(*arguments, stdin=stdin, env=env)
        if done.returncode:
            raise GitError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
        return os.fsdecode(done.stdout)

    def ask(self, *arguments: str, stdin: bytes = b"") -> str:
        """For a command that says "none" by exiting with 1. Any other failure raises."""
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode not in (0, 1):
            raise GitError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def answer_if_any(self, *arguments: str) -> str | None:
        """None if git fails, for a command that has no other way to say "none"."""
        done = self.attempt(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def commit_id(self, name: str) -> str | None:
        return self.answer_if_any(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
        )

    def present(self, names: list[str]) -> set[str]:
        """The commits that these name, of those that this clone has. Nothing is fetched."""
        asked = "".join(f"{name}^{{commit}}\n" for name in names).encode(errors="surrogateescape")
        options = ("--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
        return set(self.run("rev-list", *options, stdin=asked).split())

    def why_too_old(self) -> str | None:
        found = re.search(r"(\d+)\.(\d+)", self.ask("version"))
        if found and (int(found[1]), int(found[2])) < OLDEST_GIT:
            needed = ".".join(map(str, OLDEST_GIT))
            return f"git {found[0]} is too old: lsp-recorder needs {needed} or later"
        return None

    def shallow_edge(self) -> set[str]:
        """The commits whose parents a shallow clone lacks."""
        return set(layout.read_text(str(self.common_dir / "shallow")).split())

    def is_rebasing(self) -> bool:
        """The commits of a rebase that has not ended may yet be abandoned."""
        signs = ("rebase-merge", "rebase-apply/rebasing")
        return any(os.path.exists(f"{self.worktree.git_dir}/{sign}") for sign in signs)

    def is_shallow(self) -> bool:
        return bool(self.shallow_edge())

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", older, newer).returncode == 0

    def ignored(self, paths: set[str]) -> set[str]:
        """A path that git refuses, as behind a link, counts as ignored, since that shares less."""
        if not paths:
            return set()
        try:
            # Paths inside a submodule are an error to git unless the index is left out.
            answer = self.ask("check-ignore", "--no-index", "-z", "--stdin", stdin=nul_list(paths))
        except GitError:
            ordered = sorted(paths)
            if len(ordered) == 1:
                self.ask("check-ignore", "--no-index", "a")  # raises unless the path was the cause
                return paths
            half = len(ordered) // 2
            return self.ignored(set(ordered[:half])) | self.ignored(set(ordered[half:]))
        return set(answer.split("\0")) & paths

    def is_tracked(self, path: Path) -> bool:
        if not (path.parent.resolve() / path.name).is_relative_to(self.root):
            return False
        return bool(self.ask("--literal-pathspecs", "ls-files", "--", str(path)))

    def converts_line_endings(self, paths: set[str]) -> set[str]:
        """The paths whose CRLF git stores as LF."""
        fields = self.ask("check-attr", "-z", "--stdin", "text", "eol", stdin=nul_list(paths))
        values = fields.split("\0")
        by_default = self.ask("config", "core.autocrlf").lower() in ("true", "input", "1", "yes")
        return {
            path
            for path, text, eol in zip(values[0::6], values[2::6], values[5::6], strict=False)
            if text != "unset" and (by_default or text != "unspecified" or eol != "unspecified")
        }

    @cached_property
    def checkouts(self) -> list[Path]:
        listing = self.answer_if_any("worktree", "list", "--porcelain", "-z")
        if listing is None:  # before 2.36
            listing = self.run("worktree", "list", "--porcelain").replace("\n", "\0")
        fields = listing.split("\0")
        listed = [Path(field[9:]) for field in fields if field.startswith("worktree ")]
        return list(dict.fromkeys([self.root, *(p for p in listed if (p / ".git").exists())]))


def nul_list(paths: set[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in sorted(paths))

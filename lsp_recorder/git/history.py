"""Commits and what they changed, read in batches."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from lsp_recorder.capture.watch import unless_null
from lsp_recorder.git.repo import SUBMODULE, GitError, Repo
from lsp_recorder.model.base import RecorderError

_CHANGE_ID = re.compile(r"(?s)(\w+)\n.*?\n(?:gitbutler-)?change-id (\S+)")
_MODES = {"100755": "executable", "120000": "a link"}
_MAIN_NAMES = ("main", "master", "develop", "trunk")
_MAIN_LINES = ("origin/HEAD", *(f"origin/{name}" for name in _MAIN_NAMES), *_MAIN_NAMES)


class UnreadableError(GitError):
    """This clone lacks what is asked for, so asking again will not help."""


@dataclass
class FileChange:
    path: str
    old_path: str  # the same, unless the file was renamed
    before: str | None
    after: str | None
    is_submodule: bool = False
    added: int | None = None
    removed: int | None = None
    modes: tuple[str, str] = ("", "")  # before and after

    @property
    def remark(self) -> str:
        """What happened to the file, beyond its lines and its name."""
        old, new = self.modes
        if self.is_submodule:
            return "submodule"
        if not self.after:
            return "deleted"
        if not self.before:
            return f"new, {_MODES[new]}" if new in _MODES else "new"
        if old == new:
            return ""
        return f"now {_MODES[new]}" if new in _MODES else f"no longer {_MODES.get(old, old)}"


@dataclass
class CommitInfo:
    id: str
    parents: list[str]
    time: float
    author: str
    message: str
    changes: list[FileChange]
    authored: float = 0  # a rebase or an amend keeps this, and gives a new `time`

    @property
    def author_name(self) -> str:
        return self.author.rpartition(" <")[0]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def commits_in(repo: Repo, name: str, limit: int | None = None) -> list[str]:
    """A range's commits, oldest first, or the one commit that is named."""
    if ".." not in name and limit is None:
        return [one_commit(repo, name)]
    count = [f"--max-count={limit}"] if limit else []
    listed = repo.attempt("rev-list", "--topo-order", *count, "--end-of-options", name, "--")
    if listed.returncode:
        for end in filter(None, re.split(r"\.{2,3}", name)):
            one_commit(repo, end)
        raise RecorderError(f"'{name}' is no commit or range here. A range looks like main..HEAD.")
    return listed.stdout.decode().split()[::-1]


def branch_of(repo: Repo, name: str) -> str | None:
    """The branch at the end of a range such as main..HEAD, if one is there."""
    if ".." not in name:
        return None
    end = re.split(r"\.{2,3}", name)[-1] or "HEAD"
    options = ("-q", "--verify", "--abbrev-ref", "--end-of-options")
    branch = repo.answer_if_any("rev-parse", *options, end)
    return None if branch == "HEAD" else branch or None


def unpushed(repo: Repo, commits: list[str]) -> set[str]:
    """These commits and their ancestors, as far as no remote's branch has them."""
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    options = ("--ignore-missing", "--stdin", "--not", "--remotes")
    return set(repo.run("rev-list", *options, stdin=asked).split())


def own_range(repo: Repo, tip: str) -> str:
    """A branch's own commits. On the main line itself, those that are not pushed, or the last."""
    for name in filter(repo.commit_id, _MAIN_LINES):
        return tip if repo.is_ancestor(tip, name) else f"{name}..{tip}"
    return tip


def made_here(
    repo: Repo, actions: str = r"commit|cherry-pick|revert|am|rebase.*pick\)"
) -> set[str]:
    """By the reflogs, the recent commits that were made in this clone, and not fetched."""
    entries = repo.answer_if_any("log", "-g", "--all", "-5000", "--format=%H %gs") or ""
    return set(re.findall(rf"(?m)^(\w+) (?:{actions})", entries))


def one_commit(repo: Repo, name: str) -> str:
    commit = repo.commit_id(name)
    if commit is None:
        remote = f"origin/{name}"
        advice = f"Did you mean {remote}?" if repo.commit_id(remote) else "See `git log --oneline`."
        raise RecorderError(f"'{name}' is no commit in this repository. {advice}")
    return commit


def describe(repo: Repo, commits: list[str], with_changes: bool = True) -> dict[str, CommitInfo]:
    """Commits that this clone lacks are left out."""
    if not commits:
        return {}
    listing = repo.run(
        *("log", "--no-walk=unsorted", "--ignore-missing", "-z"),
        *("--format=%H%n%P%n%ct%n%at%n%an <%ae>%n%B", "--stdin"),
        stdin="\n".join([*commits, ""]).encode(),
    )
    found = {}
    for entry in listing.split("\0")[:-1]:
        commit, parents, time, authored, author, message = entry.split("\n", 5)
        found[commit] = CommitInfo(
            commit, parents.split(), float(time), author, message, [], float(authored or time)
        )
    found = {commit: found[commit] for commit in commits if commit in found}
    if with_changes:
        pairs = [(info.id, info.parents[0] if info.parents else "") for info in found.values()]
        for info, changes in zip(found.values(), differences(repo, pairs, True), strict=True):
            info.changes = _own_changes(repo, info, changes)
    return found


def file_lists(repo: Repo, commits: list[str]) -> list[CommitInfo]:
    """Much quicker than `describe`: no lines are counted, and a merge has no changes."""
    infos = describe(repo, commits, with_changes=False)
    plain = [info for info in infos.values() if len(info.parents) < 2]
    pairs = [(info.id, "") for info in plain]
    found = differences(repo, pairs)
    for info, changes in zip(plain, found, strict=True):
        info.changes = changes
    return list(infos.values())


def differences(
    repo: Repo, pairs: list[tuple[str, str]], counting: bool = False
) -> list[list[FileChange]]:
    """For each (commit, base), what leads from the base to the commit."""
    if not pairs:
        return []
    asked = "".join(f"{commit} {base}".strip() + "\n" for commit, base in pairs).encode()
    options = ("--stdin", "--root", "--always", "-r", "-z", "--raw")
    # A partial clone may lack the texts, and then only exact renames can be seen.
    for how in (["-M", *["--numstat"] * counting], ["-M100%"]):
        done = repo.attempt("diff-tree", *options, *how, stdin=asked)
        if not done.returncode:
            return list(_parse(iter(os.fsdecode(done.stdout).split("\0")[:-1])))
    raise UnreadableError(f"git cannot compare commits: {os.fsdecode(done.stderr).strip()}")


def amends(repo: Repo) -> dict[str, str]:
    """From the reflog, the latest first: each amended commit with the one that it replaced."""
    if repo.commit_id("HEAD") is None:
        return {}
    entries = repo.ask("log", "-g", "-2000", "--format=%H %gs", "HEAD").split("\n")
    return {
        entry.split(" ")[0]: earlier.split(" ")[0]
        for entry, earlier in pairwise(entries)
        if " commit (amend)" in entry[:80] and entry[:40] != earlier[:40]
    }


def change_ids(repo: Repo, commits: list[str]) -> dict[str, str]:
    """Jujutsu and GitButler keep this header of a commit through each rewrite."""
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    options = ("--no-walk", "--ignore-missing", "--header", "--stdin")
    entries = repo.run("rev-list", *options, stdin=asked).split("\0") if commits else []
    found = (_CHANGE_ID.match(entry.partition("\n\n")[0]) for entry in entries)
    return {each[1]: each[2] for each in found if each}


def staged_changes(repo: Repo, index: str) -> list[FileChange]:
    base = repo.commit_id("HEAD") or repo.ask("hash-object", "-t", "tree", "--stdin")
    output = repo.run(
        "diff-index", "--cached", "-z", "-M", "--raw", base, env={"GIT_INDEX_FILE": index}
    )
    return next(_parse(iter(["staged", *output.split("\0")[:-1]])))


def _own_changes(repo: Repo, info: CommitInfo, changes: list[FileChange]) -> list[FileChange]:
    """A merge's own changes are the files that differ from every parent."""
    if len(info.parents) < 2:
        return changes
    own = set(repo.run("diff-tree", "-c", "-r", "-z", "--name-only", info.id).split("\0"))
    return [change for change in changes if change.path in own]


def _parse(fields: Iterator[str]) -> Iterator[list[FileChange]]:
    changes: dict[str, FileChange] | None = None
    for field in fields:
        if field.startswith(":") and changes is not None:
            old_mode, mode, before, after, status = field[1:].split(" ")
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            is_submodule = SUBMODULE in (old_mode, mode)
            changes[path] = FileChange(
                path, old_path, unless_null(before), unless_null(after), is_submodule
            )
            changes[path].modes = (old_mode, mode)
        elif "\t" in field and changes is not None:
            added, removed, path = field.split("\t", 2)
            change = changes[path or (next(fields), next(fields))[1]]
            if added != "-":
                change.added, change.removed = int(added), int(removed)
        else:
            if changes is not None:
                yield list(changes.values())
            changes = {}
    if changes is not None:
        yield list(changes.values())


def on_a_branch(repo: Repo, commits: list[str]) -> list[str]:
    """Those that a local branch or HEAD reaches."""
    present = repo.present(commits) if commits else set()
    if not present or not repo.commit_id("HEAD"):
        return []
    asked = "".join(f"{commit}\n" for commit in present).encode()
    astray = repo.run("rev-list", "--stdin", "--not", "--branches", "HEAD", stdin=asked).split()
    return sorted(set(present) - set(astray))

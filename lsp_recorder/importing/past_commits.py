"""The commits since the oldest saved session, by the files that they changed."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from lsp_recorder.git.history import CommitInfo, FileChange, describe, file_lists
from lsp_recorder.model.settings import DAY
from lsp_recorder.record.workspace import Workspace

LONGEST_WAIT = 30 * DAY  # from a session's last edit to a commit of it


class PastCommits:
    """Those of HEAD, of the local branches, and any that are named."""

    def __init__(self, workspace: Workspace, since: float, named: Iterable[str] = ()) -> None:
        repo = self._repo = workspace.repo
        self._texts = workspace.texts
        self._head = repo.commit_id("HEAD")
        self._merged = cache(self._describe_merge)

        listing = ("rev-list", "--reverse", "--topo-order", f"--max-age={int(since)}")
        of_head = repo.run(*listing, self._head).split() if self._head else []
        of_branches = repo.run(*listing, "--branches").split()
        edge = repo.shallow_edge()  # these seem to add every file
        commits = [c for c in dict.fromkeys([*of_head, *named, *of_branches]) if c not in edge]
        self._in_order = file_lists(repo, commits)
        self._rank = {info.id: rank for rank, info in enumerate(self._in_order)}
        self._merges = [info for info in self._in_order if len(info.parents) > 1]
        self.lanes = _lanes(self._in_order)

        self._changes: dict[str, list[tuple[CommitInfo, FileChange]]] = defaultdict(list)
        for info in sorted(self._in_order, key=lambda info: info.authored):
            for change in info.changes:
                for path in {change.path, change.old_path}:
                    self._changes[path].append((info, change))

    def may_hold(self, paths: Iterable[str], first: float, last: float) -> list[CommitInfo]:
        """For edits to these files between two times. HEAD's commits lead, parents first."""
        found = {}
        for path in paths:
            for info, _ in self._changes.get(path, ()):
                if first - 1 <= info.time and info.authored <= last + LONGEST_WAIT:
                    found[info.id] = info

        for info in self._merges:  # one has changes of its own where it had conflicts
            if first - 1 <= info.authored <= last + DAY / 24:
                found[info.id] = self._merged(info.id)
        return sorted(found.values(), key=lambda info: self._rank[info.id])

    def made_between(self, path: str, start: float, end: float) -> list[FileChange]:
        """A commit's time has whole seconds, so it counts from the end of its second."""
        changes = self._changes.get(path, ())
        return [change for info, change in changes if start < info.authored + 1 <= end]

    def made_under(self, folder: str, start: float, end: float) -> list[FileChange]:
        made = (info for info in self._in_order if start < info.authored + 1 <= end)
        return [c for info in made for c in info.changes if c.path.startswith(f"{folder}/")]

    def texts_around(self, path: str, time: float) -> list[str | None]:
        """The blobs that a clean checkout may have had then, the likeliest first."""
        earlier: list[str | None] = []
        later: list[str | None] = []
        for info, change in self._changes.get(path, ()):
            before = change.before if change.old_path == path else None
            after = change.after if change.path == path else None
            if info.authored + 1 > time:
                later += [before, after]
            else:
                earlier.insert(0, after)

        if not later and self._head:
            later = [self._texts.blob_at(self._head, path)]
        return [*later[:1], *earlier[:3], *later[1:4]]

    def _describe_merge(self, commit: str) -> CommitInfo:
        return describe(self._repo, [commit])[commit]


def _lanes(commits: list[CommitInfo]) -> dict[str, str]:
    """Names each unbroken line of first parents. In one, a later commit has the earlier ones."""
    lanes: dict[str, str] = {}
    ends: set[str] = set()
    for info in commits:
        parent = "".join(info.parents[:1])
        lanes[info.id] = lanes[parent] if parent in ends else info.id
        ends.discard(parent)
        ends.add(info.id)
    return lanes

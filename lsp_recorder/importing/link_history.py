"""Links an imported session to past commits, by the rule that a git hook goes by."""

import math
from collections import Counter, defaultdict

from lsp_recorder.capture import layout, snapshots
from lsp_recorder.git.history import CommitInfo
from lsp_recorder.importing.past_commits import PastCommits
from lsp_recorder.importing.weigh_edits import MOST, share_in
from lsp_recorder.model.settings import DAY
from lsp_recorder.model.steps import Step
from lsp_recorder.record import uncommitted_edits
from lsp_recorder.record.commits.authorship import Work
from lsp_recorder.record.commits.link import link_to
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.state import Link, SessionState
from lsp_recorder.text.blobs import Blobs

_TRIES = 5  # commits to an edit's file, from a day after it on, before it counts as given up


def links_of(
    workspace: Workspace, timeline: Timeline, commits: PastCommits
) -> list[tuple[CommitInfo, Link]]:
    """The commits are gone through in order, as if each were being made now."""
    linker = _Linker(timeline, workspace.texts, commits.lanes)
    edits = [edit for _, edit in linker.work]
    if not edits:
        return []

    times = [edit.time or 0 for edit in edits]
    found = []
    for info in commits.may_hold({edit.path for edit in edits}, min(times), max(times)):
        if link := linker.link(info):
            found.append((info, link))
    return found


class _Linker:
    def __init__(self, timeline: Timeline, texts: Blobs, lanes: dict[str, str]) -> None:
        self.work = uncommitted_edits.waiting_edits(_imported(timeline), SessionState())
        self._turns = Turns(timeline)
        self._texts = texts
        self._spent: set[int] = set()  # indexes of the edits that are committed, or were given up
        self._lanes = lanes
        self._spent_in: dict[str, set[int]] = defaultdict(set)  # by lane
        self._passed_over: Counter[int] = Counter()

    def link(self, info: CommitInfo) -> Link | None:
        time = self._time_of(info)
        shares = self._shares(info, time)
        held = _mostly_held(shares)
        left_out = self._spent - held if held else set()

        for index, share in shares.items():
            self._passed_over[index] += self._is_late(index, info)
            if index in held or share is None or self._passed_over[index] == _TRIES:
                self._spent.add(index)
                self._spent_in[self._lanes[info.id]].add(index)
        if not held:
            return None

        waiting = [pair for index, pair in enumerate(self.work) if index not in left_out]
        return link_to(info, _until(waiting, time), time, self._texts)

    def _is_late(self, index: int, info: CommitInfo) -> bool:
        return info.authored - (self.work[index][1].time or 0) > DAY

    def _may_count(self, index: int, info: CommitInfo) -> bool:
        """A second commit can have an edit, as a branch does beside its squash.

        Days later, though, someone has typed the same lines again. A merge only brings them along.
        """
        return index not in self._spent or not (self._is_late(index, info) or info.parents[1:])

    def _time_of(self, info: CommitInfo) -> float:
        """When the work on a commit ended, which decides the steps that it gets.

        That is the author's date, unless an amend brought later edits. A rebase may have hidden the
        amend's own date, so the end of the last such edit's turn stands for it.
        """
        authored, committed = info.authored + 1, info.time + 1
        if committed <= authored:
            return committed
        held = _mostly_held(self._shares(info, committed))
        last = max((self.work[index][1].time or 0 for index in held), default=0)
        if last <= authored:
            return authored
        return min(self._turns.end_after(last) - 0.001, committed)

    def _shares(self, info: CommitInfo, time: float) -> dict[int, float | None]:
        """For the edits to the commit's files until then, by their index."""
        changes = {path: c for c in info.changes for path in (c.old_path, c.path)}
        done = self._spent_in[self._lanes[info.id]]
        edits = {
            index: edit
            for index, (_, edit) in enumerate(self.work)
            if edit.path in changes and (edit.time or 0) <= time
        }
        last_texts = {edit.path: edit.blob for edit in edits.values() if edit.blob or edit.before}
        return {
            index: share_in(changes[edit.path], edit, last_texts.get(edit.path), self._texts)
            for index, edit in edits.items()
            if index not in done and self._may_count(index, info)
        }


def _imported(timeline: Timeline) -> list[Step]:
    """The hooks link what they have recorded of a session that was resumed."""
    until = timeline.imported_until if timeline.imported_until > 0 else math.inf
    return [step for step in timeline.steps if step.time <= until]


def _mostly_held(shares: dict[int, float | None]) -> set[int]:
    return {index for index, share in shares.items() if share and share >= MOST}


def _until(work: Work, time: float) -> Work:
    return [(tool, edit) for tool, edit in work if (edit.time or 0) <= time]


def keep_only_uncommitted_waiting(workspace: Workspace, timeline: Timeline, root: str) -> None:
    """Work that is still in the checkout waits for its commit. The rest is done, or given up."""
    state = timeline.state
    edits = [edit for _, edit in uncommitted_edits.waiting_edits(timeline.steps, state)]
    waiting = []
    for key, chain in uncommitted_edits.by_file(edits).items():
        last = chain[-1]
        content = layout.read_bytes(f"{root}/{last.path}")
        is_on_disk = content is not None and snapshots.blob_id(content) == last.blob
        is_committed = workspace.texts.blob_at("HEAD", last.path) == last.blob
        is_live = (last.time or 0) > timeline.imported_until > 0
        if is_live or (is_on_disk and not is_committed):
            waiting += chain
        else:
            state.settled[key] = last.time or 0

    timeline.folder.save(state)
    uncommitted_edits.mark(workspace, timeline.folder, waiting)

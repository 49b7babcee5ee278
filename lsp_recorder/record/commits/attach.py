"""Links sessions to a commit, and writes their shares of its record."""

from collections.abc import Sequence
from itertools import pairwise

from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.git.notes import PROCESS
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Statement, Step, edits_in
from lsp_recorder.record import symbol_queue, uncommitted_edits
from lsp_recorder.record.commits.authorship import Work, disputes
from lsp_recorder.record.commits.link import (
    committing_call,
    is_finished,
    is_stored_otherwise,
    link_to,
)
from lsp_recorder.record.commits.select_steps import window_of
from lsp_recorder.record.commits.session_share import share_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.write import Draft, change_notes
from lsp_recorder.record.timeline.disputes import apply_disputes
from lsp_recorder.record.timeline.load import Timeline, load_timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.state import Link


class Attacher:
    """It keeps the timelines that it has read, so make a new one after the journals change."""

    def __init__(self, workspace: LockedWorkspace) -> None:
        self._workspace = workspace
        self._timelines: dict[str, Timeline] = {}

    def timeline(self, folder: str) -> Timeline:
        if folder not in self._timelines:
            self._timelines[folder] = load_timeline(
                self._workspace, self._workspace.store.folder(folder)
            )
        return self._timelines[folder]

    def attach(
        self, info: CommitInfo, time: float, worktree: str | None, committers: Sequence[str] = ()
    ) -> list[Timeline]:
        """Link every waiting session whose work the commit holds. No worktree means any."""
        timelines = [
            self.timeline(name) for name in uncommitted_edits.concerned(self._workspace, info)
        ]
        self._settle_disputes(timelines, info, time, worktree, committers)

        linked = []
        for timeline in timelines:
            edits = _waiting(timeline, time, worktree)
            link = link_to(info, edits, time, self._workspace.texts)
            if link and not _is_known(link, timeline):
                self._add(timeline, link, edits)
                linked.append(timeline)

        self.write(info, linked)
        if linked:
            symbol_queue.enqueue(self._workspace, [info.id])
        for timeline in timelines:
            self._save(timeline)
        return linked

    def _settle_disputes(
        self,
        timelines: list[Timeline],
        info: CommitInfo,
        time: float,
        worktree: str | None,
        committers: Sequence[str],
    ) -> None:
        """About the commit's files. The outcome is saved, since a rival's call may end later."""
        store, paths = self._workspace.store, {change.path for change in info.changes}
        work = {}
        for timeline in timelines:
            edits = _waiting(timeline, time, worktree)
            work[timeline.folder.name] = [
                (tool, edit) for tool, edit in edits if edit.path in paths
            ]
        busy = {path.name: store.folder(path.name).state() for path in store.entries("busy")}

        folders = [store.session(session).name for session in committers]
        for name, disputed in disputes(work, busy, folders, time).items():
            timeline = self.timeline(name)
            timeline.state.disputed = disputed | timeline.state.disputed
            apply_disputes(timeline.steps, timeline.state.disputed)
            timeline.folder.save(timeline.state)

    def attach_session(self, info: CommitInfo, time: float, timeline: Timeline) -> None:
        """Link one session on the user's word, even if the commit holds none of its lines."""
        if all(link.commit != info.id for link in timeline.state.links):
            edits = edits_in(step for step in timeline.steps if step.time <= time)
            link = link_to(info, edits, time, self._workspace.texts)
            self._add(timeline, link or _by_hand(info, edits, time), edits)
            symbol_queue.enqueue(self._workspace, [info.id])
        self.write(info, [timeline])
        self._save(timeline)

    def complete(self, timeline: Timeline, since: float) -> list[str]:
        """Write again the notes that steps from this time on can belong to. Gives those changed."""
        links, turns = timeline.state.links, Turns(timeline)
        ended = {turns.at(step.time) for step in timeline.steps if _ends_a_turn(step, since)}
        affected = [
            link.commit
            for link in links
            if since < window_of(link, links, turns).tail_ends or turns.at(link.time) in ended
        ]
        infos = describe(self._workspace.repo, affected).values()
        return [info.id for info in infos if self.write(info, [timeline])]

    def renew(self, commits: list[str]) -> None:
        """Write these commits' notes again, for the sessions whose journals are here."""
        stored = StoredNotes(self._workspace.repo)
        for info in describe(self._workspace.repo, commits).values():
            named = stored.note(PROCESS, info.id).of_kind("session")
            folders = [self._workspace.store.session(line["id"]) for line in named]
            local = [f for f in folders if any(link.commit == info.id for link in f.state().links)]
            self.write(info, [self.timeline(folder.name) for folder in local])

    def write(self, info: CommitInfo, timelines: list[Timeline]) -> bool:
        shares = [share_of(self._workspace, timeline, info) for timeline in timelines]

        def change(draft: Draft, _: StoredNotes) -> None:
            for share in shares:
                share.put_into(draft)

        return bool(shares) and change_notes(self._workspace, [info], change)

    def _add(self, timeline: Timeline, link: Link, edits: Work) -> None:
        """The edits to a file wait no longer, once a commit has all that they came to."""
        link.call = committing_call(timeline.steps, link.time) or ""  # while it is still running
        timeline.state.links.append(link)
        texts, settled = self._workspace.texts, timeline.state.settled
        files = set(link.files)
        for key, chain in uncommitted_edits.by_file(edit for _, edit in edits).items():
            path = link.renames.get(chain[0].path, chain[0].path)
            if path not in files:
                continue
            is_whole = is_finished(chain, texts.blob_at(link.commit, path), texts)
            if is_whole or is_stored_otherwise(chain[-1], link.commit, path, texts):
                settled[key] = max(chain[-1].time or 0, settled.get(key, 0))
                timeline.state.stashed[key] = [edit.time or 0 for edit in self._stashed_of(chain)]

    def _stashed_of(self, chain: list[Edit]) -> list[Edit]:
        """Those that a stash has put aside, so that the next edit began from another text."""
        runs = [[chain[0]]]
        for edit, following in pairwise(chain):
            if edit.blob != following.before:
                runs.append([])
            runs[-1].append(following)
        if len(runs) == 1:
            return []

        stashes = self._workspace.repo.ask("stash", "list", "--format=%H").split()
        blobs = {self._workspace.texts.blob_at(stash, chain[0].path) for stash in stashes} - {None}
        return [edit for run in runs[:-1] if run[-1].blob in blobs for edit in run]

    def _save(self, timeline: Timeline) -> None:
        """After the note, so that a crash between the two only repeats work."""
        timeline.folder.save(timeline.state)
        edits = [
            edit for _, edit in uncommitted_edits.waiting_edits(timeline.steps, timeline.state)
        ]
        uncommitted_edits.mark(self._workspace, timeline.folder, edits)


def _ends_a_turn(step: Step, since: float) -> bool:
    return step.time >= since and isinstance(step, Statement) and step.topic == "closing"


def _is_known(link: Link, timeline: Timeline) -> bool:
    """A rewrite may have linked the session already, for its earlier work."""
    earlier = [other for other in timeline.state.links if other.commit == link.commit]
    return set(link.steps) <= {step for other in earlier for step in other.steps}


def _by_hand(info: CommitInfo, edits: Work, time: float) -> Link:
    """It explains the files that the session wrote in ways that we cannot compare."""
    unknown = {edit.path for _, edit in edits if not edit.blob and not edit.before}
    files = [change.path for change in info.changes if change.path in unknown]
    return Link(commit=info.id, time=time, first_edit=0, files=files, reason="attached by hand")


def _waiting(timeline: Timeline, time: float, worktree: str | None) -> Work:
    return [
        (tool, edit)
        for tool, edit in uncommitted_edits.waiting_edits(timeline.steps, timeline.state)
        if (edit.time or 0) <= time and worktree in (None, edit.worktree)
    ]


def made_at(workspace: Workspace, info: CommitInfo) -> float:
    """A commit's own date has whole seconds, and can be set at will. Its file's date is better."""
    loose = workspace.repo.common_dir / "objects" / info.id[:2] / info.id[2:]
    return loose.stat().st_mtime + 0.005 if loose.exists() else info.time + 1

"""Makes records for past commits from the agents' own transcripts."""

import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from lsp_recorder.capture import layout, register
from lsp_recorder.git.history import CommitInfo
from lsp_recorder.git.notes import SUMMARY
from lsp_recorder.importing.add_passages import add_passages, lacking_passages
from lsp_recorder.importing.find_sessions import Found, SessionSearch, find_sessions
from lsp_recorder.importing.link_history import keep_only_uncommitted_waiting, links_of
from lsp_recorder.importing.past_commits import PastCommits
from lsp_recorder.importing.read_session import (
    UnreadableTranscriptError,
    is_read,
    mark_read,
    read_session,
)
from lsp_recorder.record import symbol_queue
from lsp_recorder.record.catch_up import caught_up, settle
from lsp_recorder.record.commits.session_share import Share, share_of
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.write import Draft, change_notes
from lsp_recorder.record.timeline.load import Timeline, load_timeline
from lsp_recorder.record.timeline.turns import Turns, fold_usage
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.state import Link
from lsp_recorder.store.store import Store

WITH_SYMBOLS = 20  # the latest commits


@dataclass
class Imported:
    search: SessionSearch
    linked: dict[str, CommitInfo] = field(default_factory=dict)  # by this run or an earlier one
    new: dict[str, CommitInfo] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    queued: int = 0
    with_new_passages: set[str] = field(default_factory=set)  # commits that had a record already
    drafts: dict[str, Draft] = field(default_factory=dict)  # what a dry run would have written


def import_sessions(
    workspace: Workspace,
    only: list[str] | None,
    dry_run: bool,
    progress: Callable[[str], None],
    symbols: bool = True,
) -> Imported:
    """`only` limits the commits that get a record. Each session is finished before the next."""
    workspace.settings  # noqa: B018  # nothing is written under settings that we cannot read
    settle(workspace)  # so that every session that hooks recorded is known as such
    result = Imported(find_sessions(workspace))
    result.problems += [f"{path} cannot be read." for path in result.search.unreadable]
    _complete_records(workspace, result, only, dry_run)
    sessions = result.search.sessions
    if not sessions:
        return result

    commits = PastCommits(workspace, sessions[0].saved.began, only or ())
    with _scratch_if(dry_run, workspace) as place:
        forgotten = workspace.store.forgotten()
        for number, found in enumerate(reversed(sessions), 1):
            progress(f"Reading session {number} of {len(sessions)}")
            try:
                _Importer(place, commits, only, forgotten, dry_run, result).take(found)
            except UnreadableTranscriptError as error:
                result.problems.append(str(error))

    if result.linked and not dry_run:
        register.add(layout.user_state(), str(workspace.store.path))
    if symbols and not dry_run and workspace.settings.symbols:
        result.queued = _queue_symbols(workspace, list(result.linked.values()))
    return result


def _complete_records(
    workspace: Workspace, result: Imported, only: list[str] | None, dry_run: bool
) -> None:
    saved = {each.saved.id: each for each in (*result.search.sessions, *result.search.recorded)}
    for session, commits in lacking_passages(workspace, set(saved)).items():
        wanted = [commit for commit in commits if only is None or commit in only]
        try:
            if wanted:
                result.with_new_passages.update(
                    add_passages(workspace, saved[session], wanted, dry_run)
                )
        except UnreadableTranscriptError as error:
            result.problems.append(str(error))


@dataclass
class _Importer:
    """It holds the store's lock only to write, so that hooks and commands go on meanwhile."""

    workspace: Workspace
    commits: PastCommits
    only: list[str] | None
    forgotten: set[str]
    dry_run: bool
    result: Imported

    def take(self, found: Found) -> None:
        workspace = self.workspace
        has_news = not is_read(workspace, found)
        if has_news:
            with workspace.locked() as held:
                read_session(held, found, self.commits)
        timeline = load_timeline(workspace, workspace.store.session(found.saved.id))

        links = links_of(workspace, timeline, self.commits)
        unwritten = self._unwritten(timeline, links, has_news)
        if unwritten:
            self._write(timeline, links, unwritten)
        if has_news:
            with workspace.locked():
                timeline.state = timeline.folder.state()
                keep_only_uncommitted_waiting(workspace, timeline, found.root)
            mark_read(workspace, found)

    def _unwritten(
        self, timeline: Timeline, links: list[tuple[CommitInfo, Link]], has_news: bool
    ) -> list[CommitInfo]:
        """The commits whose notes lack the session, or have an earlier state of it from here."""
        notes = StoredNotes(self.workspace.repo) if links else None
        own = {link.commit for link in timeline.state.links}
        unwritten = []
        for info, _ in links:
            is_wanted = self.only is None or info.id in self.only
            if not notes or not is_wanted or info.id in self.forgotten:
                continue
            self.result.linked[info.id] = info

            summary = notes.note(SUMMARY, info.id)
            if timeline.root.id not in summary.lines:
                self.result.new[info.id] = info
                unwritten.append(info)
            elif has_news and info.id in own:
                unwritten.append(info)
        return unwritten

    def _write(
        self, timeline: Timeline, links: list[tuple[CommitInfo, Link]], infos: list[CommitInfo]
    ) -> None:
        """Every link bounds the others' steps, but only those with a note are kept."""
        state = timeline.state
        earlier = {link.commit: link for link in state.links}
        every = {link.commit: link for _, link in links} | earlier
        state.links = list(every.values())
        for _, link in links:
            link.opens = max(
                (o.time for o in state.links if o.time < link.first_edit), default=None
            )
        shares = dict(_shares(self.workspace, timeline, infos, every))

        def change(draft: Draft, _: StoredNotes | None = None) -> None:
            shares[draft.info.id].put_into(draft)

        if self.dry_run:
            for info in infos:
                change(self.result.drafts.setdefault(info.id, Draft.empty(info)))
            return
        with self.workspace.locked() as held:
            saved = timeline.folder.state()
            known = {link.commit for link in saved.links}
            saved.links += [every[commit] for commit in shares if commit not in known]
            timeline.folder.save(saved)
            change_notes(held, infos, change)


def _shares(
    workspace: Workspace, timeline: Timeline, infos: list[CommitInfo], links: dict[str, Link]
) -> Iterator[tuple[str, Share]]:
    """Each commit gets the timeline up to the next prompt. A long one is slow to go through."""
    turns = Turns(timeline)
    steps = fold_usage(timeline, turns)
    for info in infos:
        end = bisect_right(steps, turns.end_after(links[info.id].time), key=lambda step: step.time)
        yield info.id, share_of(workspace, replace(timeline, steps=steps[:end]), info)


@contextmanager
def _scratch_if(dry_run: bool, workspace: Workspace) -> Iterator[Workspace]:
    if not dry_run:
        yield workspace
        return
    with tempfile.TemporaryDirectory(prefix="lsp-recorder-") as folder:
        yield Workspace(workspace.repo, Store(folder))


def _queue_symbols(workspace: Workspace, linked: list[CommitInfo]) -> int:
    latest = sorted(linked, key=lambda info: info.time)[-WITH_SYMBOLS:]
    records = records_of(workspace, [info.id for info in latest])
    lacking = [record.commits[0].id for record in records if record.symbols.state == "absent"]
    with caught_up(workspace) as held:
        symbol_queue.enqueue(held, lacking)
    return len(lacking)

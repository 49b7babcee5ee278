"""Gives a change on disk to the one of a session's running calls that made it."""

from pathlib import PurePath

from lsp_recorder.capture.file_reader import UNKNOWN
from lsp_recorder.capture.watch import COMMITTED, DIRTY
from lsp_recorder.languages.code_change import changes_code
from lsp_recorder.languages.file_kinds import is_generated
from lsp_recorder.model.places import Edit
from lsp_recorder.model.task_files import task_owning
from lsp_recorder.record.ingest.inbox_events import DiskChange, View
from lsp_recorder.store.state import MayWrite, OpenCall
from lsp_recorder.text.blobs import Blobs, measure


class Writers:
    """The calls that are running at one hook. Of equals, the first is taken."""

    def __init__(self, calls: list[OpenCall], in_git_hook: bool, texts: Blobs) -> None:
        self._calls = [(call, set(call.may_write.targets)) for call in calls]
        self._in_git_hook = in_git_hook
        self._texts = texts

    def edit_for(self, change: DiskChange, view: View) -> tuple[OpenCall, Edit] | None:
        if task_owning(change.path):
            return None  # our own commands and hooks write these while calls run
        call = self._naming(change, view.full(change.path))
        is_named = call is not None
        call = call or self._likeliest(change)
        edit = call and _edit_of(change, view, self._texts)
        if not call or not edit:
            return None

        if not is_named:
            edit.how = "observed"
            edit.mentioned = call.may_write.names_file(change.path)
            edit.doubtful = call.may_write.is_unlikely_to_write(change.path)
            is_new = edit.change == "added"
            is_signed = call.may_write.points_to(change.path, is_new) or self._is_generated(edit)
            edit.lacks_sign = not is_signed and not edit.doubtful
        return call, edit

    def _is_generated(self, edit: Edit) -> bool:
        return is_generated(self._texts.lines(edit.blob or edit.before) or [])

    def is_blurred(self, change: DiskChange) -> bool:
        """Whether a call may have made it that also had git bring changes."""
        running = [call for call, _ in self._calls if change.came_after(call.since)]
        return change.relation == DIRTY and any(call.may_write.blurred for call in running)

    def _naming(self, change: DiskChange, path: str) -> OpenCall | None:
        holders = [path, *map(str, PurePath(path).parents)]
        for call, targets in self._calls:
            if targets.isdisjoint(holders):
                continue
            # The call's own hooks saw both texts, whatever the clocks say.
            was_watched = (
                change.before != UNKNOWN and call.files.get(path, UNKNOWN) == change.before
            )
            if was_watched or change.came_after(call.since):
                return call
        return None

    def _likeliest(self, change: DiskChange) -> OpenCall | None:
        def rank(call: OpenCall) -> tuple[bool, bool]:
            return not call.may_write.names_file(change.path), call.may_write.only_tests

        running = [call for call, _ in self._calls if change.came_after(call.since)]
        able = [call for call in running if self._may_have_made(call.may_write, change)]
        return min(able, key=rank, default=None)

    def _may_have_made(self, may_write: MayWrite, change: DiskChange) -> bool:
        committed_here = change.relation == COMMITTED and (may_write.commits or self._in_git_hook)
        return may_write.anything and (change.relation == DIRTY or committed_here)


def _edit_of(change: DiskChange, view: View, texts: Blobs) -> Edit | None:
    before = change.before
    if before == UNKNOWN:
        before = texts.blob_at(view.head or "HEAD", change.path)
    if before == change.after:
        return None

    edit = Edit(path=change.path, before=before, time=change.time, worktree=view.worktree)
    if change.after is None:
        edit.change = "deleted"
    elif not before:
        edit.change = "added"
    if change.after != UNKNOWN:
        edit.blob = change.after
        measure(edit, texts)
        if diff := texts.diff(edit.before, edit.blob):
            edit.is_code = changes_code(edit.path, diff)
    only_line_endings = edit.change == "modified" and edit.added == edit.removed == 0
    return None if only_line_endings else edit

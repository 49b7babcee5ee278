"""What has not left yet follows today's privacy level and rules, not those of its own day."""

from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import Linked, Note
from lsp_recorder.model.steps import Step
from lsp_recorder.record.notes.read import entry_of
from lsp_recorder.record.notes.words import texts_of
from lsp_recorder.record.notes.write import Draft
from lsp_recorder.record.privacy.levels import strip_for_sharing
from lsp_recorder.record.workspace import Workspace


def apply_todays_rules(workspace: Workspace, draft: Draft, there: Note) -> None:
    """`there` has the lines that the remote has."""
    lines = dict(draft.process.lines)
    if workspace.settings.privacy == "transcript":
        lines |= draft.transcript.lines

    for name, line in lines.items():
        if name in draft.held or _has_left(line, there):
            continue
        if entry := entry_of(line):
            _replace(draft, entry, _stripped(workspace, entry.clone()))


def _has_left(line: Json, there: Note) -> bool:
    """A later form of a line counts only if it has no new words."""
    sent = there.lines.get(line["id"])
    return sent == line or (sent is not None and set(texts_of(line)) <= set(texts_of(sent)))


def _stripped(workspace: Workspace, entry: Linked | Step) -> Linked | Step | None:
    if isinstance(entry, Linked):
        workspace.redactor.step(entry)
        return entry
    return strip_for_sharing(entry, workspace.settings.privacy, workspace.redactor)


def _replace(draft: Draft, entry: Linked | Step, stripped: Linked | Step | None) -> None:
    if stripped is None:
        draft.remove(entry.id)
    elif stripped != entry:
        draft.put(stripped)

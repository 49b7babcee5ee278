"""What has not left yet follows today's privacy level and rules, not those of its own day."""

from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import Linked, Note
from lsp_recorder.model.steps import Message, Prompt, Step, Tool
from lsp_recorder.privacy.levels import strip_for_sharing
from lsp_recorder.record.commits.link import committing_call
from lsp_recorder.record.commits.own_turns import only_own_words_in_record
from lsp_recorder.record.notes.read import entry_of, record_of
from lsp_recorder.record.notes.words import texts_of
from lsp_recorder.record.notes.write import Draft
from lsp_recorder.record.workspace import Workspace


def apply_todays_rules(workspace: Workspace, draft: Draft, there: Note) -> None:
    """`there` has the lines that the remote has."""
    lines = dict(draft.process.lines)
    if workspace.settings.privacy == "transcript":
        lines |= draft.transcript.lines

    unsent = [name for name, line in lines.items() if not _has_left(line, there)]
    if not unsent:
        return

    own = _own_steps(workspace, draft)
    for name in unsent:
        entry = entry_of(lines[name])
        if entry is None or name in draft.held:
            continue
        today = own.get(name, entry)
        _replace(draft, entry, today and _stripped(workspace, today.clone()))


def _own_steps(workspace: Workspace, draft: Draft) -> dict[str, Step | None]:
    """Each step as the rule on turns leaves it."""
    if workspace.settings.privacy == "transcript":
        return {}
    record, info = record_of(draft.process, draft.info), draft.info
    unmarked = not any(tool.made_commit for tool in record.of(Tool))  # as by an earlier release
    committing = committing_call(record.steps, info.authored + 1) if unmarked else None
    for tool in record.of(Tool):
        tool.made_commit |= tool.id == committing

    kept = only_own_words_in_record(record, info, workspace.texts)
    return dict.fromkeys(step.id for step in record.steps) | {step.id: step for step in kept}


def _has_left(line: Json, there: Note) -> bool:
    """A later form of a line counts only if it has no new words."""
    sent = there.lines.get(line["id"])
    return sent == line or (sent is not None and set(texts_of(line)) <= set(texts_of(sent)))


def _stripped(workspace: Workspace, entry: Linked | Step) -> Linked | Step | None:
    if isinstance(entry, Linked):
        workspace.redactor.step(entry)
        return entry

    match entry:
        case Prompt(origin="user", text=str(text)) | Message(role="user", text=str(text)):
            entry.text = typed_in(text) or None
    return strip_for_sharing(entry, workspace.settings.privacy, workspace.redactor)


def _replace(draft: Draft, entry: Linked | Step, stripped: Linked | Step | None) -> None:
    if stripped is None:
        draft.remove(entry.id)
    elif stripped != entry:
        draft.put(stripped)

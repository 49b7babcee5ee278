"""Finds the prompt, statement or command that an id names, in the journals or the notes."""

from collections.abc import Iterator

from lsp_recorder.git.notes import PROCESS, TRANSCRIPT
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.notes import Linked, Note
from lsp_recorder.model.steps import (
    Activity,
    Annotation,
    Check,
    Message,
    Passage,
    Prompt,
    Statement,
    Step,
    Told,
    Tool,
    Verdict,
)
from lsp_recorder.record.notes.read import entry_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace

SHORTEST_ID = 6
_WORDS_COMPARED = 12
_ROUNDING = 0.002  # seconds
# Nothing that was measured is lost with one of these.
_SPOKEN = Prompt | Statement | Message | Passage | Annotation | Verdict | Told


def spoken_step(workspace: Workspace, prefix: str) -> Step | None:
    if len(prefix) < SHORTEST_ID:
        return None
    found = {s.id: s for s in _steps_near(workspace, prefix) if s.id.startswith(prefix)}
    for step in list(found.values()):
        if isinstance(step, Prompt):
            found.pop(step.as_message().id, None)
    if len(found) > 1:
        raise RecorderError(f"'{prefix}' starts the ids of {len(found)} steps. Type more of it.")

    if not found:
        return None
    [step] = found.values()
    is_bare_command = isinstance(step, Tool) and not any(step.places())
    if not isinstance(step, _SPOKEN) and not is_bare_command:
        raise RecorderError(
            f"'{prefix}' is a step of the kind '{step.kind}', with lines or results that a review "
            "needs. It cannot be forgotten by itself: name its commit or its session."
        )
    return step


def with_same_words(workspace: Workspace, step: Step) -> set[str]:
    """Its id, and those of its copies. A passage goes with all that was said along with it."""
    near = list(_steps_near(workspace, step.session))
    said = step.sources[:1] if isinstance(step, Passage) else [step.id]
    ids = {step.id, *said}
    for source in [step, *(other for other in near if other.id in said)]:
        if isinstance(source, Prompt):
            ids.add(source.as_message().id)
        ids.update(other.id for other in near if _is_copy(other, source))

    passages = [other for other in near if isinstance(other, Passage)]
    for passage in passages:
        if passage.role != "decided" and not ids.isdisjoint(passage.sources):
            ids.update(passage.sources)  # a turn's end is both a message and a statement
    return ids | {each.id for each in passages if not ids.isdisjoint(each.sources)}


def _is_copy(other: Step, step: Step) -> bool:
    if isinstance(step, Annotation) and isinstance(other, Activity):
        return _sums_up(other, step)
    if isinstance(step, Tool) and isinstance(other, Check):
        return other.call == step.id and _has_words_of_its_command(other)
    if isinstance(step, Annotation | Verdict) and isinstance(other, Tool):
        return _is_running(other, step.time) and "lsp-recorder" in (other.command or "")
    return other.session == step.session and _is_another_form(other, step)


def _sums_up(entry: Activity, stated: Annotation) -> bool:
    has_summary = entry.summary and (stated.summary or "").startswith(entry.summary)
    return bool(has_summary or (entry.subjects and entry.subjects == stated.subjects))


def _has_words_of_its_command(check: Check) -> bool:
    return bool(check.filter or check.suite) or any("::" in path for path in check.scope)


def _is_another_form(other: Step, step: Step) -> bool:
    """Of something that was said in the same session."""
    if isinstance(step, Prompt):  # a transcript tells of words in mid-turn too
        return isinstance(other, Message) and bool(other.act) and _say_the_same(step, other)
    if isinstance(step, Statement) and isinstance(other, Passage):  # as `import` adds one
        return other.role == step.topic and _begins_alike(step, other)
    has_a_message = isinstance(step, Message) or isinstance(other, Message)
    return has_a_message and _say_the_same(step, other)


def _begins_alike(whole: Statement, part: Passage) -> bool:
    """A passage has no blank lines."""
    start = (part.text or "").split()[:_WORDS_COMPARED]
    return bool(start) and (whole.text or "").split()[: len(start)] == start


def _is_running(call: Tool, time: float) -> bool:
    return call.time <= time <= call.time + (call.duration_ms or 0) / 1000 + _ROUNDING


def _say_the_same(*steps: Step) -> bool:
    """The shorter may be cut."""
    shorter, longer = sorted(((getattr(s, "text", None) or "").strip() for s in steps), key=len)
    if shorter.endswith("…"):
        return longer.startswith(shorter[:-1])
    return bool(shorter) and shorter == longer


def _steps_near(workspace: Workspace, word: str) -> Iterator[Step]:
    """Those of the journals and notes that have this word anywhere."""
    store, wanted = workspace.store, word.encode(errors="replace")
    outlived = [store.outlived(path.name) for path in store.entries("activity")]
    for folder in [*store.sessions(), *outlived]:
        if folder.mentions(wanted):
            yield from folder.read().steps.values()

    notes = StoredNotes(workspace.repo)
    for ref in (PROCESS, TRANSCRIPT):
        for _, content in notes.each(ref):
            lines = Note.parse(content).lines.values() if wanted in content else ()
            for entry in map(entry_of, lines):
                if entry and not isinstance(entry, Linked):
                    yield entry

"""What of a step may go into a note."""

from lsp_recorder.model.places import Diagnostic, Edit, Location
from lsp_recorder.model.record import Privacy
from lsp_recorder.model.steps import (
    Activity,
    Annotation,
    Check,
    Diagnostics,
    Lookup,
    Message,
    Offer,
    Prompt,
    Statement,
    Step,
)
from lsp_recorder.record.privacy.redact import Redactor

MAX_NOTED_RESULTS = 2000
MAX_NOTED_DIAGNOSTICS = 200


def shareable(
    step: Step, level: Privacy, spanning: bool, ignored: set[str], redactor: Redactor
) -> bool:
    """Strip a step in place, and say whether what is left belongs in a note.

    `spanning` is for a turn that also worked in another repository, which may have other readers.
    """
    wordless = level == "minimal" or spanning
    if isinstance(step, Message) and level != "transcript":
        return False
    if isinstance(step, Statement) and level == "minimal":
        return False
    # A turn can turn out to span after its note was written, so its lines stay to replace those.
    is_brief = isinstance(step, Annotation | Activity)  # a summary is shared at every level
    if spanning or (not is_brief and (wordless or _is_about(step, ignored))):
        step.rewrite(lambda _: None)
    elif wordless and isinstance(step, Annotation):
        step.answers = dict.fromkeys(step.answers)
    for place in step.places():
        _strip(place, wordless or place.path in ignored, place.path in ignored)
    _cut_down(step, wordless, ignored)
    redactor.step(step)
    return not (isinstance(step, Prompt) and step.origin == "system")


def _is_about(step: Step, files: set[str]) -> bool:
    named = step.file if isinstance(step, Lookup) else getattr(step, "path", None)
    return named in files or any(edit.path in files for edit in getattr(step, "edits", ()))


def _cut_down(step: Step, wordless: bool, ignored: set[str]) -> None:
    """What only journals hold, and what is past a note's limits."""
    match step:
        case Activity():
            _leave_out(step, ignored)
        case Offer():
            for episode in step.episodes:
                episode.files = []
        case Check():
            step.files = {}
            step.scope = [p.partition("::")[0] for p in step.scope] if wordless else step.scope
        case Lookup():
            if step.results and all(place.path in ignored for place in step.results):
                step.signature = None
            step.omitted += len(step.results[MAX_NOTED_RESULTS:])
            del step.results[MAX_NOTED_RESULTS:], step.related[MAX_NOTED_RESULTS:]
        case Diagnostics():
            step.blob = None if step.path in ignored else step.blob
            step.omitted += len(step.items[MAX_NOTED_DIAGNOSTICS:])
            step.items.sort(key=lambda item: item.severity != "error")
            del step.items[MAX_NOTED_DIAGNOSTICS:]


def _leave_out(entry: Activity, ignored: set[str]) -> None:
    areas = {area: [p for p in paths if p not in ignored] for area, paths in entry.paths.items()}
    entry.paths = {area: paths for area, paths in areas.items() if paths}
    entry.files = [work for work in entry.files if work.file not in ignored]
    for failure in (failure for failure in entry.failures if failure.file in ignored):
        failure.file = None


def _strip(place: object, wordless: bool, is_ignored: bool) -> None:
    if isinstance(place, Location) and wordless:
        place.name = None
    if isinstance(place, Diagnostic) and wordless:
        place.message = None
    if isinstance(place, Edit):
        place.time = place.worktree = None
        place.before = None if is_ignored else place.before
    if is_ignored:
        place.blob = None  # type: ignore[attr-defined]

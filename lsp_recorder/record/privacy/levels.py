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
    if not _is_noted(step, level):
        return False

    # A turn can turn out to span after its note was written, so its lines stay to replace those.
    wordless = level == "minimal" or spanning
    is_brief = isinstance(step, Annotation | Activity)  # a summary is shared at every level
    if spanning or (not is_brief and (wordless or _is_about(step, ignored))):
        step.rewrite(lambda _: None)
    for place in step.places():
        _strip(place, wordless or place.path in ignored, place.path in ignored)

    _cut_down(step, wordless, ignored)
    redactor.step(step)
    return True


def _is_noted(step: Step, level: Privacy) -> bool:
    match step:
        case Message():
            return level == "transcript"
        case Statement():
            return level != "minimal"
        case Prompt():
            return step.origin != "system"
    return True


def _is_about(step: Step, files: set[str]) -> bool:
    named = step.file if isinstance(step, Lookup) else getattr(step, "path", None)
    return named in files or any(edit.path in files for edit in getattr(step, "edits", ()))


def _cut_down(step: Step, wordless: bool, ignored: set[str]) -> None:
    """What only journals hold, and what is past a note's limits."""
    match step:
        case Annotation() if wordless:
            step.answers = dict.fromkeys(step.answers)
        case Activity():
            _leave_out(step, ignored)
        case Offer():
            for episode in step.episodes:
                episode.files = []
        case Check():
            step.files = {}
            if wordless:  # a test's name follows the colons
                step.scope = [path.partition("::")[0] for path in step.scope]
        case Lookup():
            _cut_results(step, ignored)
        case Diagnostics():
            _cut_diagnostics(step, ignored)


def _cut_results(lookup: Lookup, ignored: set[str]) -> None:
    if lookup.results and all(place.path in ignored for place in lookup.results):
        lookup.signature = None
    lookup.omitted += len(lookup.results[MAX_NOTED_RESULTS:])
    del lookup.results[MAX_NOTED_RESULTS:], lookup.related[MAX_NOTED_RESULTS:]


def _cut_diagnostics(step: Diagnostics, ignored: set[str]) -> None:
    if step.path in ignored:
        step.blob = None
    step.omitted += len(step.items[MAX_NOTED_DIAGNOSTICS:])
    step.items.sort(key=lambda item: item.severity != "error")
    del step.items[MAX_NOTED_DIAGNOSTICS:]


def _leave_out(entry: Activity, ignored: set[str]) -> None:
    for area, paths in list(entry.paths.items()):
        entry.paths[area] = [path for path in paths if path not in ignored]
        if not entry.paths[area]:
            del entry.paths[area]

    entry.files = [work for work in entry.files if work.file not in ignored]
    for failure in entry.failures:
        if failure.file in ignored:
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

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
    Tool,
)
from lsp_recorder.record.redact import Redactor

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
    if isinstance(step, Statement | Message) and wordless:
        return False
    about = step.file if isinstance(step, Lookup) else getattr(step, "path", None)
    edits_ignored = isinstance(step, Tool) and any(edit.path in ignored for edit in step.edits)
    if isinstance(step, Annotation) and not spanning:
        step.answers = dict.fromkeys(step.answers) if wordless else step.answers
    elif isinstance(step, Activity) and not spanning:
        pass  # it is made for the strictest level
    elif wordless or about in ignored or edits_ignored:
        step.rewrite(lambda _: None)
    if isinstance(step, Activity):
        _leave_out(step, ignored)
    for episode in step.episodes if isinstance(step, Offer) else ():
        episode.files = []
    if isinstance(step, Check):
        step.files = {}
        step.scope = [part.partition("::")[0] for part in step.scope] if wordless else step.scope
    if isinstance(step, Lookup) and step.results and all(p.path in ignored for p in step.results):
        step.signature = None
    for place in step.places():
        _strip(place, wordless or place.path in ignored, place.path in ignored)
    if isinstance(step, Lookup):
        step.omitted += len(step.results[MAX_NOTED_RESULTS:])
        del step.results[MAX_NOTED_RESULTS:], step.related[MAX_NOTED_RESULTS:]
    elif isinstance(step, Diagnostics):
        step.blob = None if step.path in ignored else step.blob
        step.omitted += len(step.items[MAX_NOTED_DIAGNOSTICS:])
        step.items = sorted(step.items, key=lambda item: item.severity != "error")[
            :MAX_NOTED_DIAGNOSTICS
        ]
    redactor.step(step)
    return not (isinstance(step, Prompt) and step.origin == "system")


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

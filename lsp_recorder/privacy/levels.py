"""What of a step may go into a note."""

from collections.abc import Set as AbstractSet
from typing import get_args

from lsp_recorder.model.fates import drop_free_text, drop_journal_fields, parts_of
from lsp_recorder.model.places import Edit, Place
from lsp_recorder.model.record import Kind
from lsp_recorder.model.step_base import Privacy
from lsp_recorder.model.steps import (
    Activity,
    Annotation,
    Check,
    Diagnostics,
    Lookup,
    Prompt,
    Step,
)
from lsp_recorder.privacy.redact import Redactor

_LEVELS = get_args(Privacy)
MAX_NOTED_RESULTS = 2000
MAX_NOTED_DIAGNOSTICS = 200


def strip_for_sharing(
    step: Kind,
    level: Privacy,
    redactor: Redactor,
    ignored: AbstractSet[str] = frozenset(),
    withhold_words: bool = False,
) -> Kind | None:
    """Take out of a step all that may not be shared. Gives it, or None if nothing may.

    `ignored` are the files that git ignores. `withhold_words` is for a turn whose words may be
    meant for other readers, such as one that also worked in another repository.
    """
    if _LEVELS.index(level) < _LEVELS.index(step.shared_from):
        return None

    # A turn can turn out to span after its note was written, so its lines stay to replace those.
    wordless = level == "minimal" or withhold_words
    is_brief = isinstance(step, Annotation | Activity)  # a summary is shared at every level
    if withhold_words or (not is_brief and (wordless or _is_about(step, ignored))):
        drop_free_text(step)
    for place in step.places():
        _strip(place, wordless, place.path in ignored)

    for part in parts_of(step):
        drop_journal_fields(part)
    _cut_down(step, wordless, ignored)
    redactor.step(step, paths_too=True)
    return step


def _is_about(step: Step, files: AbstractSet[str]) -> bool:
    named = step.file if isinstance(step, Lookup) else getattr(step, "path", None)
    return named in files or any(edit.path in files for edit in getattr(step, "edits", ()))


def _cut_down(step: Step, wordless: bool, ignored: AbstractSet[str]) -> None:
    """What the fates of fields do not cover, and what is past a note's limits."""
    match step:
        case Prompt(origin="system"):  # it only shows that the agent woke by itself
            step.text = None
        case Annotation() if wordless:
            step.answers = dict.fromkeys(step.answers)
        case Activity():
            _leave_out(step, ignored)
        case Check() if wordless:  # a test's name follows the colons
            step.scope = [path.partition("::")[0] for path in step.scope]
        case Lookup():
            _cut_results(step, ignored)
        case Diagnostics():
            _cut_diagnostics(step, ignored)


def _cut_results(lookup: Lookup, ignored: AbstractSet[str]) -> None:
    if lookup.results and all(place.path in ignored for place in lookup.results):
        lookup.signature = None
    lookup.omitted += len(lookup.results[MAX_NOTED_RESULTS:])
    del lookup.results[MAX_NOTED_RESULTS:], lookup.related[MAX_NOTED_RESULTS:]


def _cut_diagnostics(step: Diagnostics, ignored: AbstractSet[str]) -> None:
    if step.path in ignored:
        step.blob = None
    step.omitted += len(step.items[MAX_NOTED_DIAGNOSTICS:])
    step.items.sort(key=lambda item: item.severity != "error")
    del step.items[MAX_NOTED_DIAGNOSTICS:]


def _leave_out(entry: Activity, ignored: AbstractSet[str]) -> None:
    for area, paths in list(entry.paths.items()):
        entry.paths[area] = [path for path in paths if path not in ignored]
        if not entry.paths[area]:
            del entry.paths[area]

    entry.files = [work for work in entry.files if work.file not in ignored]
    for failure in entry.failures:
        if failure.file in ignored:
            failure.file = None


def _strip(place: Place, wordless: bool, is_ignored: bool) -> None:
    if wordless or is_ignored:
        drop_free_text(place)
    if is_ignored:
        place.blob = None
    if is_ignored and isinstance(place, Edit):
        place.before = None

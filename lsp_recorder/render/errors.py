"""The section on the server's errors. Those that are no news of this work take one row."""

from collections import Counter

from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.phrases import clipped, counted, first_few
from lsp_recorder.model.places import Diagnostic
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Diagnostics
from lsp_recorder.record.sight import Sight
from lsp_recorder.render import wording
from lsp_recorder.render.outline import Code, Prose, Row, Section

_SHOWN = 4


def errors_of(record: Record) -> Section:
    """What the agent's server said along the way. Only `review` knows the commit's own errors."""
    section, sets = Section("Errors during the session"), record.of(Diagnostics)
    if not sets:
        return section

    errors = [item for item in record.diagnostics() if item.severity == "error"]
    checked = {step.path for step in sets if step.final}
    if checked and not errors:
        section.add(f"None reported, in {counted(len(checked), 'file')}.")

    commits = {item.key: step.commit for step in sets for item in step.items}
    news, others = _sorted_out(errors, Sight(record.steps))
    if len(news) > 1:
        section.add(_tally(news))
    section.add_some([[_row(item, commits[item.key])] for item in news], _SHOWN, "error")
    for name, items in others.items():
        section.fold(_remark(name, items), [_row(item, commits[item.key]) for item in items])

    if silent := sorted(_to_be_checked(record, sets) - checked):
        names = Code(first_few(silent, 3))
        section.add("No diagnostics came after the last change to ", names, tone="faint")
    return section


def _sorted_out(
    errors: list[Diagnostic], sight: Sight
) -> tuple[list[Diagnostic], dict[str, list[Diagnostic]]]:
    """The news, the gravest first, and the groups of the rest."""
    groups: dict[str, list[Diagnostic]] = {"news": [], "old": [], "imports": [], "elsewhere": []}
    for item in errors:
        groups[_group_of(item, sight)].append(item)

    news, others = groups.pop("news"), {}
    for name, items in groups.items():
        if len(items) == 1 and name != "imports":
            news += items
        elif items:
            others[name] = items
    news.sort(key=lambda item: (item.fate == "fixed", item.origin == "start", item.fate != "open"))
    return news, others


def _group_of(item: Diagnostic, sight: Sight) -> str:
    if item.origin == "edit" or item.fate == "fixed":
        return "news"
    if item.origin == "start":
        return "old"
    if sight.wrote(item):
        return "news"
    return "imports" if language_of(item.path).unresolved_in(item.message or "") else "elsewhere"


def _remark(group: str, items: list[Diagnostic]) -> str:
    if group == "old":
        return f"{len(items)} errors were there from the start"
    if group == "imports":
        return f"{counted(len(items), 'import')} that the agent did not write cannot be resolved"
    files = first_few(list(dict.fromkeys(item.path for item in items)), 2)
    return f"{len(items)} errors in {files} are on lines that the agent did not write"


def _tally(errors: list[Diagnostic]) -> str:
    fates: Counter[str] = Counter(item.fate for item in errors)
    counts = [f"{fates[fate]} {words}" for fate, words in wording.FATES.items() if fates[fate]]
    return f"{len(errors)} came up: {', '.join(counts)}"


def _row(item: Diagnostic, commit: str | None) -> Row:
    message = clipped((item.message or item.code or "").partition("\n")[0], 120)
    parts = [*wording.where(item, commit), f"  {wording.life(item)}: ", Prose(message)]
    return Row(parts, tone="warn" if item.fate == "open" else "faint")


def _to_be_checked(record: Record, sets: list[Diagnostics]) -> set[str]:
    """The files that were written in a language which a server spoke of."""
    suffixes = {step.path.rpartition(".")[2] for step in sets}
    written = {path for path in record.files_written() if path.rpartition(".")[2] in suffixes}
    return written or {step.path for step in sets}

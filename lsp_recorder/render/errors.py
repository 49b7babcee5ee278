"""The section on the server's errors. Those that are no news of this work take one row."""

from collections import Counter

from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.model.places import Diagnostic
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Diagnostics
from lsp_recorder.record.sight import Sight
from lsp_recorder.render import wording
from lsp_recorder.render.outline import Code, Prose, Section, clipped

_SHOWN = 4


def errors_of(record: Record) -> Section:
    section, sets = Section("Errors"), record.of(Diagnostics)
    if not sets:
        section.add("No data: no server reported diagnostics.", tone="faint")
        return section

    errors = [item for item in record.diagnostics() if item.severity == "error"]
    checked = {step.path for step in sets if step.final}
    if checked and not errors:
        section.add(f"None reported, in {counted(len(checked), 'file')}.")

    news, remarks = _sorted_out(errors, Sight(record.steps))
    if len(news) > 1:
        section.add(_tally(news))
    committed = {item.key: bool(step.commit) for step in sets for item in step.items}
    for item in news[:_SHOWN]:
        _add_error(section, item, committed[item.key])
    if len(news) > _SHOWN:
        remarks.insert(0, f"and {counted(len(news) - _SHOWN, 'more error')}")
    for remark in remarks:
        section.add(f"{remark} (see --steps)", tone="faint")

    if silent := sorted(_to_be_checked(record, sets) - checked):
        names = Code(clipped(", ".join(silent), 70))
        section.add("No diagnostics came after the last change to ", names, tone="faint")
    return section


def _sorted_out(errors: list[Diagnostic], sight: Sight) -> tuple[list[Diagnostic], list[str]]:
    """The news, the gravest first, and a remark on each group of the rest."""
    groups: dict[str, list[Diagnostic]] = {"news": [], "old": [], "imports": [], "elsewhere": []}
    for item in errors:
        groups[_group_of(item, sight)].append(item)

    news, remarks = groups.pop("news"), []
    for name, items in groups.items():
        if len(items) == 1 and name != "imports":
            news += items
        elif items:
            remarks.append(_remark(name, items))
    news.sort(key=lambda item: (item.fate == "fixed", item.origin == "start", item.fate != "open"))
    return news, remarks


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
        return f"{len(items)} were there from the start"
    if group == "imports":
        return f"{counted(len(items), 'import')} that the agent did not write cannot be resolved"
    files = first_few(list(dict.fromkeys(item.path for item in items)), 2)
    return f"{len(items)} on lines that the agent did not write may be older, in {files}"


def _tally(errors: list[Diagnostic]) -> str:
    fates = Counter(item.fate for item in errors)
    introduced = sum(item.origin == "edit" for item in errors)
    words = f"{introduced} introduced, {fates['fixed']} fixed, {fates['open']} left open"
    return f"{words}, {fates['unknown']} unknown" if fates["unknown"] else words


def _add_error(section: Section, item: Diagnostic, is_committed: bool) -> None:
    message = clipped((item.message or item.code or "").partition("\n")[0], 120)
    place, life = wording.where(item, is_committed), f"  {wording.life(item)}: "
    section.add(*place, life, Prose(message), tone="good" if item.fate == "fixed" else "bad")


def _to_be_checked(record: Record, sets: list[Diagnostics]) -> set[str]:
    """The files that were written in a language which a server spoke of."""
    suffixes = {step.path.rpartition(".")[2] for step in sets}
    written = {path for path in record.files_written() if path.rpartition(".")[2] in suffixes}
    return written or {step.path for step in sets}

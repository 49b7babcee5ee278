"""The outlines for `why`: of one line, and of a file."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from lsp_recorder.model.phrases import clipped, counted, first_few, sentence
from lsp_recorder.model.ranges import from_lines, spelled
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Contract, Passage, Statement, Step, Tool, in_order
from lsp_recorder.reasons.rank import gives_a_reason, is_a_decision
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.render.heading import byline_of
from lsp_recorder.render.layers import checks_of, stated_of
from lsp_recorder.render.outline import Code, Label, Outline, Prose, Row, Section, unfolded
from lsp_recorder.render.prose import excerpt_of
from lsp_recorder.render.reasons import LABELS, answers_in, only_offers, request_of, words_of
from lsp_recorder.render.symbols import symbols_of
from lsp_recorder.render.timeline import rows_of
from lsp_recorder.render.verdict import tests_of
from lsp_recorder.review.why.edit_history import EditHistory
from lsp_recorder.review.why.file import Work
from lsp_recorder.review.why.line import Origin
from lsp_recorder.review.why.query import Works

_LONGEST_REQUEST, _LONGEST_REASON, _LONGEST_LINE = 300, 200, 100
_LOOKS, _DETAILS, _UNRECORDED = 5, 3, 5
_NO_EDIT = "The commit has a record, but no recorded edit wrote {}."
_UNPLACED = "An agent edited this file in that commit, but the record cannot say which lines."


def outline_of(place: str, found: Origin | Works) -> Outline:
    return _of_a_file(place, found.groups) if isinstance(found, Works) else _of_a_line(found)


def _of_a_line(origin: Origin) -> Outline:
    place, record = origin.asked, origin.record
    if record is None:
        words = "This line is not committed, so it has no record yet. See `lsp-recorder report`."
        return Outline(place, [words], [])

    if (then := f"{origin.path}:{origin.line}") != place:
        place += f" (at that time {then})"
    [commit] = record.commits
    title = f"{place} comes from commit {commit.id[:7]}  {clipped(commit.subject, 80)}"
    outline = Outline(title, [], [])
    by_git = f"Git names {commit.author} as its author, on {_date(commit.authored)}."
    if not record.sessions:
        outline.byline = [by_git, f"That commit has no record. {commit.absence}"]
    elif origin.edit is None:
        outline.byline = [by_git, _UNPLACED if origin.is_unplaced else _NO_EDIT.format("this line")]
    else:
        _add_the_work(outline, origin, record, origin.edit)
    outline.byline += _only_touched(origin.reformatted_by, origin.moved_by)
    if origin.code:
        outline.byline.insert(0, f"The line: {clipped(origin.code, _LONGEST_LINE)}")
    if origin.move:
        outline.sections.insert(1, _why_it_moved(origin.move, origin.moved_by[0]))
    return outline


def lead_of(origin: Origin, record: Record, edit: Tool) -> Outline:
    """What `why` leads with, for an editor."""
    [commit] = record.commits
    title = f"{commit.id[:7]}  {clipped(commit.subject, 80)}"
    [by] = byline_of(Record(sessions=_family_of(edit, record).sessions)) or [""]
    reasons = _reasons(origin, record)
    reasons.add(Label("Tests"), sentence(tests_of(record)))
    return Outline(title, [f"{by}, on {_date(commit.authored)}"], [reasons])


def _family_of(edit: Tool, record: Record) -> Record:
    return record.family(record.root_ids().get(edit.session, edit.session))


def _add_the_work(outline: Outline, origin: Origin, record: Record, edit: Tool) -> None:
    own = _family_of(edit, record)
    outline.byline = [*byline_of(Record(sessions=own.sessions)), sentence(tests_of(record))]

    reasons, stated = _reasons(origin, record), stated_of(_about(origin.path, own), in_full=True)
    told = {f"“{row.parts[-1]}”" for row in reasons.rows}
    stated.rows = [row for row in stated.rows if row.parts[0] not in told]

    outline.sections = [
        reasons,
        _led_up_to(origin),
        Section("The edit", list(rows_of(edit))),
        _concerned(origin, record),
        checks_of(record),
        stated,
    ]


def _about(path: str, record: Record) -> Record:
    """Without the closing words of turns that left this file alone."""
    prompt_of = EditHistory(record).prompt_of
    prompts = [prompt_of(tool) for tool, edit in record.edits() if edit.path_in_commit == path]
    kept = [
        step
        for step in record.steps
        if not isinstance(step, Statement | Passage) or prompt_of(step) in prompts
    ]
    return replace(record, steps=kept)


def _reasons(origin: Origin, record: Record) -> Section:
    section = _said("Said in the session", origin)
    for contract in record.of(Contract)[-1:]:
        goal = clipped(contract.goal or contract.task, _LONGEST_REQUEST)
        section.rows.insert(0, Row([Label("Task"), goal]))
    if not any(each.speaker == "agent" for each in origin.passages):
        section.add(Label("Agent"), "Nothing that it said is tied to this line.", tone="faint")
    return section


def _why_it_moved(move: Origin, commit: str) -> Section:
    best = sorted(move.passages, key=lambda each: (is_a_decision(each), gives_a_reason(each)))[-1:]
    return _said(f"Said when {commit[:7]} moved it here", replace(move, passages=best))


def _said(title: str, origin: Origin) -> Section:
    """In the order of time, since later words may overturn earlier ones."""
    reasons = origin.reasons or Reasons(Record())
    said, answers = _requests(origin, reasons)
    decisions = [*filter(is_a_decision, origin.passages), *answers]

    told = " ".join(words for _, _, words in said)
    others = [each for each in origin.passages if words_of(each.clone(reply=None)) not in told]
    others = [each for each in others if not only_offers(each, decisions)]
    said += [(each.time, LABELS[each.role], words_of(each)) for each in others]

    section = Section(title)
    for _, label, words in sorted(said, key=lambda entry: entry[0]):
        section.add(Label(label), words)
    return section


def _requests(
    origin: Origin, reasons: Reasons
) -> tuple[list[tuple[float, str, str]], list[Passage]]:
    """The time, label and words of each prompt behind the edit; and what short replies decided."""
    said: list[tuple[float, str, str]] = []
    decided: list[Passage] = []
    prompts = reasons.behind(origin.prompt) if origin.prompt else []
    for prompt in prompts:
        if answers := answers_in(prompt, reasons):
            decided += answers
            said += [(each.time, LABELS[each.role], words_of(each)) for each in answers]
        else:
            request = request_of(prompt, reasons, _LONGEST_REQUEST, origin.edit) or "(not shared)"
            steers = any(each.role == "steered" for each in reasons.taken_from(prompt))
            said.append((prompt.time, LABELS["steered" if steers and said else "asked"], request))
    return said, decided


def _led_up_to(origin: Origin) -> Section:
    """The latest few of each kind, in the order in which they happened."""
    section = Section("Looked at before the edit")
    kinds: list[Sequence[Step]] = [origin.lookups, origin.searches, origin.reads]
    shown = {step.id: step for steps in kinds for step in steps[-_LOOKS:]}
    for step in in_order(list(shown.values())):
        head, *details = unfolded(list(rows_of(step)))
        section.rows += [head, *details[:_DETAILS]]
        if rest := details[_DETAILS:]:
            section.add(f"and {len(rest)} more", depth=2, tone="faint")

    earlier = {step.id for steps in kinds for step in steps} - shown.keys()
    if earlier:
        section.add(f"and {len(earlier)} earlier (see --format json)", tone="faint")
    if not shown:
        section.add("Nothing.", tone="faint")
    return section


def _concerned(origin: Origin, record: Record) -> Section:
    symbols = replace(record.symbols, found=origin.symbols)
    if symbols.state == "complete" and not symbols.found:
        symbols.state = None  # the commit's symbols are about other lines
    return symbols_of(symbols)


def _only_touched(reformatted_by: list[str], moved_by: list[str]) -> list[str]:
    return [
        f"Later it was only {how}, in {first_few([commit[:7] for commit in commits], 3)}."
        for how, commits in (("reformatted", reformatted_by), ("moved", moved_by))
        if commits
    ]


def _of_a_file(place: str, works: list[Work]) -> Outline:
    lines = sum(len(work.lines) for work in works)
    by_agents = sum(len(work.lines) for work in works if work.session)
    title = f"{place}: {counted(lines, 'line')}, {by_agents} from an agent's recorded edits"
    unrecorded = [work for work in works if work.commit and not work.is_recorded]
    if len(unrecorded) <= _UNRECORDED:
        return Outline(title, [], list(map(_section_of, works)))

    rest = Section("The other lines")
    count = sum(len(work.lines) for work in unrecorded)
    rest.add(f"{count} lines come from {len(unrecorded)} commits with no record.", tone="faint")
    told = [work for work in works if work.is_recorded or not work.commit]
    return Outline(title, [], [*map(_section_of, told), rest])


def _section_of(work: Work) -> Section:
    noun = "Lines" if work.lines[1:] else "Line"
    section, commit = Section(f"{noun} {spelled(from_lines(work.lines))}"), work.commit
    if commit is None:
        section.add("Not committed yet.", tone="faint")
        return section

    date = _date(commit.authored)
    who = work.session.agent if work.session else commit.author_name
    section.add(f"{date}  {who}  ", Code(commit.id[:7]), "  ", clipped(commit.subject, 80))
    if work.session:
        text = work.prompt.text if work.prompt else None
        section.add("Asked: ", Prose(excerpt_of(text or "(not shared)", 300)))
    elif work.is_unplaced:
        section.add(_UNPLACED, tone="faint")
    else:
        section.add(_NO_EDIT.format("these") if work.is_recorded else "No record.", tone="faint")
    if work.passage:
        section.add(
            f"{LABELS[work.passage.role]}: ",
            Prose(clipped(words_of(work.passage), _LONGEST_REASON)),
        )
    for words in _only_touched(sorted(work.reformatted_by), sorted(work.moved_by)):
        section.add(words, tone="faint")
    return section


def _date(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d}"

"""The sections on checks and statements. Stated and measured never share one."""

from lsp_recorder.model.gate import QUESTIONS
from lsp_recorder.model.phrases import clipped
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Check, Gate, Verdict
from lsp_recorder.reasons.story import closing_of
from lsp_recorder.render.outline import Prose, Row, Section, Tone
from lsp_recorder.render.prose import as_prose
from lsp_recorder.review.check_words import describe_check, not_run_words

_CHECKS, _VERDICTS, _CLAIMS = 4, 4, 2
_TONES: dict[str, Tone] = {"ok": "good", "failed": "bad", "unknown": "warn"}


def failures_of(record: Record) -> Section:
    """For `review`, which lists no other check."""
    section = Section("Checks that did not pass (this change may not be the cause)")
    rows = [[_check_row(check)] for check in reversed(record.checked.other_failures)]
    section.add_some(rows, _CHECKS, "check")
    return section


def checks_of(record: Record) -> Section:
    """The last run of each: those that the verdict mentions, and then the latest first."""
    section = Section("Checks that the agent ran", is_detail=True)
    last: dict[object, Check] = {}
    for check in reversed(record.of(Check)):
        key = (check.name, *check.scope, check.filter, check.after_commit, check.on_other_files)
        last.setdefault(key, check)
    failing = {check.id for check in record.checked.other_failures}
    shown = sorted(last.values(), key=lambda check: check.id not in failing)
    is_outdated = record.checked.tests == "outdated"
    section.add_some([[_check_row(check, is_outdated)] for check in shown], _CHECKS, "check")

    if gates := record.of(Gate):
        failed = [gate.name or "a command" for gate in gates if gate.exit_code]
        result = f"failed: {', '.join(failed)}" if failed else f"all {len(gates)} passed"
        section.add(
            f"Gates of task {gates[-1].task}, run outside the agent, {result}",
            tone="bad" if failed else "good",
        )
    return section


def _check_row(check: Check, tests_are_outdated: bool = False) -> Row:
    words = describe_check(check)
    if tests_are_outdated and check.is_test_run and check.speaks_of_commit:
        words += " (before the last edit)"
    if check.after_commit:
        words += " (after the commit)"
    if check.on_other_files:
        words += " (on other files, as under a stash)"
    return Row([words], tone=_TONES[check.outcome], step=check.id)


def unconfirmed_of(record: Record) -> Section:
    """What we could not measure. None of it is a finding."""
    section = Section("Not confirmed")
    claims = {each.quote: each for each in record.claims if each.standing == "unconfirmed"}
    rows = []
    for claim in reversed(claims.values()):
        quote = clipped(as_prose(claim.quote), 80)
        rows.append([Row([f"We could not confirm “{quote}”: {claim.reason}"], step=claim.step)])
    section.add_some(rows, _CLAIMS, "claim")
    if record.checked.not_run:
        section.add(not_run_words(record.checked.not_run))
    return section


def stated_of(record: Record, in_full: bool = False) -> Section:
    section = Section("In the agent's own words (not checked)", is_detail=True)
    closing = closing_of(record)
    if words := record.summary() or (closing and as_prose(closing.text or "")):
        section.add(Prose(f"“{clipped(words, 790 if in_full else 200)}”"))
    _add_answers(section, record, in_full)
    for verdict in record.verdicts()[: None if in_full else _VERDICTS]:
        note = f". {clipped(verdict.note, 160)}" if verdict.note else ""
        section.add(f"{verdict.reviewer} review{_by(verdict)}: {verdict.verdict}", Prose(note))
    return section


def _add_answers(section: Section, record: Record, in_full: bool) -> None:
    answers = record.answers()
    if not answers:
        return
    details = ""
    for standing in ("borne out", "not borne out"):
        if questions := [each for each in QUESTIONS if record.standing.get(each) == standing]:
            details += f"; {standing}: {', '.join(questions)}"
    section.add(f"Evidence gate: {len(answers)}/{len(QUESTIONS)} answered", details)

    if in_full:
        for question, (_, answer) in answers.items():
            section.add(f"{question.replace('_', ' ')}: ", answer or "(not shared)", depth=1)


def _by(verdict: Verdict) -> str:
    if verdict.child:
        return f" (subagent {verdict.child[:8]})"
    return " (a person)" if verdict.by == "person" else ""

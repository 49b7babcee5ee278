"""The sections on findings, checks and statements. Stated and measured never share one."""

from collections import defaultdict

from lsp_recorder.model.findings import Finding
from lsp_recorder.model.gate import QUESTIONS
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Check, Gate, Statement
from lsp_recorder.render.outline import Code, Prose, Section, Tone, clipped
from lsp_recorder.review.check_words import describe_check

_CHECKS, _VERDICTS = 4, 4
_TONES: dict[str, Tone] = {"ok": "good", "failed": "bad", "unknown": "warn"}


def findings_of(
    record: Record, groups_shown: int, each_shown: int, with_ids: bool = False
) -> Section:
    def tag(finding: Finding) -> str:
        return f"  [{finding.id[:6]}]" * with_ids

    section = Section("Findings")
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in (finding for finding in record.findings if not finding.dismissed):
        groups[finding.cause or finding.id].append(finding)
    ordered = sorted(groups.values(), key=lambda group: not any(f.confirmed for f in group))
    for group in ordered[:groups_shown]:
        first = group[0]
        if first.claim:
            section.add(f"{first.kind}  ", Prose(f"“{clipped(first.claim, 160)}”"), tone="bad")
            section.add(f"but {first.message}", tag(first), depth=1)
        elif first.cause == first.message:
            names = [place_of(finding) for finding in group[:each_shown]]
            rest = f" and {len(group) - each_shown} more" * (len(group) > each_shown)
            section.add(
                f"{first.kind}  ",
                Code(", ".join(names)),
                f"{rest} {first.message}",
                *(tag(f) for f in group[:each_shown]),
                tone="bad",
            )
        elif first.cause:
            section.add(first.cause, tone="bad")
            for finding in sorted(
                group, key=lambda f: (not f.confirmed, f.path or "", f.line or 0)
            )[:each_shown]:
                section.add(*_row(finding), tag(finding), depth=1)
            if len(group) > each_shown:
                section.add(f"and {len(group) - each_shown} more", depth=1, tone="faint")
        else:
            section.add(*_row(first), tag(first), tone="bad")
    if len(ordered) > groups_shown:
        section.add(f"and {len(ordered) - groups_shown} more (see --format json)", tone="faint")
    if dismissed := sum(bool(finding.dismissed) for finding in record.findings):
        section.add(f"{counted(dismissed, 'finding')} dismissed", tone="faint")
    return section


def place_of(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path or ""


def _row(finding: Finding) -> list[str]:
    place = [Code(place_of(finding)), "  "] if finding.path else []
    return [f"{finding.kind}  ", *place, finding.message]


def checks_of(record: Record, limit: int = _CHECKS) -> Section:
    section = Section("Checks, measured")
    last = list({(c.name, *c.scope, c.after_commit): c for c in record.of(Check)}.values())
    for check in last[-limit:]:
        section.add(
            describe_check(check),
            " (after the commit)" * check.after_commit,
            tone=_TONES[check.outcome],
        )
    if gates := record.of(Gate):
        failed = [gate.name or "a command" for gate in gates if gate.exit_code]
        result = f"failed: {', '.join(failed)}" if failed else f"all {len(gates)} passed"
        section.add(
            f"Gates of task {gates[-1].task}, run outside the agent, {result}",
            tone="bad" if failed else "good",
        )
    if len(last) > limit:
        section.add(f"and {len(last) - limit} more (see --steps)", tone="faint")
    return section


def closing_of(record: Record) -> Statement | None:
    return next(
        (s for s in reversed(record.of(Statement)) if s.topic == "closing" and s.text), None
    )


def stated_of(record: Record, in_full: bool = False) -> Section:
    section = Section("Stated, not measured")
    closing = closing_of(record)
    if words := record.summary() or (closing and closing.text):
        section.add(Prose(f"“{clipped(words, 800 if in_full else 200)}”"))
    if answers := record.answers():
        stands = {
            s: [q for q in QUESTIONS if record.standing.get(q) == s]
            for s in ("borne out", "not borne out")
        }
        details = "".join(f"; {name}: {', '.join(keys)}" for name, keys in stands.items() if keys)
        section.add(f"Evidence gate: {len(answers)}/{len(QUESTIONS)} answered", details)
    for question, (_, answer) in answers.items() if in_full else ():
        section.add(f"{question.replace('_', ' ')}: ", answer or "(not shared)", depth=1)
    for verdict in record.verdicts()[: None if in_full else _VERDICTS]:
        by = (
            f" (subagent {verdict.child[:8]})"
            if verdict.child
            else " (a person)" * (verdict.by == "person")
        )
        section.add(
            f"{verdict.reviewer} review{by}: {verdict.verdict}",
            Prose(f". {clipped(verdict.note, 160)}" if verdict.note else ""),
        )
    return section

"""The sections on findings, checks and statements. Stated and measured never share one."""

from collections import defaultdict

from lsp_recorder.model.findings import Finding
from lsp_recorder.model.gate import QUESTIONS
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Check, Gate
from lsp_recorder.model.story import closing_of
from lsp_recorder.render.outline import Code, Prose, Section, Tone, clipped
from lsp_recorder.render.prose import as_prose
from lsp_recorder.review.check_words import describe_check

_CHECKS, _VERDICTS, _CLAIMS_IN_FULL = 4, 4, 20
_LEVEL_TONES: dict[str, Tone] = {"problem": "bad", "blind-spot": "warn", "note": "plain"}
_TONES: dict[str, Tone] = {"ok": "good", "failed": "bad", "unknown": "warn"}


def findings_of(
    record: Record, groups_shown: int, each_shown: int, with_ids: bool = False
) -> Section:
    section = Section("Findings")
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(record.findings, key=lambda finding: finding.rank):
        if not finding.dismissed:
            groups[finding.cause or finding.id].append(finding)

    for group in list(groups.values())[:groups_shown]:
        _add_group(section, group, each_shown, with_ids)
    if len(groups) > groups_shown:
        section.add(f"and {len(groups) - groups_shown} more (see --format json)", tone="faint")
    if dismissed := sum(bool(finding.dismissed) for finding in record.findings):
        section.add(f"{counted(dismissed, 'finding')} dismissed", tone="faint")
    return section


def _add_group(section: Section, group: list[Finding], limit: int, with_ids: bool) -> None:
    """Findings with one cause."""
    first, shown, more = group[0], group[:limit], len(group) - limit
    tone = _LEVEL_TONES[first.level]
    tags = [f"  [{finding.id[:6]}]" if with_ids else "" for finding in shown]
    if first.claim:
        section.add(f"{first.kind}  ", Prose(f"“{clipped(as_prose(first.claim), 160)}”"), tone=tone)
        section.add(f"but {first.message}", *tags, depth=1)
    elif first.cause == first.message:
        names = Code(", ".join(map(place_of, shown)))
        rest = f" and {more} more" if more > 0 else ""
        section.add(f"{first.kind}  ", names, f"{rest} {first.message}", *tags, tone=tone)
    elif first.cause:
        section.add(first.cause, tone=tone)
        for finding, tag in zip(shown, tags, strict=True):
            section.add(*_row(finding), tag, depth=1)
        if more > 0:
            section.add(f"and {more} more", depth=1, tone="faint")
    else:
        section.add(*_row(first), *tags, tone=tone)


def place_of(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path or ""


def _row(finding: Finding) -> list[str]:
    place = [Code(place_of(finding)), "  "] if finding.path else []
    return [f"{finding.kind}  ", *place, finding.message]


def checks_of(record: Record, limit: int = _CHECKS) -> Section:
    section = Section("Checks, measured")
    last = list(
        {
            (c.name, *c.scope, c.filter, c.after_commit, c.on_other_files): c
            for c in record.of(Check)
        }.values()
    )
    for check in last[-limit:]:
        section.add(
            describe_check(check),
            " (after the commit)" * check.after_commit,
            " (on other files, as under a stash)" * check.on_other_files,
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


def stated_of(record: Record, in_full: bool = False) -> Section:
    section = Section("Stated, not measured")
    closing = closing_of(record)
    if words := record.summary() or (closing and as_prose(closing.text or "")):
        section.add(Prose(f"“{clipped(words, 800 if in_full else 200)}”"))
    unconfirmed = {c.quote: c for c in record.claims if c.standing == "unconfirmed"}
    for claim in list(unconfirmed.values())[-(_CLAIMS_IN_FULL if in_full else 1) :]:
        quote = clipped(as_prose(claim.quote), 80)
        section.add(f"We could not confirm “{quote}”: {claim.reason}", tone="faint")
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

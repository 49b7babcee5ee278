"""`insights summary`, for the terminal and as rows."""

import os
from collections.abc import Iterator
from datetime import date

from lsp_recorder.model.base import Json
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.steps import Tokens
from lsp_recorder.render.table import as_table
from lsp_recorder.render.text import wrapped
from lsp_recorder.review.totals import Summary, Tally

CSV_KEYS = [
    *("group", "week", "agent", "model", "repository"),
    *(key for key in Tally.model_fields if key != "tokens"),
    *(f"{key}_tokens" for key in Tokens.model_fields),
]
_BAR, _WEEKS, _OTHERS = 8, 8, 6
_COLUMNS = ("Tested", "Contradicted", "Tokens")


def summary_json(summary: Summary, first: date, last: date) -> Json:
    groups = {"weeks": "week", "agents": "agent", "repositories": "repository"}
    lists = {
        name: [
            names | tally.model_dump() for kind, names, tally in _groups(summary) if kind == group
        ]
        for name, group in groups.items()
    }
    return {"since": str(first), "until": str(last), **summary.total.model_dump(), **lists}


def summary_rows(summary: Summary) -> Iterator[Json]:
    for kind, names, tally in [("total", {}, summary.total), *_groups(summary)]:
        tokens = {f"{key}_tokens": count for key, count in tally.tokens}
        yield {"group": kind, **names, **tally.model_dump(exclude={"tokens"}), **tokens}


def _groups(summary: Summary) -> Iterator[tuple[str, Json, Tally]]:
    for week, tally in sorted(summary.by_week.items()):
        yield "week", {"week": str(week)}, tally
    for (agent, model), tally in sorted(summary.by_agent.items()):
        yield "agent", {"agent": agent, "model": model or None}, tally
    for root, tally in sorted(summary.by_repository.items()):
        yield "repository", {"repository": root}, tally


def summary_text(summary: Summary, first: date, last: date, width: int | None) -> str:
    if not summary.total.commits:
        return f"There is no commit from {first} to {last}. --since takes an earlier day.\n"
    blocks = ["".join(f"{wrapped([line], width)}\n" for line in _lead(summary.total, first, last))]
    weeks = [(str(week), tally) for week, tally in sorted(summary.by_week.items())]
    blocks.append(_shares("Week of", weeks[-_WEEKS:]) + _more(len(weeks) - _WEEKS, "earlier week"))

    agents = sorted(summary.by_agent.items(), key=lambda entry: -entry[1].agent_lines)
    rows = [(*names, t.commits, f"{t.agent_lines:,}", *_checks(t)) for names, t in agents[:_OTHERS]]
    if rows:
        table = as_table(("Agent", "Model", "Commits", "Lines", *_COLUMNS), rows, lead=(0, 1))
        blocks.append(table + _more(len(agents) - _OTHERS, "more model"))

    repositories = sorted(summary.by_repository.items(), key=lambda entry: -entry[1].commits)
    if len(repositories) > 1:
        common = os.path.commonpath([os.path.dirname(root) for root in summary.by_repository])
        named = [(os.path.relpath(root, common), tally) for root, tally in repositories[:_OTHERS]]
        rest = _more(len(repositories) - _OTHERS, "more repository", "more repositories")
        blocks.append(_shares("Repository", named) + rest)
    return "\n".join(blocks)


def _lead(total: Tally, first: date, last: date) -> Iterator[str]:
    bare = total.commits - total.recorded_commits
    yield (
        f"From {first} to {last}, agents worked on {total.recorded_commits} of "
        f"{counted(total.commits, 'commit')}, and wrote {total.agent_lines:,} of "
        f"{total.lines:,} added lines ({_percent(total.agent_lines, total.lines)})."
    )
    if bare:
        commits = counted(bare, "commit has", "commits have")
        yield f"{commits} no record, and may be a person's or an agent's."
    if total.code_commits:
        share = _percent(total.tested_commits, total.code_commits)
        yield (
            f"Tests passed on the committed code in {total.tested_commits} of the "
            f"{total.code_commits} recorded ones that changed code ({share})."
        )
    if total.recorded_commits:
        claims = counted(total.contradicted_claims, "claim")
        yield f"The record contradicts {claims} by an agent. Tokens leave out cached ones."


def _shares(title: str, tallies: list[tuple[str, Tally]]) -> str:
    rows = [
        (name, f"{t.recorded_commits} of {t.commits}", _bar(t.agent_lines, t.lines), *_checks(t))
        for name, t in tallies
    ]
    return as_table((title, "Recorded", "Agents' lines", *_COLUMNS), rows, lead=(0,))


def _checks(tally: Tally) -> tuple[str | None, int, str | None]:
    tested = f"{tally.tested_commits} of {tally.code_commits}" if tally.code_commits else None
    spent = (tally.tokens.input or 0) + (tally.tokens.output or 0)
    return tested, tally.contradicted_claims, _short(spent) if spent else None


def _bar(part: int, whole: int) -> str:
    filled = round(_BAR * part / whole) if whole else 0
    return f"{'█' * filled}{'░' * (_BAR - filled)} {_percent(part, whole):>4} of {_short(whole)}"


def _percent(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "0%"


def _short(count: int) -> str:
    if count >= 1_000_000:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1e3:.0f}k" if count >= 10_000 else f"{count:,}"


def _more(count: int, *nouns: str) -> str:
    return f"and {counted(count, *nouns)} (see --format csv)\n" if count > 0 else ""

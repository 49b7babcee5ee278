"""The whole of `review` and of `replay`."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.findings import KINDS, LEVELS, Finding
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Replayed, Review
from lsp_recorder.model.steps import Lookup
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.evidence import dismiss_known, judge
from lsp_recorder.review.examine import Examination
from lsp_recorder.review.replay import Replayer, blank
from lsp_recorder.review.subject import Subject
from lsp_recorder.servers import table
from lsp_recorder.servers.table import Choice
from lsp_recorder.symbols.checkouts import Checkouts, Progress, checkouts

# A first name alone is not enough: people are called Claude too.
_AGENTS = (
    r"noreply@anthropic\.com|@openai\.com>|claude[ -](?:code|opus|sonnet|haiku)|\bcodex\b|"
    r"copilot|opencode|qwen|cursoragent|\baider\b|gemini[ -]cli|devin-ai"
)
_NAMES_AN_AGENT = re.compile(
    rf"^(?:co-authored-by|author):.*(?:{_AGENTS})|^(?:agent|assisted-by|generated-by): \S",
    re.I | re.M,
)


def review(
    subject: Subject, seconds: float, progress: Progress, whole_project: bool = True
) -> Review:
    began = time.monotonic()
    result = Review(judge(subject.workspace, subject.record))
    result.record.findings += _unaccounted(subject)
    with checkouts(subject.workspace, seconds) as place:
        paths = dict.fromkeys(
            path for change in subject.changes for path in (change.path, change.old_path)
        )
        for choice, own in place.choices(paths).values():
            if isinstance(choice, str):
                result.was_cut_short |= table.has_row(Path(own[0]).suffix)
                result.not_searched.append(f"{first_few(own, 3)}: {choice}")
            else:
                Examination(subject, choice, own, progress, whole_project).run(place, result)
    if not subject.record.has_agent():
        result.not_searched.append(
            "what an agent saw: there is no record here (see `lsp-recorder sync --fetch`)"
        )
    result.record.findings.sort(
        key=lambda f: (
            LEVELS.index(f.level),
            not f.confirmed,
            KINDS.index(f.kind),
            f.path or "",
            f.line or 0,
        )
    )
    dismiss_known(result.record)
    result.seconds["total"] = time.monotonic() - began
    return result


def _unaccounted(subject: Subject) -> Iterator[Finding]:
    changed = {change.path for change in subject.changes}
    unexplained: dict[str, None] = {}
    for info, record in subject.parts:
        trailers = info.message.strip().rpartition("\n\n")[2]
        if record.has_agent():
            unexplained |= dict.fromkeys(record.unexplained)
        elif len(info.parents) < 2 and _NAMES_AN_AGENT.search(f"author: {info.author}\n{trailers}"):
            message = f"{info.id[:7]} names an agent, and has no record"
            yield Finding(
                id=stable_id("no-record", info.author, info.message),
                kind="no-record",
                level="note",
                commit=info.id,
                message=message,
            )
    fact = "changed, and no session accounts for it"
    for path in (path for path in unexplained if path in changed):
        yield Finding(
            id=stable_id("unexplained-file", path),
            kind="unexplained-file",
            level="note",
            commit=subject.tip,
            path=path,
            message=fact,
            cause=fact,
        )


def replay(
    workspace: Workspace, commits: list[str], seconds: float, progress: Progress
) -> list[Replayed]:
    results: dict[str, Replayed] = {}
    with checkouts(workspace, seconds) as place:
        for record in records_of(workspace, commits):
            lookups = [s for s in record.of(Lookup) if not s.by_client and s.id not in results]
            results |= {
                s.id: blank(s).model_copy(update={"reason": "no server is known for its file"})
                for s in lookups
            }
            files = {s.id: s.file or next((p.path for p in s.results), "") for s in lookups}
            for choice, paths in place.choices(set(files.values())).values():
                own = [lookup for lookup in lookups if files[lookup.id] in paths]
                work = (
                    None
                    if isinstance(choice, str)
                    else _replay_all(place, choice, record, own, results, progress)
                )
                stopped = place.run(work) if work else str(choice)
                for lookup in (s for s in own if stopped and not results[s.id].replayed_server):
                    results[lookup.id].reason = stopped or ""
    return list(results.values())


async def _replay_all(
    place: Checkouts,
    choice: Choice,
    record: Record,
    lookups: list[Lookup],
    results: dict[str, Replayed],
    progress: Progress,
) -> None:
    commit = record.commits[0].id
    async with place.serve(choice, commit) as tree:
        replayer = Replayer(place.workspace, record, commit, tree)
        for number, lookup in enumerate(lookups, 1):
            progress(f"Replaying {commit[:7]} with {choice.server.name} ({number}/{len(lookups)})")
            results[lookup.id] = await replayer.replay(lookup)

"""The JSON that programs read. Its keys are public."""

import json
from datetime import UTC, datetime
from functools import cache

from lsp_recorder.model import formats
from lsp_recorder.model.activity import OfferedEpisode
from lsp_recorder.model.base import Json, Model
from lsp_recorder.model.fates import Fate, fields_by_fate, nested_models
from lsp_recorder.model.ranges import from_lines
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import ChangedSymbol, Replayed, Review
from lsp_recorder.model.steps import (
    Activity,
    Check,
    Contract,
    Gap,
    Gate,
    Lookup,
    Message,
    Passage,
    Statement,
    Step,
)
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.render.reasons import passage_json, tie_json
from lsp_recorder.render.symbols import symbol_json, symbols_json
from lsp_recorder.render.wording import replay_reason
from lsp_recorder.review.why.file import Work
from lsp_recorder.review.why.line import Origin

_OUTCOMES = {"answered": "ok", "error": "failed"}
# Where the first release's keys differ from what the fates of the fields would give.
_STILL_PRINTED: dict[type[Model], list[str]] = {Lookup: ["shared"], OfferedEpisode: ["files"]}
_NEVER_PRINTED: dict[type[Model], list[str]] = {Activity: ["files"]}


def dumps(value: Json) -> str:
    """ASCII only, so that nothing in it can act on a terminal."""
    return json.dumps({"format": formats.JSON_OUTPUT.version, **value}, indent=2) + "\n"


def timestamp(time: float) -> str:
    return (
        datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    )


def report_json(record: Record) -> Json:
    totals, reasons = record.totals(), Reasons(record)
    return {
        "commits": [commit.id for commit in record.commits],
        "sessions": [session.model_dump(exclude={"kind"}) for session in record.sessions],
        "intent": {
            "prompts": [step_json(prompt) for prompt in record.requests()],
            "contract": next(map(step_json, record.of(Contract)), None),
        },
        "process": {
            "files_read": record.files_read(),
            "files_written": record.files_written(),
            "skills": record.skills(),
            "tokens": totals.tokens.model_dump(),
            "totals": totals.model_dump(exclude={"tokens"}),
            "diagnostics": [item.model_dump() for item in record.diagnostics()],
            **symbols_json(record.symbols),
            "steps": [
                step_json(step) for step in record.steps if not isinstance(step, Message | Passage)
            ],
        },
        "reasoning": {
            "summary": record.summary(),
            "subjects": record.subjects(),
            "statements": [step_json(step) for step in record.of(Statement)],
            "passages": [tie_json(tie, reasons, len(record.commits) > 1) for tie in reasons.ties],
            "claims": [claim.model_dump() for claim in record.claims],
            "answered": len(record.answers()),
            "answers": {
                question: {"text": text, "by": step.by, "standing": record.standing.get(question)}
                for question, (step, text) in record.answers().items()
            },
        },
        "verification": {
            "checks": [step_json(step) for step in record.of(Check)],
            "not_run": record.checked.not_run,
            "gates": [step_json(step) for step in record.of(Gate)],
            "verdicts": [step_json(step) for step in record.verdicts()],
        },
        "findings": [f.model_dump() for f in record.findings if not f.dismissed],
        "unexplained_files": record.unexplained,
        "gaps": list(dict.fromkeys([*record.notices, *(gap.reason for gap in record.of(Gap))])),
    }


def step_json(step: Step) -> Json:
    fields = step.model_dump(exclude=_left_out(type(step)))
    if isinstance(step, Lookup):
        fields["outcome"] = _OUTCOMES.get(step.status, "unknown")
    return {"kind": step.kind, **fields, "time": timestamp(step.time)}


@cache
def _left_out(model: type[Model]) -> Json:
    """The fields that are for journals only, as pydantic's `exclude` names them."""
    names = fields_by_fate(model)[Fate.JOURNAL_ONLY] + _NEVER_PRINTED.get(model, [])
    left_out: Json = {name: True for name in names if name not in _STILL_PRINTED.get(model, [])}
    for name, nested in nested_models(model).items():
        if inside := _left_out(nested):
            left_out[name] = {"__all__": inside}
    return left_out


def review_json(review: Review) -> Json:
    record = review.record
    whole = report_json(record)
    return {
        **{key: whole[key] for key in ("commits", "sessions", "findings")},
        "claims": whole["reasoning"]["claims"],
        "not_run": record.checked.not_run,
        "dismissed": [finding.model_dump() for finding in record.findings if finding.dismissed],
        "symbols": [_changed_symbol_json(symbol) for symbol in review.symbols],
        "complete": not review.not_searched,
        "searched": review.searched,
        "not_searched": review.not_searched,
        "seconds": {name: round(seconds, 2) for name, seconds in review.seconds.items()},
    }


def _changed_symbol_json(symbol: ChangedSymbol) -> Json:
    callers = []
    for caller in symbol.callers:
        state = ", ".join(caller.ways) if caller.state == "seen" else caller.state
        callers.append(caller.model_dump(exclude={"ways"}) | {"state": state})
    return symbol.model_dump() | {"callers": callers}


def replayed_json(replayed: Replayed) -> Json:
    return replayed.model_dump(exclude={"doubts"}) | {"reason": replay_reason(replayed)}


def why_json(origin: Origin) -> Json:
    whole = report_json(origin.record or Record())
    return {
        "path": origin.path,
        "line": origin.line,
        "commit": next(iter(whole["commits"]), None),
        "session": origin.edit.session if origin.edit else None,
        "prompt": origin.prompt.text if origin.prompt else None,
        "passages": list(map(passage_json, origin.passages)),
        "edit": step_json(origin.edit) if origin.edit else None,
        "lookups": [step_json(lookup) for lookup in origin.lookups],
        "searches": [step_json(tool) for tool in origin.searches],
        "reads": [step_json(tool) for tool in origin.reads],
        "symbols": [symbol_json(each) for each in origin.symbols],
        "reformatted_by": origin.reformatted_by,
        "moved_by": origin.moved_by,
        "move": why_json(origin.move) if origin.move else None,
        **{key: whole[key] if origin.edit else {} for key in ("reasoning", "verification")},
    }


def work_json(work: Work) -> Json:
    commit, session = work.commit, work.session
    return {
        "lines": from_lines(work.lines),
        "commit": commit and commit.id,
        "subject": commit and commit.subject,
        "author": commit and commit.author,
        "time": commit and timestamp(commit.authored),
        "agent": session and session.agent,
        "session": session and session.id,
        "prompt": work.prompt and work.prompt.text,
        "passage": work.passage and passage_json(work.passage),
        "reformatted_by": sorted(work.reformatted_by),
        "moved_by": sorted(work.moved_by),
    }

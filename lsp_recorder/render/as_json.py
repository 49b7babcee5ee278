"""The JSON that programs read. Its keys are public."""

import json
from datetime import UTC, datetime

from lsp_recorder.model.base import FORMAT, Json
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import (
    Check,
    Contract,
    Gap,
    Gate,
    Lookup,
    Message,
    Prompt,
    Statement,
    Step,
)
from lsp_recorder.render.symbols import symbol_json, symbols_json
from lsp_recorder.review.why import Origin

_OUTCOMES = {"answered": "ok", "error": "failed"}


def dumps(value: Json) -> str:
    """ASCII only, so that nothing in it can act on a terminal."""
    return json.dumps({"format": FORMAT, **value}, indent=2) + "\n"


def timestamp(time: float) -> str:
    return (
        datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    )


def report_json(record: Record) -> Json:
    totals = record.totals()
    prompts = [prompt for prompt in record.of(Prompt) if prompt.origin == "user"]
    return {
        "commits": [commit.id for commit in record.commits],
        "sessions": [session.model_dump(exclude={"kind"}) for session in record.sessions],
        "intent": {
            "prompts": [step_json(prompt) for prompt in prompts],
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
            "steps": [step_json(step) for step in record.steps if not isinstance(step, Message)],
        },
        "reasoning": {
            "summary": record.summary(),
            "subjects": record.subjects(),
            "statements": [step_json(step) for step in record.of(Statement)],
            "answered": len(record.answers()),
            "answers": {
                question: {"text": text, "by": step.by, "standing": record.standing.get(question)}
                for question, (step, text) in record.answers().items()
            },
        },
        "verification": {
            "checks": [step_json(step) for step in record.of(Check)],
            "gates": [step_json(step) for step in record.of(Gate)],
            "verdicts": [step_json(step) for step in record.verdicts()],
        },
        "findings": [f.model_dump() for f in record.findings if not f.dismissed],
        "unexplained_files": record.unexplained,
        "gaps": list(dict.fromkeys([*record.notices, *(gap.reason for gap in record.of(Gap))])),
    }


def step_json(step: Step) -> Json:
    fields = step.model_dump(exclude={"files": True, "edits": {"__all__": {"time", "worktree"}}})
    if isinstance(step, Lookup):
        fields["outcome"] = _OUTCOMES.get(step.status, "unknown")
    return {"kind": step.kind, **fields, "time": timestamp(step.time)}


def review_json(review: Review) -> Json:
    record = review.record
    whole = report_json(record)
    return {
        **{key: whole[key] for key in ("commits", "sessions", "findings")},
        "dismissed": [finding.model_dump() for finding in record.findings if finding.dismissed],
        "symbols": [symbol.model_dump() for symbol in review.symbols],
        "complete": not review.not_searched,
        "searched": review.searched,
        "not_searched": review.not_searched,
        "seconds": {name: round(seconds, 2) for name, seconds in review.seconds.items()},
    }


def why_json(origin: Origin) -> Json:
    whole = report_json(origin.record or Record())
    return {
        "path": origin.path,
        "line": origin.line,
        "commit": next(iter(whole["commits"]), None),
        "session": origin.edit.session if origin.edit else None,
        "prompt": origin.prompt.text if origin.prompt else None,
        "edit": step_json(origin.edit) if origin.edit else None,
        "lookups": [step_json(lookup) for lookup in origin.lookups],
        "searches": [step_json(tool) for tool in origin.searches],
        "reads": [step_json(tool) for tool in origin.reads],
        "symbols": [symbol_json(each) for each in origin.symbols],
        **{key: whole[key] if origin.edit else {} for key in ("reasoning", "verification")},
    }

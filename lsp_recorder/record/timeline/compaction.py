"""The tokens that compaction took. They show only in the total that the agent's program keeps."""

from lsp_recorder.model.steps import Mark, Step, Tokens, Usage

_STARTS_WITHIN = 60  # seconds between a program's start and its session's first step


def with_compaction_tokens(steps: list[Step]) -> list[Step]:
    """Each total gives way to what it has beyond the messages' own counts."""
    totals = [step for step in steps if isinstance(step, Usage) and step.total_since]
    if not totals:
        return steps
    rest = [step for step in steps if not (isinstance(step, Usage) and step.total_since)]
    marks = [step for step in rest if isinstance(step, Mark)]
    if not rest or any(mark.event == "continued" for mark in marks):
        return rest  # the totals may be the earlier session's too

    remainders: list[Step] = []
    for total in totals:
        since = total.total_since or 0
        compacted = [m.time for m in marks if m.event == "compacted" and m.time >= since]
        if compacted and since > rest[0].time - _STARTS_WITHIN:
            beyond = _beyond(total.tokens, _counted(rest, total.model, since))
            if beyond.output:
                remainders.append(total.clone(time=compacted[-1], tokens=beyond, total_since=None))
    return rest + remainders


def _counted(steps: list[Step], model: str | None, since: float) -> Tokens:
    """A total may name its model with a suffix, as in `model[1m]`."""
    name = (model or "").partition("[")[0]
    own = (step for step in steps if isinstance(step, Usage) and step.model == name)
    return sum((step.tokens for step in own if step.time >= since), Tokens())


def _beyond(total: Tokens, counted: Tokens) -> Tokens:
    left = Tokens()
    for name, count in total:
        if count is not None:
            setattr(left, name, max(count - (getattr(counted, name) or 0), 0))
    return left

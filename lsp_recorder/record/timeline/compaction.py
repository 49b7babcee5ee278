"""The tokens that compaction took. They show only in the total that the agent's program keeps."""

from lsp_recorder.model.steps import Mark, Step, Tokens, Usage

_STARTS_WITHIN = 60  # seconds between a program's start and its session's first step


def with_compaction_tokens(steps: list[Step]) -> list[Step]:
    """Each total gives way to what it has beyond the messages' own counts."""
    totals: list[Usage] = []
    rest: list[Step] = []
    for step in steps:
        if isinstance(step, Usage) and step.total_since:
            totals.append(step)
        else:
            rest.append(step)

    if not rest or any(isinstance(step, Mark) and step.event == "continued" for step in rest):
        return rest  # the totals may be the earlier session's too
    remainders = [_remainder(total, rest) for total in totals]
    return [*rest, *filter(None, remainders)]


def _remainder(total: Usage, steps: list[Step]) -> Usage | None:
    since = total.total_since or 0
    marks = [step for step in steps if isinstance(step, Mark) and step.event == "compacted"]
    compacted = [mark.time for mark in marks if mark.time >= since]
    if not compacted or since <= steps[0].time - _STARTS_WITHIN:
        return None

    beyond = _beyond(total.tokens, _counted(steps, total.model, since))
    if not beyond.output:
        return None
    return total.clone(time=compacted[-1], tokens=beyond, total_since=None)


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

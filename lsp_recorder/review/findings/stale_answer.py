"""Answers that came from old text or a half-indexed project, and that the true ones differ from."""

from collections.abc import AsyncIterator

from lsp_recorder.code.remembered import Remembered
from lsp_recorder.model.finding_kinds import STALE_ANSWER
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.steps import Lookup
from lsp_recorder.review.subject import Subject

_MAX_DOUBTED = 50


async def stale_answers(subject: Subject, tip: Remembered) -> AsyncIterator[Finding]:
    doubted = _doubted(subject, set(tip.files))
    if not doubted:
        return
    from lsp_recorder.review.replay import Replayer  # it loads the protocol's types

    replayer = Replayer(subject.workspace, subject.record, subject.tip, await tip.tree())
    for lookup in doubted[:_MAX_DOUBTED]:
        again = await replayer.replay(lookup, as_on_disk=True)
        if again.result != "differs" or not lookup.at:
            continue
        when = "from old text" if lookup.stale else "while the server was indexing"
        yield Finding(
            id=STALE_ANSWER.id_of(lookup.id),
            kind=STALE_ANSWER,
            level="blind-spot",
            commit=subject.tip,
            path=lookup.at.path_in_commit,
            line=lookup.at.commit_line,
            message=f"the {lookup.op} lookup for {lookup.symbol or 'a symbol'} "
            f"was answered {when}: {again.reason}",
        )


def _doubted(subject: Subject, files: set[str]) -> list[Lookup]:
    """An answer was not relied on if the agent asked the same again and got a sound one."""
    last = {}
    for lookup in subject.record.of(Lookup):
        if lookup.status == "answered" and not lookup.by_client and not lookup.after_commit:
            last[lookup.op, lookup.symbol or lookup.id] = lookup
    marked = (lookup for lookup in last.values() if lookup.stale or lookup.indexing)
    return [lookup for lookup in marked if lookup.at and lookup.at.path_in_commit in files]

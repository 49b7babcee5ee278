"""Cuts a record down to what may be shared."""

from dataclasses import replace

from lsp_recorder.model.record import Record
from lsp_recorder.record.privacy.levels import shareable
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace


def for_export(workspace: Workspace, record: Record) -> Record:
    """A record with no more in it than a note could hold: an export is meant to be shared."""
    spanning: dict[str, bool] = {}
    for root in (session for session in record.sessions if not session.parent):
        timeline = load_timeline(workspace, workspace.store.session(root.id))
        turns = Turns(timeline)
        spanning |= {step.id: turns.at(step.time) in turns.spanning for step in timeline.steps}
    paths = {p.path for step in record.steps for p in step.places() if not p.is_outside}
    level, ignored = workspace.settings.privacy, workspace.repo.ignored(paths)
    copies = [step.clone() for step in record.steps]
    steps = [
        s
        for s in copies
        if shareable(s, level, spanning.get(s.id, False), ignored, workspace.redactor)
    ]
    symbols = [replace(each, symbol=each.symbol.clone()) for each in record.symbols.found]
    for each in symbols:
        shareable(each.symbol, level, False, set(), workspace.redactor)
    return replace(record, steps=steps, findings=[], symbols=replace(record.symbols, found=symbols))

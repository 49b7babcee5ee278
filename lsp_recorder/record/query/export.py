"""Cuts a record down to what may be shared."""

from dataclasses import replace

from lsp_recorder.model.record import Record
from lsp_recorder.privacy.levels import strip_for_sharing
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace


def for_export(workspace: Workspace, record: Record) -> Record:
    """A record with no more in it than a note could hold: an export is meant to be shared."""
    level, spanning = workspace.settings.privacy, _in_spanning_turns(workspace, record)
    paths = {place.path for step in record.steps for place in step.places() if not place.is_outside}
    ignored = workspace.repo.ignored(paths)

    steps = []
    for step in record.steps:
        is_spanning = step.id in spanning
        if shared := strip_for_sharing(
            step.clone(), level, workspace.redactor, ignored, is_spanning
        ):
            steps.append(shared)

    symbols = []
    for each in record.symbols.found:
        if symbol := strip_for_sharing(each.symbol.clone(), level, workspace.redactor):
            symbols.append(replace(each, symbol=symbol))
    return replace(record, steps=steps, findings=[], symbols=replace(record.symbols, found=symbols))


def _in_spanning_turns(workspace: Workspace, record: Record) -> set[str]:
    """The ids of the steps whose turn also worked in another repository."""
    found = set()
    for session in record.sessions:
        if not session.parent:
            timeline = load_timeline(workspace, workspace.store.session(session.id))
            turns = Turns(timeline)
            found |= {step.id for step in timeline.steps if turns.at(step.time) in turns.spanning}
    return found

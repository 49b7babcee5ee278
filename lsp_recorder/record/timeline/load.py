"""Merges a session's journals into one timeline, in which each thing that happened is one step."""

from collections import defaultdict
from dataclasses import dataclass, field

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.steps import Change, Gap, Step, Tool, in_order
from lsp_recorder.record.blobs import measure
from lsp_recorder.record.timeline.diagnostic_history import give_keys
from lsp_recorder.record.timeline.join_wire_to_calls import join_diagnostics, join_lookups
from lsp_recorder.record.timeline.resolve_locations import resolve_texts
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.journal import REFUSED, SessionFolder
from lsp_recorder.store.state import SessionState


@dataclass
class Timeline:
    folder: SessionFolder
    state: SessionState
    root: Linked
    sessions: dict[str, Linked]
    steps: list[Step] = field(default_factory=list)


def load_timeline(workspace: Workspace, folder: SessionFolder) -> Timeline:
    contents = folder.read()
    unnamed = Linked(id=folder.name, agent="unknown")
    root = next((s for s in contents.sessions.values() if s.parent is None), unnamed)
    sessions = {root.id: root, **contents.sessions}
    steps = in_order(_with_refusals(contents.steps))
    changes: dict[str, list[Change]] = defaultdict(list)
    for step in steps:
        if step.session not in sessions:
            step.session = root.id
        if isinstance(step, Change):
            changes[step.path].append(step)
        for edit in step.edits if isinstance(step, Tool) else ():
            if edit.how == "wire":
                measure(edit, workspace.texts)
    _mark_restored(steps, changes)
    steps = [step for step in steps if not isinstance(step, Change)]
    resolve_texts(steps, changes, workspace.texts)
    steps = join_diagnostics(join_lookups(steps))
    give_keys(steps, workspace.texts)
    for count, what, advice in (
        (contents.unreadable, "damaged", ""),
        (contents.newer, "newer-format", "; upgrade lsp-recorder"),
    ):
        if count:
            reason = f"{counted(count, f'{what} journal line')} had to be left out{advice}"
            steps.append(Gap(id=stable_id(root.id, what), session=root.id, time=0, reason=reason))
    return Timeline(folder, folder.state(), root, sessions, in_order(steps))


def _mark_restored(steps: list[Step], changes: dict[str, list[Change]]) -> None:
    """Putting back a person's uncommitted text, from a patch or a copy, is not making it."""
    first = {(c.path, c.after): c for kept in changes.values() for c in reversed(kept) if c.after}
    for edit in (edit for step in steps if isinstance(step, Tool) for edit in step.edits):
        if (origin := first.get((edit.path, edit.blob or ""))) and origin.by_others:
            edit.how = "restored"


def _with_refusals(steps: dict[str, Step]) -> list[Step]:
    """The transcript's word on a failed call counts where the hooks had none."""
    merged = {name: step for name, step in steps.items() if not name.endswith(REFUSED)}
    for name in steps.keys() - merged.keys():
        refusal = steps[name]
        refusal.id = name.removesuffix(REFUSED)
        step = merged.setdefault(refusal.id, refusal)
        if isinstance(step, Tool) and isinstance(refusal, Tool) and step.duration_ms is None:
            step.outcome, step.failure, step.path = "failed", refusal.failure, refusal.path
    return list(merged.values())

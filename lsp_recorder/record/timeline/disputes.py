"""Applies what was decided about changes that another session claimed too."""

from lsp_recorder.model.steps import Step, Tool
from lsp_recorder.store.state import Dispute


def dispute_key(call: str, path: str) -> str:
    return f"{call}:{path}"


def apply_disputes(steps: list[Step], disputed: dict[str, Dispute]) -> None:
    if not disputed:
        return
    for step in steps:
        if not isinstance(step, Tool):
            continue
        kept = []
        for edit in step.edits:
            dispute = disputed.get(dispute_key(step.id, edit.path))
            edit.doubtful |= dispute == "doubtful"
            if dispute != "lost":
                kept.append(edit)
        step.edits = kept

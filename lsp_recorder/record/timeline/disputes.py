"""Puts in doubt the changes that may be a person's, or that another session claimed too."""

import os

from lsp_recorder.model.phrases import file_names_in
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


def doubt_edits_without_sign(steps: list[Step]) -> None:
    """A later call is a sign too, if it reads, edits or names that very file."""
    tools = [step for step in steps if isinstance(step, Tool)]
    if not any(edit.lacks_sign for tool in tools for edit in tool.edits):
        return

    paths: set[str] = set()
    names: set[str] = set()
    for tool in reversed(tools):
        for edit in tool.edits:
            edit.lacks_sign &= edit.path not in paths and os.path.basename(edit.path) not in names
            edit.doubtful |= edit.lacks_sign
        paths.update(edit.path for edit in tool.edits if edit.how == "named")
        paths.update(span.path for span in tool.reads if tool.action == "read")
        names.update(file_names_in(tool.command or ""))

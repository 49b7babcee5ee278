"""Changes that a command made in files which the agent never saw."""

import os
from collections import defaultdict
from collections.abc import Iterator

from lsp_recorder.languages.file_kinds import is_generated, is_testable
from lsp_recorder.model.finding_kinds import UNREAD_CHANGE
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.model.phrases import clipped
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Tool
from lsp_recorder.review.subject import Subject


def unread_changes(subject: Subject) -> Iterator[Finding]:
    edits: dict[str, list[tuple[Tool, Edit]]] = defaultdict(list)
    for tool, edit in subject.record.edits():
        edits[edit.path_in_commit].append((tool, edit))

    for file in subject.changes:
        made = edits.get(file.path)
        is_rewritten = file.before and file.after and file.before != file.after
        if not made or not is_rewritten or not is_testable(file.path):
            continue
        if subject.has_seen(file.path) or not all(_is_unaimed(*each) for each in made):
            continue
        if file.path not in subject.explained or is_generated([subject.after.content(file.path)]):
            continue

        tool, edit = made[-1]
        command = f"`{clipped(tool.command, 60)}`" if tool.command else "a command"
        fact = f"changed by {command}, unseen by the agent"
        yield Finding(
            id=UNREAD_CHANGE.id_of(tool.id, file.path),
            kind=UNREAD_CHANGE,
            level="blind-spot",
            commit=subject.tip,
            path=file.path,
            line=edit.commit_lines[0][0] if edit.commit_lines else None,
            message=fact,
            cause=Cause(fact),
        )


def _is_unaimed(tool: Tool, edit: Edit) -> bool:
    """An agent that names a file to `sed` knows what it does there."""
    if tool.action != "shell":
        return False
    is_spelled_out = tool.command is None or os.path.basename(edit.path) in tool.command
    return edit.how == "observed" or not is_spelled_out

"""Texts, edits and commits for table tests, with no process started for each row.

A text is written as its lines with spaces between them: "a b c" has three lines.
"""

import uuid

from lsp_recorder.git.history import CommitInfo, FileChange
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Tool
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.text.blobs import measure
from tests.support.world import World


class Scratch:
    def __init__(self, folder):
        self.workspace = Workspace.at(World(folder).project(init=False).root)
        self.texts = self.workspace.texts

    def blob(self, text):
        if text is None:
            return None
        lines = text if isinstance(text, list) else text.split()
        return self.workspace.store.keep("".join(f"{line}\n" for line in lines).encode())

    def edit(self, before, after, path="f", time=1.0):
        edit = Edit(path=path, before=self.blob(before), blob=self.blob(after), time=time)
        if None in (before, after):
            edit.change = "added" if before is None else "deleted"
        measure(edit, self.texts)
        return Tool(id=f"edit{time}", session="s", time=time, tool="Edit", edits=[edit]), edit

    def commit(self, before, after, path="f", old_path=None):
        name = uuid.uuid4().hex + "0" * 8
        change = FileChange(path, old_path or path, self.blob(before), self.blob(after))
        self.texts.assume(name, {path: change.after})
        self.texts.assume(f"{name}^", {change.old_path: change.before})
        return CommitInfo(name, [], 100, "", "", [change])

"""Works out which text each file had during a saved session. No hook was there to look.

Say the session read `cart.py`, and then replaced a string in it. The text before the edit is the
one that the transcript gives, or else the first candidate that has that string: what the session
last wrote there, or what git had around that time. The text after it follows by applying the edit.
The read counts for the first candidate that has the lines that it showed.

What a command wrote is not in the transcript. Where it named the file, the next text that is known
stands for its result: the one that a later edit started from, or that the session committed.
"""

import os
from collections import defaultdict
from dataclasses import dataclass

from lsp_recorder.agents.file_writes import FileWrite
from lsp_recorder.capture import layout
from lsp_recorder.capture.file_reader import UNKNOWN
from lsp_recorder.capture.watch import DIRTY
from lsp_recorder.importing.past_commits import PastCommits
from lsp_recorder.model.events import CallEnded
from lsp_recorder.model.places import is_outside
from lsp_recorder.model.ranges import each_line
from lsp_recorder.privacy.path_names import Namer
from lsp_recorder.record.ignored_texts import Text
from lsp_recorder.record.ingest.inbox_events import DiskChange, RawEvent, View
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.shell.output_lines import Output


@dataclass
class _Version:
    """One call's change to one file."""

    event: RawEvent
    before: str | None
    after: str | None  # UNKNOWN until a later text tells


class PastFiles:
    """Tell it the writes in order, then `finish`. After that it answers for any time."""

    def __init__(self, workspace: Workspace, commits: PastCommits, namer: Namer) -> None:
        self._workspace = workspace
        self._commits = commits
        self._namer = namer
        self._versions: dict[str, list[_Version]] = defaultdict(list)
        self._folders: list[tuple[str, RawEvent]] = []  # written since the session's last commit

    def edit(self, write: FileWrite, event: RawEvent) -> None:
        if not self._is_ours(write.path):
            return
        if write.before is not None:
            candidates: list[str | None] = [self._keep(write.before)]
            self._resolve(write.path, candidates[0], event.time)
        else:
            candidates = [None] if write.creates else self._candidates(write.path, event.time)

        before, after = self._outcome(write, candidates)
        if write.moved_to and self._is_ours(write.moved_to):
            self._versions[write.moved_to].append(_Version(event, None, after))
            after = None
        self._versions[write.path].append(_Version(event, before, after))

    def command_wrote(self, path: str, event: RawEvent, began: float) -> None:
        """The text before is that at `began`, since the command may itself commit the new one."""
        if self._is_ours(path) and os.path.isdir(path):
            self._folders.append((path, event))
        elif self._is_ours(path):
            written = [version.event.time for version in self._versions.get(path, [])[-1:]]
            before = self._candidates(path, max([began, *written]))[0]
            self._versions[path].append(_Version(event, before, UNKNOWN))

    def committed(self, began: float, ended: float) -> None:
        """The session ran `git commit` between these times."""
        for path, versions in self._versions.items():
            if versions[-1].after == UNKNOWN:
                name = self._namer.name(path)
                for change in self._commits.made_between(name, began, ended + 1):
                    self._resolve(path, change.after if change.path == name else None, began)

        while self._folders:
            self._add_copies(*self._folders.pop(), began, ended + 1)

    def _add_copies(self, folder: str, event: RawEvent, began: float, ended: float) -> None:
        """A command that copies into a folder made the new files that the session commits there."""
        name = self._namer.name(folder)
        for change in self._commits.made_under(name, began, ended) if name else ():
            path = f"{folder}{change.path.removeprefix(name)}"
            if not change.before and path not in self._versions:
                self._versions[path].append(_Version(event, None, change.after))

    def finish(self) -> None:
        """Give each event the changes that a hook would have found."""
        for path, versions in self._versions.items():
            for version in versions:
                if version.after != UNKNOWN:
                    view, name = self._view(version.event, path), self._namer.name(path)
                    time = version.event.time
                    view.changes.append(
                        DiskChange(name, version.before, version.after, time, DIRTY)
                    )

    def read(self, ended: CallEnded, event: RawEvent) -> None:
        """Settle which text a read tool showed. If none has those lines, it stays unknown."""
        path = ended.call.path
        if not path or not self._is_ours(path):
            return
        output, shown = Output(ended.output), None
        for blob in filter(None, self._candidates(path, event.time)):
            lines = self._workspace.texts.lines(blob) or []
            numbers = list(each_line(ended.lines or [], len(lines)))
            if numbers and output.has_all(lines[number - 1] for number in numbers):
                shown = blob
                break
        self._view(event, path).files[self._namer.name(path)] = shown

    def blob_at(self, path: str, event: RawEvent) -> str | None:
        """For a search or a command this is a guess, which its output is checked against."""
        settled = event.files().get(path, UNKNOWN)
        if settled != UNKNOWN:
            return settled
        return next(filter(None, self._candidates(path, event.time)), None)

    def copies(self) -> list[Text]:
        return [
            (path, blob)
            for path, versions in self._versions.items()
            for version in versions
            for blob in (version.before, version.after)
        ]

    def _candidates(self, path: str, time: float) -> list[str | None]:
        """The session's own texts lead, unless a commit of the file lies in between."""
        name = self._namer.name(path)
        versions = self._versions.get(path, [])
        last = next((v for v in reversed(versions) if v.event.time <= time), None)
        coming = next((v for v in versions if v.event.time > time), None)

        own = []
        if last:
            text = last.before if last.after == UNKNOWN else last.after
            own.append((text, last.event.time, time))
        if coming:
            own.append((coming.before, time, coming.event.time))

        fresh = [text for text, *span in own if not self._commits.made_between(name, *span)]
        in_git = self._commits.texts_around(name, time)
        return list(dict.fromkeys([*fresh, *in_git, *(text for text, *_ in own)])) or [None]

    def _outcome(
        self, write: FileWrite, candidates: list[str | None]
    ) -> tuple[str | None, str | None]:
        """The blobs before and after, going by the first candidate that the write fits."""
        if write.deletes:
            return candidates[0], None
        for blob in candidates:
            content = self._workspace.texts.content(blob) if blob else b""
            text = write.applied_to((content or b"").decode(errors="replace"))
            if text is not None:
                return blob, self._keep(text)

        # It may have changed lines that a person never committed. Then a later text has its result.
        for blob in filter(None, candidates):
            content = self._workspace.texts.content(blob) or b""
            if (text := write.undone_in(content.decode(errors="replace"))) is not None:
                return self._keep(text), blob
        return candidates[0], UNKNOWN

    def _resolve(self, path: str, blob: str | None, time: float) -> None:
        """A text is known again. After a commit of the file, it may be anyone's."""
        versions = self._versions.get(path)
        if not versions or versions[-1].after != UNKNOWN:
            return
        if not self._commits.made_between(self._namer.name(path), versions[-1].event.time, time):
            versions[-1].after = blob

    def _is_ours(self, path: str) -> bool:
        return not is_outside(self._namer.name(path))

    def _keep(self, text: str) -> str:
        return self._workspace.store.keep(text.encode(errors="replace"))

    def _view(self, event: RawEvent, path: str) -> View:
        root = path.removesuffix(f"/{self._namer.name(path)}")
        for view in event.views:
            if view.root == root:
                return view
        event.views.append(view_of(root))
        return event.views[-1]


def view_of(root: str) -> View:
    """A checkout of which nothing is known yet."""
    worktree = layout.find_worktree(root)
    name = worktree.name if worktree and worktree.root == root else os.path.basename(root)
    return View(root, name, None, {}, [], [], overflow=False, dirty=None)

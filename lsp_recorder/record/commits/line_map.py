"""Maps the lines that were seen to the lines of a commit.

    seen               committed             line 1 is `exact`, and now line 2
    1 import os        1 # Prices           line 2 is `edited`, and now line 3
    2 total(prices)    2 import os           line 3 is `gone`
    3 print(1)         3 total(prices, 1)

Every place names the text that it was seen in, so one diff of that text against the commit's tells.
A set of lines keeps only those that are unchanged.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from lsp_recorder.languages.code_change import changes_code
from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.model.places import Edit, Location, Mapping, Place, Span, is_outside
from lsp_recorder.model.ranges import Ranges, each_line, from_lines, joined
from lsp_recorder.model.steps import Check, Diagnostics, Seen, Step, Tool
from lsp_recorder.record.commits.line_marks import marks_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.text.diff import Diff


class _Mapped(NamedTuple):
    mapping: Mapping
    line: int | None
    lines: Ranges


class _LastEdit(NamedTuple):
    path: str
    began_from: str | None  # the blob before the first edit
    edit: Edit


def _last_edits(steps: list[Step], files: list[str]) -> list[_LastEdit]:
    """Of each of these files that has code, if we know the text that it left."""
    tools = [step for step in steps if isinstance(step, Tool) and not step.after_commit]
    if any(tool.might_write or tool.formats for tool in tools):
        return []
    chains: dict[str, list[Edit]] = {path: [] for path in files if is_testable(path)}
    for edit in (edit for tool in tools for edit in tool.edits):
        chains.get(edit.path, []).append(edit)

    return [
        _LastEdit(path, chain[0].before, chain[-1])
        for path, chain in chains.items()
        if chain and chain[-1].blob
    ]


class LineMap:
    def __init__(self, workspace: Workspace, commit: str, renames: dict[str, str]) -> None:
        self._workspace = workspace
        self._texts = workspace.texts
        self._commit = commit
        self._renames = renames

    def blob(self, path: str) -> str | None:
        """The commit's text of a file that may have been renamed since."""
        if is_outside(path):
            return None
        return self._texts.blob_at(self._commit, self._renames.get(path, path))

    def has_text(self, step: Diagnostics) -> bool:
        target = self.blob(step.path)
        diff = self._texts.diff(step.blob, target) if step.blob and target else None
        return diff is not None and not diff.hunks

    def map_steps(self, steps: list[Step], files: list[str]) -> None:
        """From the texts as they were seen. `files` are those that hold the session's work."""
        last_edits = cache(partial(_last_edits, steps, files))  # most commits never need them
        for step in steps:
            step.commit = self._commit
            for place in step.places():
                self._map_as_seen(place)
            if isinstance(step, Check) and step.head:
                # Uncommitted code beside the commit's can be what made a check fail.
                beside = filter(is_testable, step.files) if step.outcome == "failed" else ()
                compared = dict.fromkeys([*files, *beside])
                step.differs = [path for path in compared if not self._ran_on(step, path)]
            elif isinstance(step, Check) and not step.after_commit:
                step.differs = sorted({*step.differs, *self._changed_unseen(step, last_edits())})
            if isinstance(step, Seen):
                for spans in step.by_way().values():
                    spans[:] = self._in_commit_lines(spans)
        self._name_blobs(steps)

    def _changed_unseen(self, check: Check, last_edits: list[_LastEdit]) -> Iterator[str]:
        """For a run that no hook saw: the files that the commit has not as the agent left them.

        Any of them may have mended a failure. A pass stands if a rebase explains the difference.
        """
        for path, began_from, edit in last_edits:
            diff = self._texts.diff(edit.blob, self.blob(path))
            if diff is None or (edit.time or 0) > check.time or diff.is_only_formatting:
                continue
            is_rebased = began_from != self._texts.blob_at(f"{self._commit}^", path)
            is_of_code = changes_code(path, diff) is not False
            if check.outcome == "failed" or (is_of_code and not is_rebased):
                yield path

    def _ran_on(self, check: Check, path: str) -> bool:
        then = (
            check.files[path] if path in check.files else self._texts.blob_at(str(check.head), path)
        )
        now = self._texts.blob_at(self._commit, path)
        diff = self._texts.diff(then, now) if then != now else None
        minds_layout = check.outcome == "failed" and not check.outcome_of("test")
        return then == now or bool(diff and diff.is_only_formatting and not minds_layout)

    def remap(self, step: Step, old_commit: str) -> None:
        """From the lines of the commit that this one was made from. It needs no snapshot."""
        step.commit = self._commit
        for place in step.places():
            had_lines = place.mapping in ("exact", "edited")
            if had_lines:
                self._map_onward(place, old_commit)

            # The text as seen may still be here: a squash can bring a line back, or cut a chain.
            if place.blob and (not had_lines or place.mapping in ("unknown", "gone")):
                was = place.mapping
                self._map_as_seen(place)
                if place.mapping == "unknown":
                    place.mapping = was

    def _map_onward(self, place: Place, old_commit: str) -> None:
        was = place.mapping
        blob = self._texts.blob_at(old_commit, place.path_in_commit)
        self._map(
            place, blob, getattr(place, "commit_line", None), getattr(place, "commit_lines", [])
        )
        if place.mapping == "exact":
            place.mapping = was  # a line that was edited stays so

    def _map_as_seen(self, place: Place) -> None:
        self._map(place, place.blob, getattr(place, "line", None), getattr(place, "lines", []))

    def _map(self, place: Place, blob: str | None, line: int | None, lines: Ranges) -> None:
        """From a line, or lines, of the text `blob`."""
        target = self.blob(place.path_in_commit)
        path = self._renames.get(place.path_in_commit, place.path_in_commit)
        place.commit_path = path if path != place.path else None

        if target is None:
            was_there = not place.is_outside and self._texts.blob_at(f"{self._commit}^", path)
            mapped = _Mapped("gone" if was_there else "outside", None, [])
        else:
            mapped = self._between(blob, target, line, lines)

        place.mapping = mapped.mapping
        if isinstance(place, Location):
            place.commit_line = mapped.line
        elif isinstance(place, Span):
            place.commit_lines = mapped.lines
        if isinstance(place, Edit):
            place.marks = marks_of(place, self._texts.lines(target) or [])

    def _between(self, blob: str | None, target: str, line: int | None, lines: Ranges) -> _Mapped:
        if blob == target:
            return _Mapped("exact", line, lines)
        diff = self._texts.diff(blob, target) if blob else None
        if diff is None:
            return _Mapped("unknown", None, [])
        return _follow_lines(diff, lines) if line is None else _follow_line(diff, line)

    def _in_commit_lines(self, spans: list[Span]) -> list[Span]:
        files: dict[str, Ranges] = defaultdict(list)
        for span in spans:
            files[span.path_in_commit] += span.commit_lines
        return [
            Span(path=path, lines=joined(lines), commit_lines=joined(lines), mapping="exact")
            for path, lines in sorted(files.items())
            if lines
        ]

    def _name_blobs(self, steps: list[Step]) -> None:
        """Snapshots go by their bytes on disk. Git converts line endings before it names a text."""
        slots = [slot for step in steps for slot in _blob_slots(step)]
        names = self._names_in_git({(holder.path, getattr(holder, key)) for holder, key in slots})
        for holder, key in slots:
            if name := names.get((holder.path, getattr(holder, key))):
                setattr(holder, key, name)

    def _names_in_git(self, texts: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """By path and snapshot, for those that git may name otherwise."""
        contents = {}
        for path, blob in texts:
            content = self._workspace.store.snapshot(blob) if blob != self.blob(path) else None
            if content is not None and (b"\r\n" in content or len(self._commit) != len(blob)):
                contents[path, blob] = content
        if not contents:
            return {}

        converted = self._workspace.repo.converts_line_endings({path for path, _ in contents})
        return {
            (path, blob): self._name_in_git(path, content, path in converted)
            for (path, blob), content in contents.items()
        }

    def _name_in_git(self, path: str, content: bytes, is_converted: bool) -> str:
        target = self.blob(path)
        in_commit = self._texts.content(target) if target else None
        if is_converted and b"\0" not in content and b"\r\n" not in (in_commit or b""):
            content = content.replace(b"\r\n", b"\n")
        digest = hashlib.sha1 if len(self._commit) == 40 else hashlib.sha256
        return digest(b"blob %d\0%b" % (len(content), content)).hexdigest()


def _follow_line(diff: Diff, line: int) -> _Mapped:
    if now := diff.follow(line):
        return _Mapped("exact", now, [])
    now = diff.follow(line, through_edits=True)
    return _Mapped("edited" if now else "gone", now, [])


def _follow_lines(diff: Diff, lines: Ranges) -> _Mapped:
    old = list(each_line(lines, len(diff.old)))
    kept = diff.follow_all(old)
    if len(kept) == len(old):
        return _Mapped("exact", None, from_lines(kept))

    for line in old:
        kept += [index + 1 for index in diff.reformatted.get(line - 1, ())]
    return _Mapped("edited" if kept else "gone", None, from_lines(kept))


def _blob_slots(step: Step) -> Iterable[tuple[Place | Diagnostics, str]]:
    holders: list[Place | Diagnostics] = [
        *step.places(),
        *([step] if isinstance(step, Diagnostics) else []),
    ]
    for holder in holders:
        for key in ("blob", "before") if isinstance(holder, Edit) else ("blob",):
            if getattr(holder, key) and not is_outside(holder.path):
                yield holder, key

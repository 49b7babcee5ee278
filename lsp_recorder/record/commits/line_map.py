"""Maps the lines that were seen to the lines of a commit."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from lsp_recorder.model.places import Edit, Location, Mapping, Place, Span
from lsp_recorder.model.ranges import Ranges, each_line, from_lines, joined
from lsp_recorder.model.steps import Check, Diagnostics, Seen, Step
from lsp_recorder.record.workspace import Workspace


class LineMap:
    def __init__(self, workspace: Workspace, commit: str, renames: dict[str, str]) -> None:
        self._workspace = workspace
        self._texts = workspace.texts
        self._commit = commit
        self._renames = renames

    def blob(self, path: str) -> str | None:
        """The commit's text of a file that may have been renamed since."""
        if path.startswith("<"):
            return None
        return self._texts.blob_at(self._commit, self._renames.get(path, path))

    def has_text(self, step: Diagnostics) -> bool:
        target = self.blob(step.path)
        diff = self._texts.diff(step.blob, target) if step.blob and target else None
        return diff is not None and not diff.hunks

    def map_steps(self, steps: list[Step], files: list[str]) -> None:
        """From the texts as they were seen. `files` are those that hold the session's work."""
        for step in steps:
            step.commit = self._commit
            for place in step.places():
                self._map_as_seen(place)
            if isinstance(step, Check) and step.head:
                step.differs = [path for path in files if not self._ran_on(step, path)]
            if isinstance(step, Seen):
                step.read, step.search, step.lookup = map(
                    self._in_commit_lines, (step.read, step.search, step.lookup)
                )
        self._name_blobs(steps)

    def _ran_on(self, check: Check, path: str) -> bool:
        then = (
            check.files[path] if path in check.files else self._texts.blob_at(str(check.head), path)
        )
        now = self._texts.blob_at(self._commit, path)
        diff = self._texts.diff(then, now) if then != now else None
        return then == now or bool(diff and not diff.hunks)

    def remap(self, step: Step, old_commit: str) -> None:
        """From the lines of the commit that this one was made from. It needs no snapshot."""
        step.commit = self._commit
        for place in step.places():
            was = place.mapping
            old_blob = self._texts.blob_at(old_commit, place.path_in_commit)
            if was in ("exact", "edited"):
                line = getattr(place, "commit_line", None)
                self._map(place, old_blob, line, getattr(place, "commit_lines", []))
                place.mapping = was if place.mapping == "exact" else place.mapping
            # The text as seen may still be here: a squash can bring a line back, or cut a chain.
            if place.blob and (
                place.mapping in ("unknown", "gone") or was not in ("exact", "edited")
            ):
                was = place.mapping
                self._map_as_seen(place)
                place.mapping = was if place.mapping == "unknown" else place.mapping

    def _map_as_seen(self, place: Place) -> None:
        self._map(place, place.blob, getattr(place, "line", None), getattr(place, "lines", []))

    def _map(self, place: Place, blob: str | None, line: int | None, lines: Ranges) -> None:
        path = place.path_in_commit
        target = self.blob(path)
        path = self._renames.get(path, path)
        place.commit_path = path if path != place.path else None
        diff = self._texts.diff(blob, target) if blob and target and blob != target else None
        new_line, new_lines = line, lines
        mapping: Mapping = "exact"
        if target is None:
            was_there = not place.is_outside and self._texts.blob_at(f"{self._commit}^", path)
            mapping, new_line, new_lines = "gone" if was_there else "outside", None, []
        elif diff is None and blob != target:
            mapping, new_line, new_lines = "unknown", None, []
        elif diff and line is not None:
            index = diff.kept.get(line - 1)
            if index is None:
                index = diff.edited(line - 1) if 0 < line <= len(diff.old) else None
                mapping = "gone" if index is None else "edited"
            new_line = None if index is None else index + 1
        elif diff:
            indexes = [diff.kept.get(number - 1) for number in each_line(lines, len(diff.old))]
            new_lines = from_lines(index + 1 for index in indexes if index is not None)
            mapping = "exact" if None not in indexes else "edited" if new_lines else "gone"
        place.mapping = mapping
        if isinstance(place, Location):
            place.commit_line = new_line
        elif isinstance(place, Span):
            place.commit_lines = new_lines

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
        slots = [(holder, key) for step in steps for holder, key in _blob_slots(step)]
        texts = {(holder.path, getattr(holder, key)) for holder, key in slots}
        contents = {
            (path, blob): content
            for path, blob in texts
            if blob != self.blob(path)
            and (content := self._workspace.store.snapshot(blob)) is not None
            and (b"\r\n" in content or len(self._commit) != len(blob))
        }
        if not contents:
            return
        converted = self._workspace.repo.converts_line_endings({path for path, _ in contents})
        names = {}
        for (path, blob), content in contents.items():
            in_commit = (target := self.blob(path)) and self._texts.content(target)
            if path in converted and b"\0" not in content and b"\r\n" not in (in_commit or b""):
                content = content.replace(b"\r\n", b"\n")
            digest = hashlib.sha1 if len(self._commit) == 40 else hashlib.sha256
            names[path, blob] = digest(b"blob %d\0%b" % (len(content), content)).hexdigest()
        for holder, key in slots:
            setattr(
                holder, key, names.get((holder.path, getattr(holder, key)), getattr(holder, key))
            )


def _blob_slots(step: Step) -> Iterable[tuple[Place | Diagnostics, str]]:
    holders: list[Place | Diagnostics] = [
        *step.places(),
        *([step] if isinstance(step, Diagnostics) else []),
    ]
    for holder in holders:
        for key in ("blob", "before") if isinstance(holder, Edit) else ("blob",):
            if getattr(holder, key) and not holder.path.startswith("<"):
                yield holder, key

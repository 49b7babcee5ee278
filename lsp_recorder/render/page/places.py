"""Where on the page each link leads. The page shows the tip's files, so all lines are the tip's."""

from collections import defaultdict
from collections.abc import Iterable

from lsp_recorder.render.outline import Link
from lsp_recorder.review.subject import Subject


class Places:
    def __init__(self, subject: Subject | None) -> None:
        self._subject = subject
        self._anchors: dict[tuple[str, int | None], str] = {}

    def wanted_by(self, links: Iterable[Link]) -> dict[str, set[int]]:
        """The files to show, each with the lines that a link leads to."""
        wanted: dict[str, set[int]] = defaultdict(set)
        for link in links:
            if place := self._in_tip(link):
                path, line = place
                wanted[path].update([line] if line else [])
        return dict(wanted)

    def add(self, path: str, line: int | None, anchor: str) -> None:
        self._anchors[path, line] = anchor

    def anchor_of(self, link: Link) -> str | None:
        """Of its line, or else of its file."""
        place = self._in_tip(link)
        return place and (self._anchors.get(place) or self._anchors.get((place[0], None)))

    def _in_tip(self, link: Link) -> tuple[str, int | None] | None:
        subject = self._subject
        if subject is None or link.commit is None:
            return None
        path = link.path
        if path not in subject.after.all_files and path in subject.by_old_path:
            path = subject.by_old_path[path].path
        if path not in subject.after.all_files:
            return path, None
        if link.line is None or link.commit == subject.tip:
            return path, link.line

        texts = subject.workspace.texts
        diff = texts.diff(texts.blob_at(link.commit, link.path), subject.after.all_files[path])
        return path, diff.follow(link.line) if diff else None

"""The files on the page: the changed ones, and those that a link leads to.

A file's changes and linked lines are shown with some context. The stretches between them are
folded while the page has room, and else are marked as left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from lsp_recorder.git.history import FileChange
from lsp_recorder.render.finding_groups import file_rank
from lsp_recorder.render.outline import Tone
from lsp_recorder.render.page.highlight import Highlighter, Pieces, text_of
from lsp_recorder.render.page.margins import Remarks, Stories, Story
from lsp_recorder.review.subject import Subject
from lsp_recorder.text.diff import Diff

MAX_SHOWN = 12_000  # lines of one page that are changed, linked or their context
MAX_FOLDED = 12_000  # other lines
_MAX_OF_A_FILE = 3000
_LARGE = 300  # shown lines, from which a file starts folded
_CONTEXT = 3
_LONG_LINE, _LONGEST_LINE = 300, 20_000
_STORY_LINES = 10  # whose words choose the passages beside them


@dataclass
class Line:
    sign: Literal["+", "-", " "]
    index: int  # in the old text for a removed line, else in the new
    is_shown: bool = False
    sight: Literal["seen", "unseen", "written", ""] = ""
    pieces: Pieces = field(default_factory=list)
    rest: str = ""  # of a long line
    story: Story | None = None
    remarks: dict[str, Tone] = field(default_factory=dict)

    @property
    def number(self) -> int | None:
        return None if self.sign == "-" else self.index + 1

    @property
    def is_a_finding(self) -> bool:
        return any(tone != "plain" for tone in self.remarks.values())


@dataclass
class Stretch:
    state: Literal["shown", "folded", "left out"]
    lines: list[Line]

    @property
    def seen(self) -> int:
        return sum(line.sight in ("seen", "written") for line in self.lines)


@dataclass
class File:
    path: str
    anchor: str
    change: FileChange | None
    diff: Diff | None  # None if it is binary, too large or private
    is_unexplained: bool = False
    is_private: bool = False
    seen: int | None = None  # how many of its lines the agent saw or wrote
    stretches: list[Stretch] = field(default_factory=list)

    def lines(self) -> Iterator[Line]:
        """Those that are on the page."""
        for stretch in self.stretches:
            yield from stretch.lines if stretch.state != "left out" else ()

    @property
    def tone(self) -> Tone:
        tones = {tone for line in self.lines() for tone in line.remarks.values()}
        return "bad" if "bad" in tones else "warn" if "warn" in tones else "plain"

    @property
    def findings(self) -> int:
        """How many of its lines have one."""
        return sum(line.is_a_finding for line in self.lines())

    @property
    def starts_open(self) -> bool:
        shown = sum(len(each.lines) for each in self.stretches if each.state == "shown")
        change = self.change
        has_new_text = change is not None and change.after not in (None, change.before)
        return shown <= _LARGE and (has_new_text or self.tone != "plain")


def files_of(subject: Subject, wanted: dict[str, set[int]], remarks: Remarks) -> list[File]:
    """Those with a finding come first, then the changed ones, then the others."""
    changes = {change.path: change for change in subject.changes_and_submodules}
    sizes = {path: (each.added or 0) + (each.removed or 0) for path, each in changes.items()}
    changed = sorted(changes, key=lambda path: file_rank(path, sizes[path]))
    paths = dict.fromkeys([*(path for path, _ in remarks), *changed, *wanted])
    known = [path for path in paths if path in changes or path in subject.after.all_files]
    for path, line in remarks:
        wanted.setdefault(path, set()).add(line)

    layout = _Layout(subject, remarks)
    return [
        layout.file(path, f"f{number}", changes.get(path), wanted.get(path, set()))
        for number, path in enumerate(known, 1)
    ]


class _Layout:
    def __init__(self, subject: Subject, remarks: Remarks) -> None:
        self._subject, self._remarks = subject, remarks
        self._stories, self._highlighter = Stories(subject), Highlighter()
        self._room = {"shown": MAX_SHOWN, "folded": MAX_FOLDED}

    def file(self, path: str, anchor: str, change: FileChange | None, wanted: set[int]) -> File:
        subject = self._subject
        file = File(path, anchor, change, self._diff_of(path, change))
        file.is_unexplained = path in subject.record.unexplained
        file.is_private = path in subject.private
        if file.diff is None:
            return file

        lines = list(_lines_of(file.diff))
        self._choose(lines, wanted)
        if subject.record.has_agent():
            self._add_sight(file, lines, len(file.diff.new))
        for is_shown, group in groupby(lines, key=lambda line: line.is_shown):
            file.stretches.append(self._stretch(list(group), is_shown))
        self._add_text(file, file.diff)
        self._add_margins(file)
        return file

    def _diff_of(self, path: str, change: FileChange | None) -> Diff | None:
        if change:
            return None if change.is_submodule else self._subject.diff_of(change)
        blob = self._subject.after.all_files[path]
        return self._subject.workspace.texts.diff(blob, blob)

    def _choose(self, lines: list[Line], wanted: set[int]) -> None:
        """Linked lines get their room before changed ones."""
        linked = [index for index, line in enumerate(lines) if line.number in wanted]
        changed = [index for index, line in enumerate(lines) if line.sign != " "]
        room = min(self._room["shown"], _MAX_OF_A_FILE)
        chosen: set[int] = set()
        for index in [*linked, *changed] or [0]:
            if len(chosen) < room:
                chosen.update(
                    range(max(index - _CONTEXT, 0), min(index + _CONTEXT + 1, len(lines)))
                )

        for index in chosen:
            lines[index].is_shown = True
        self._room["shown"] -= len(chosen)

    def _stretch(self, lines: list[Line], is_shown: bool) -> Stretch:
        if is_shown or len(lines) <= _CONTEXT:
            return Stretch("shown", lines)
        if len(lines) > min(self._room["folded"], _MAX_OF_A_FILE):
            return Stretch("left out", lines)
        self._room["folded"] -= len(lines)
        return Stretch("folded", lines)

    def _add_sight(self, file: File, lines: list[Line], length: int) -> None:
        sight = self._subject.sight
        seen = sight.lines(file.path, length)
        for line in lines:
            if line.sign == "+" and sight.typed(file.path, line.index + 1):
                line.sight = "written"
            elif line.number:
                line.sight = "seen" if line.number in seen else "unseen"
        file.seen = Stretch("shown", lines).seen

    def _add_text(self, file: File, diff: Diff) -> None:
        for text, is_old in ((diff.old, True), (diff.new, False)):
            own = [line for line in file.lines() if (line.sign == "-") == is_old]
            if not own:
                continue
            coloured = self._highlighter.lines(file.path, list(text[: own[-1].index + 1]))
            for line in own:
                line.pieces, line.rest = _shortened(coloured[line.index])

    def _add_margins(self, file: File) -> None:
        """A story stands at the first of the lines that one edit wrote in a row."""
        previous = None
        for line in file.lines():
            line.remarks = self._remarks.get((file.path, line.number or 0), {})
            edit = self._stories.writer(file.path, line.index + 1) if line.sign == "+" else None
            if edit and edit is not previous:
                code = file.diff.new[line.index : line.index + _STORY_LINES] if file.diff else []
                words = b" ".join(code).decode(errors="replace")
                line.story = self._stories.of(edit, file.path, line.index + 1, words)
            previous = edit


def _lines_of(diff: Diff) -> Iterator[Line]:
    done = 0
    for hunk in diff.hunks:
        yield from (Line(" ", index) for index in range(done, hunk.new.start))
        yield from (Line("-", index) for index in hunk.old)
        yield from (Line("+", index) for index in hunk.new)
        done = hunk.new.stop
    yield from (Line(" ", index) for index in range(done, len(diff.new)))


def _shortened(pieces: Pieces) -> tuple[Pieces, str]:
    """A long line's beginning, and the rest, which is folded."""
    text = text_of(pieces)
    if len(text) <= _LONG_LINE:
        return pieces, ""
    cut = text.rfind(" ", _LONG_LINE // 2, _LONG_LINE) + 1 or _LONG_LINE
    rest = text[cut:_LONGEST_LINE]
    if len(text) > _LONGEST_LINE:
        rest += f" … {len(text) - _LONGEST_LINE:,} more characters are left out"
    return [("", text[:cut])], rest

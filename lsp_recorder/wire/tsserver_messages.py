"""The shapes of tsserver's messages. It counts lines and offsets from 1."""

from typing import Annotated, Any

from pydantic import Field

from lsp_recorder.wire.malformed import Shape
from lsp_recorder.wire.positions import Position

Number = Annotated[int, Field(lt=1 << 31)]


class Request(Shape):
    command: str
    seq: int = -1
    arguments: Any = None


class Reply(Shape):
    """A response or an event."""

    command: str | None = None
    event: str | None = None
    request_seq: int | None = Field(default=None, alias="request_seq")
    success: bool = False
    message: str | None = None
    body: Any = None


class Place(Shape):
    line: Number
    offset: Number

    @property
    def position(self) -> Position:
        return max(self.line - 1, 0), max(self.offset - 1, 0)


class File(Shape):
    file: str
    file_content: str | None = None


class Files(Shape):
    files: list[str | File]


class Search(Shape):
    search_value: str | None = None


class Change(Place):
    file: str
    end_line: Number
    end_offset: Number
    insert_string: str = ""

    @property
    def end(self) -> Position:
        return max(self.end_line - 1, 0), max(self.end_offset - 1, 0)


class TextChange(Shape):
    start: Place
    end: Place
    new_text: str


class ChangedFile(Shape):
    file_name: str
    text_changes: list[TextChange]


class Update(Shape):
    open_files: list[File] | None = None
    changed_files: list[ChangedFile] | None = None
    closed_files: list[str] | None = None


class QuickInfo(Shape):
    display_string: str


class Span(Shape):
    start: Place


class Item(Shape):
    """A definition, a reference or a member of a call hierarchy."""

    file: str
    name: str | None = None
    start: Place | None = None
    selection_span: Span | None = None


class OutlineItem(Shape):
    text: str
    spans: Annotated[list[Span], Field(min_length=1)]
    name_span: Span | None = None
    child_items: Any = None


class HierarchyCall(Shape):
    caller: Item | None = Field(default=None, alias="from")
    to: Item | None = None
    from_spans: list[Span]


class Problem(Shape):
    start: Place | int
    start_location: Place | None = None
    category: str
    code: int | str | None = None
    text: str | None = None
    message: str | None = None


class Problems(Shape):
    file: str = ""
    diagnostics: list[Problem]

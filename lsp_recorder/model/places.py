"""Places in a text: one position, or a set of lines."""

from typing import Annotated, Literal

from pydantic import Field

from lsp_recorder.model.base import Model
from lsp_recorder.model.fates import FilePath, FreeText, JournalOnly, Safe
from lsp_recorder.model.ranges import Ranges

Mapping = Literal["exact", "edited", "gone", "outside", "unknown"]
BlobId = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]


class Place(Model):
    path: FilePath[str] = Field(
        description="From the repository's root, or a name such as <typeshed>/x.pyi"
    )
    blob: Safe[BlobId | None] = Field(
        default=None, description="The text that was seen, if it is known"
    )
    mapping: Mapping = Field(default="unknown", description="How the place relates to the commit")
    commit_path: FilePath[str | None] = Field(
        default=None, description="The file's name in the commit, if another"
    )

    @property
    def is_outside(self) -> bool:
        return is_outside(self.path)

    @property
    def path_in_commit(self) -> str:
        return self.commit_path or self.path


class Location(Place):
    line: int = Field(description="As seen at the time: from 1, in git's lines")
    column: int | None = Field(default=None, description="From 1, in code points")
    commit_line: int | None = Field(default=None, description="Where that line is in the commit")
    text: Literal["server", "disk", "unknown"] = Field(
        default="disk", description="Where the text came from: the server's open copy, or the file"
    )
    stale: bool = Field(default=False, description="The file no longer had this text")
    name: FreeText[str | None] = Field(
        default=None, description="The symbol there, or the caller of a call"
    )
    shown: bool | None = Field(
        default=True, description="Whether the agent was shown it; null if unknown"
    )


class Diagnostic(Location):
    severity: Literal["error", "warning", "information", "hint"]
    message: FreeText[str | None] = None
    code: str | None = None
    key: Safe[str] = Field(description="The same for one diagnostic throughout its life")
    origin: Literal["start", "edit", "unknown"] = "unknown"
    fate: Literal["fixed", "open", "unknown"] = "unknown"


class Span(Place):
    lines: Ranges = Field(default=[], description="Inclusive ranges, as seen at the time")
    commit_lines: Ranges = Field(
        default=[], description="Those of them that the commit has unchanged"
    )


class Edit(Span):
    """A change to one file. `blob` is the text after it, and `lines` are the lines it wrote."""

    change: Literal["added", "modified", "deleted", "renamed"] = "modified"
    before: Safe[BlobId | None] = None
    old_path: FilePath[str | None] = None
    added: int | None = None
    removed: int | None = None
    is_code: bool | None = Field(
        default=None,
        description="False if only comments changed, and true for a script with no suffix. "
        "Null leaves it to the file's name.",
    )
    how: Literal["named", "observed", "restored", "wire"] = Field(
        default="named",
        description="The call named the file; it changed while the call ran; "
        "it got back someone else's text; or only the proxy saw it",
    )
    marks: Safe[str | None] = Field(
        default=None,
        description="Four characters of a hash for each of `commit_lines`. By them, a clone that "
        "lacks the commit finds the lines in its squash.",
    )
    mentioned: JournalOnly[bool] = Field(default=False, description="The command had its name")
    doubtful: JournalOnly[bool] = Field(default=False, description="It may be someone else's")
    lacks_sign: JournalOnly[bool] = Field(
        default=False, description="It came while a script ran, and the call did not point to it"
    )
    time: JournalOnly[float | None] = None
    worktree: JournalOnly[str | None] = None

    @property
    def is_own(self) -> bool:
        return self.how != "restored" and not self.doubtful


def is_safe_path(path: str) -> bool:
    """Whether a path from a note stays inside the repository."""
    parts = path.split("/")
    return "\0" not in path and all(part.lower() not in ("", ".", "..", ".git") for part in parts)


def is_outside(path: str) -> bool:
    """Whether this is a portable name, such as <typeshed>/x.pyi, and no path of the repository."""
    return path.startswith("<")

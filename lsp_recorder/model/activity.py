"""The words and parts of an activity entry."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from lsp_recorder.model.base import Model
from lsp_recorder.model.fates import FilePath, JournalOnly, Safe
from lsp_recorder.model.places import is_safe_path

Area = Literal["ui", "backend", "database", "infra", "config", "test", "docs"]
Deed = Literal["create", "update", "fix", "refactor", "delete", "style"]
# Of an episode that was offered: the agent changed its files, worked near them, or neither.
Use = Literal["files", "area", "unused"]


def _inside(path: str) -> str:
    if not is_safe_path(path):
        raise ValueError("it leads outside the repository")
    return path


RepoPath = Annotated[str, AfterValidator(_inside)]
Count = Annotated[int, Field(ge=0, lt=10**9)]


class Failed(Model):
    tool: str = Field(description="The kind of tool, such as edit or shell")
    file: FilePath[RepoPath | None] = Field(
        default=None, description="Only if the call itself named it"
    )
    code: str


class FileWork(Model):
    """What rates are worked out from."""

    file: FilePath[RepoPath]
    calls: Count = Field(default=0, description="Reads, edits and lookups that named it")
    failed: Count = 0
    unknown: Count = Field(default=0, description="Those of them with no reported outcome")
    edits: Count = Field(default=0, description="By any tool")
    new_errors: Count = Field(default=0, description="That appeared in it after an edit")


class OfferedEpisode(Model):
    id: Safe[str]
    files: JournalOnly[list[str]] = []

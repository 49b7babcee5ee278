"""What every step has. `fates.py` explains the types of the fields."""

from collections.abc import Iterator

from pydantic import Field

from lsp_recorder.model.base import Model
from lsp_recorder.model.fates import Safe
from lsp_recorder.model.places import Place


class BaseStep(Model):
    id: Safe[str]
    session: Safe[str]
    time: float = Field(ge=0, lt=1e11, description="When it began, in seconds since 1970")
    commit: Safe[str | None] = Field(
        default=None, description="The commit that its lines are mapped for"
    )
    after_commit: bool = False

    def places(self) -> Iterator[Place]:
        return iter(())

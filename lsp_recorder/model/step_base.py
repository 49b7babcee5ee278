"""What every step has."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from pydantic import Field

from lsp_recorder.model.base import Model
from lsp_recorder.model.places import Place


class BaseStep(Model):
    free_text: ClassVar[tuple[str, ...]] = ()

    id: str
    session: str
    time: float = Field(ge=0, lt=1e11, description="When it began, in seconds since 1970")
    commit: str | None = Field(default=None, description="The commit that its lines are mapped for")
    after_commit: bool = False

    def places(self) -> Iterator[Place]:
        return iter(())

    def rewrite(self, change: Callable[[str], str | None]) -> None:
        """Put each piece of free text through `change`. None removes it."""
        for name in self.free_text:
            value = getattr(self, name)
            if isinstance(value, list):
                setattr(self, name, [new for new in map(change, value) if new])
            elif isinstance(value, dict):
                setattr(self, name, {key: text and change(text) for key, text in value.items()})
            elif value:
                setattr(self, name, change(value))

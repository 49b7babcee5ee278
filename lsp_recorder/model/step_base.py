"""What every step has. `fates.py` explains the types of the fields."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from pydantic import Field

from lsp_recorder.model.base import Model
from lsp_recorder.model.fates import Safe
from lsp_recorder.model.places import Location, Place, Span

Privacy = Literal["minimal", "standard", "transcript"]  # each level shares more
Way = Literal["read", "search", "lookup", "diagnostic"]  # in which the agent is shown a line


class BaseStep(Model):
    longest_text: ClassVar[int | None] = None  # of its field `text`, which is cut to this
    shared_from: ClassVar[Privacy] = "minimal"  # below this level, notes leave it out
    closes_a_turn: ClassVar[bool] = False  # after a commit, it still goes into that commit's note
    is_of_a_turn: ClassVar[bool] = True  # False if it is about the commit or the recording
    is_only_words: ClassVar[bool] = False  # nothing is left of it without them

    id: Safe[str]
    session: Safe[str]
    time: float = Field(ge=0, lt=1e11, description="When it began, in seconds since 1970")
    commit: Safe[str | None] = Field(
        default=None, description="The commit that its lines are mapped for"
    )
    after_commit: bool = False

    def places(self) -> Iterator[Place]:
        return iter(())

    def shown(self) -> Iterator[tuple[Way, Span | Location]]:
        """The lines whose text the agent got by this step."""
        return iter(())

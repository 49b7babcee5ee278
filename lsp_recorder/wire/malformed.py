"""A message is checked before it is used, so that any other exception is a bug of ours."""

from typing import Any, TypeVar

from pydantic import ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from lsp_recorder.model.base import Model

Checked = TypeVar("Checked", bound="Shape")


class MalformedError(Exception):
    """The message does not have the shape that its protocol gives it."""


class Shape(Model):
    """The part of a message that we read."""

    model_config = ConfigDict(strict=True, alias_generator=to_camel)


def checked(shape: type[Checked], value: Any) -> Checked:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise MalformedError from error

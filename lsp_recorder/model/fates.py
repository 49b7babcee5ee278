"""What becomes of a stored field on its way to a note. The field's type says it.

    class Run(Model):
        id: Safe[str]                    # stays as it is
        tool: str                        # a label: secrets are taken out of it
        file: FilePath[str]              # only an unmistakable token is taken out
        command: FreeText[str | None]    # redacted, and dropped where no words are shared
        cwd: JournalOnly[str | None]     # never reaches a note

So a new field of text is redacted unless someone decides otherwise.
"""

from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from lsp_recorder.model.base import Model


class Fate(Enum):
    SAFE = auto()
    LABEL = auto()
    PATH = auto()
    FREE_TEXT = auto()
    JOURNAL_ONLY = auto()


_Value = TypeVar("_Value")
Safe = Annotated[_Value, Fate.SAFE]
FilePath = Annotated[_Value, Fate.PATH]
FreeText = Annotated[_Value, Fate.FREE_TEXT]
JournalOnly = Annotated[_Value, Fate.JOURNAL_ONLY]

Change = Callable[[str], str | None]  # None removes the text


@cache
def fields_by_fate(model: type[Model]) -> dict[Fate, list[str]]:
    """A field with no text in it is safe, unless it is for journals only."""
    fields: dict[Fate, list[str]] = {fate: [] for fate in Fate}
    for name, field in model.model_fields.items():
        usual = Fate.LABEL if str in _types_in(field.annotation) else Fate.SAFE
        declared = [mark for mark in field.metadata if isinstance(mark, Fate)]
        fields[declared[-1] if declared else usual].append(name)
    return fields


@cache
def nested_models(model: type[Model]) -> dict[str, type[Model]]:
    """The fields that hold a model or a list of them."""
    nested = {}
    for name, field in model.model_fields.items():
        for kind in _types_in(field.annotation):
            if isinstance(kind, type) and issubclass(kind, Model):
                nested[name] = kind
    return nested


def _types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _types_in(argument)


def parts_of(whole: Model) -> list[Model]:
    """A model, and all the models inside it."""
    parts = [whole]
    for part in parts:
        for name in nested_models(type(part)):
            value = getattr(part, name)
            if type(value) is list:
                parts += value
            elif value is not None:
                parts.append(value)
    return parts


def rewrite(part: Model, changes: Mapping[Fate, Change]) -> None:
    """Put each of a model's own texts through the change for its fate."""
    values, fields = vars(part), fields_by_fate(type(part))
    for fate, change in changes.items():
        for name in fields[fate]:
            if values[name]:
                values[name] = _changed(values[name], change)


def _changed(value: Any, change: Change) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: entry and _changed(entry, change) for key, entry in value.items()}
    changed = map(change, value)
    return [text for text in changed if text is not None]


def free_texts(whole: Model) -> list[str]:
    """All the free text in a model and in those inside it, each text once."""
    texts: list[str | None] = []
    for part in parts_of(whole):
        for name in fields_by_fate(type(part))[Fate.FREE_TEXT]:
            value = getattr(part, name)
            if isinstance(value, dict):
                texts += value.values()
            else:
                texts += value if isinstance(value, list) else [value]
    return list(dict.fromkeys(filter(None, texts)))


def drop_free_text(part: Model) -> None:
    rewrite(part, {Fate.FREE_TEXT: lambda _: None})


def drop_journal_fields(part: Model) -> None:
    model = type(part)
    for name in fields_by_fate(model)[Fate.JOURNAL_ONLY]:
        vars(part)[name] = model.model_fields[name].get_default()

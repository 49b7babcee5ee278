"""Prints the JSON Schema of a note's line. `make schema` saves it in the docs."""

import json
from typing import get_args

from pydantic.json_schema import models_json_schema

from lsp_recorder.model import formats
from lsp_recorder.model.base import Json
from lsp_recorder.model.notes import TOMBSTONE, Envelope, Fingerprint, Linked, Summary, Unexplained
from lsp_recorder.model.steps import Change, Mark, Step


def note_schema() -> Json:
    steps = [kind for kind in get_args(Step) if kind not in (Change, Mark)]
    lines = [Linked, *steps, Summary, Unexplained, Fingerprint]
    references, schema = models_json_schema([(model, "validation") for model in (Envelope, *lines)])
    for definition in schema["$defs"].values():
        for field in definition["properties"].values():
            field.pop("title", None)
    tombstone = {"properties": {"kind": {"const": TOMBSTONE}}}
    content = {"anyOf": [references[model, "validation"] for model in lines]}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "One line of an lsp-recorder note",
        "type": "object",
        "required": ["v", "id", "kind"],
        "properties": {"v": {"const": formats.NOTE_LINE.version}},
        "anyOf": [tombstone, {"allOf": [references[Envelope, "validation"], content]}],
        **schema,
    }


if __name__ == "__main__":
    print(json.dumps(note_schema(), indent=1))

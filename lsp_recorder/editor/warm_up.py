"""Loads what the first hover would otherwise wait for."""

from typing import get_args

from lsp_recorder.model.notes import Linked
from lsp_recorder.model.steps import Step
from lsp_recorder.render.prose import as_prose


def warm_up() -> None:
    for kind in (Linked, *get_args(Step)):
        kind.model_rebuild()
    as_prose("Words")

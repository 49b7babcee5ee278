"""Importing this loads the whole package, and builds the models that it puts off building."""

import gc
import pkgutil
from importlib import import_module

import lsp_recorder
from lsp_recorder.model.base import Model


def _build(model):
    model.model_rebuild()
    for subclass in model.__subclasses__():
        _build(subclass)


for module in pkgutil.walk_packages(lsp_recorder.__path__, "lsp_recorder."):
    import_module(module.name)
_build(Model)
gc.freeze()

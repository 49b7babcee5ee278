"""Makes any Python that starts in a task import the task's code, and not another checkout's.

An editable install names the checkout where it was made: by a folder on the path, or by a finder
of its own. Both are turned to the same place in the task's checkout. This runs in the user's
interpreter, so it imports nothing of ours.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

# The task's checkout, then the others.
OWN, *OTHERS = os.environ.get("LSP_RECORDER_CHECKOUTS", "").split("\n")


def in_task(path: str) -> str:
    """The task's form of a path. Installed libraries stay, though `.venv` is in a checkout."""
    real = os.path.realpath(path) + "/"
    holders = [root for root in (OWN, *OTHERS) if real.startswith(root + "/")]
    root = max(holders, key=len, default=OWN)
    is_library = "/site-packages/" in real or "/lib/python3" in real[len(root) :]
    if root == OWN or is_library:
        return path
    return OWN + real[len(root) : -1]


class TaskFinder:
    """Asks the other finders, and turns their answer."""

    def __init__(self) -> None:
        self._asking: set[str] = set()  # another finder may ask all the others too

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._asking:
            return None
        self._asking.add(name)
        try:
            answers = (find(name, path, target) for find in self._other_finders())
            spec = next(filter(None, answers), None)
        finally:
            self._asking.discard(name)
        return spec and self._turned(spec)

    def _other_finders(self) -> list[Any]:
        others = [finder for finder in sys.meta_path if finder is not self]
        return [finder.find_spec for finder in others if hasattr(finder, "find_spec")]

    def _turned(self, spec: ModuleSpec) -> ModuleSpec | None:
        if not spec.has_location or not spec.origin:
            folders = list(spec.submodule_search_locations or ())  # of a namespace package
            if folders != [*map(in_task, folders)]:
                spec.submodule_search_locations = [*map(in_task, folders)]
            return spec

        own = in_task(spec.origin)
        if own == spec.origin:
            return spec
        if not os.path.exists(own):
            problem = f"No module named {spec.name!r} in the task's checkout"
            raise ModuleNotFoundError(problem, name=spec.name)
        return importlib.util.spec_from_file_location(spec.name, own)


def run_the_hidden_one() -> None:
    """Python loads only the first `sitecustomize`, and the user may have one."""
    later = [folder for folder in sys.path if not folder.endswith("/lsp_recorder/tasks/startup")]
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if OWN:
    sys.path[:] = [*map(in_task, sys.path)]
    sys.meta_path.insert(0, TaskFinder())
run_the_hidden_one()

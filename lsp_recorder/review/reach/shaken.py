"""The names whose types a change may have altered."""

import re
from collections import defaultdict
from pathlib import PurePath

from lsp_recorder.languages.parts import Part, words_in
from lsp_recorder.languages.shapes import Definition


class Shaken:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self.local_names: dict[str, set[str]] = defaultdict(set)  # by the file that they stay in
        self.modules: set[str] = set()  # of which anything may have changed, by their last word

    def names_in(self, path: str) -> set[str]:
        return self.names | self.local_names[path]

    def add_module(self, path: str) -> None:
        file = PurePath(path)
        is_its_folder = is_a_front(path) or file.suffix == ".go"
        self.modules.add(re.split(r"[^\w$]+", file.parent.name if is_its_folder else file.stem)[-1])

    def is_inside_a_module(self, path: str) -> bool:
        """`from . import x` does not spell the name of its package."""
        return not self.modules.isdisjoint(PurePath(path).parts[:-1])

    def add_part(self, path: str, part: Part, with_its_class: bool = False) -> None:
        definition = part.definition
        if definition is None:
            self._add_statement(path, part)
            return

        names = set(part.other_names)
        if not _is_called_unnamed(definition):
            names.add(definition.name.lstrip("#"))
        if definition.owner and (with_its_class or _shapes_its_class(definition)):
            names |= words_in(definition.owner)

        is_local = not definition.is_exported and not definition.owner
        (self.local_names[path] if is_local else self.names).update(names)
        if definition.is_default or (_is_called_unnamed(definition) and not definition.owner):
            self.add_module(path)

    def _add_statement(self, path: str, part: Part) -> None:
        """Such as `const { a, b } = …` or `export default …`, which we do not take apart."""
        if not part.only_runs and part.surface:
            self.add_module(path)
            self.names |= part.assigned_names()


def is_a_front(path: str) -> bool:
    """Whether the file stands for its folder, and passes on what it imports."""
    return PurePath(path).stem in ("index", "__init__")


def _is_called_unnamed(definition: Definition) -> bool:
    return definition.kind == "constructor" or bool(re.fullmatch(r"__\w+__", definition.name))


def _shapes_its_class(definition: Definition) -> bool:
    """Whether code can depend on this member without spelling its name."""
    is_data = definition.kind == "field" or definition.is_variant
    return is_data or definition.is_required or _is_called_unnamed(definition)

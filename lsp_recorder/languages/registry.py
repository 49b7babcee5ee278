"""Chooses a file's language by its name."""

import os

from lsp_recorder.languages.go import Go
from lsp_recorder.languages.language import Language
from lsp_recorder.languages.python import Python
from lsp_recorder.languages.rust import Rust
from lsp_recorder.languages.typescript import TypeScript


class _C(Language):
    suffixes = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx")
    fatal_codes = r"expected\w*|undeclared_var_use\w*|typecheck_call_too_\w+"


LANGUAGES = (Python(), TypeScript(), Go(), Rust(), _C())
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_UNKNOWN = Language()


def language_of(path: str) -> Language:
    return _BY_SUFFIX.get(os.path.splitext(path)[1], _UNKNOWN)


def family_of(path: str) -> str:
    """The same for files in which an edit can cause errors in one another."""
    return next(iter(language_of(path).suffixes), os.path.splitext(path)[1])

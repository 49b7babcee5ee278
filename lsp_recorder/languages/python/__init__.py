"""Python."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_recorder.languages.language import Files, Language

if TYPE_CHECKING:
    from lsp_recorder.languages.module import Module
    from lsp_recorder.model.dialect import Server
    from lsp_recorder.servers.launch import Launch


class Python(Language):
    suffixes = (".py", ".pyi")
    has_syntax = has_reach = True
    comment_mark = b"#"
    ignore_comment = r"\b(?:type|pyright|ty|pyrefly): ?ignore\b"
    unresolved_import = (
        r"(?:^Import|Cannot resolve imported module|Cannot find module|Could not find import of)"
        r""" ["'`]([^"'`]+)["'`]"""
    )
    fatal_codes = (  # pyright gives errors of syntax no code
        r"|report(?:Undefined|Unbound)Variable|invalid-syntax|unresolved-(?:reference|import)"
        r"|parse-error|unknown-name|missing-module-(?:attribute|member)|E999"
    )
    test_files = r"(?:^|/)(?:tests?/|testing/|test_[^/]*$|conftest\.py$)|_test\.py$"
    common_methods = " ".join(
        [*dir(dict), *dir(list), *dir(set), *dir(str), "read write close flush open run send"]
    )

    def is_called_unnamed(self, method: str) -> bool:
        return method != "__init__" and bool(re.fullmatch(r"__\w+__", method))

    def is_silenced(self, line: bytes) -> bool:
        return bool(re.search(rb"# *(?:type|pyright): ?ignore\b", line))

    def parse(self, path: str, content: bytes) -> "Module":
        from lsp_recorder.languages.python.syntax import PythonModule

        return PythonModule(content)

    def prepare(self, launch: "Launch") -> None:
        from lsp_recorder.languages.python.toolchain import prepare

        prepare(launch)

    def environment(self, launch: "Launch") -> list[Path]:
        from lsp_recorder.languages.python.toolchain import environment

        return environment(launch)

    def checked_lines(self, files: Files) -> Callable[[str, int], bool]:
        from lsp_recorder.languages.python.project import checked_lines

        return checked_lines(files)

    def is_checked_by(self, server: "Server", files: Files) -> bool:
        from lsp_recorder.languages.python.project import checkers_of

        return super().is_checked_by(server, files) or server.name in checkers_of(files)

    def cannot_run(self, code: str | None, message: str) -> bool:
        return super().cannot_run(code, message) or "unknown import symbol" in message

    def files_for_import(self, name: str, importer: str) -> list[str]:
        module = name.lstrip(".")
        dots = len(name) - len(module)
        roots = [importer + "/.." * dots] if dots else [".", "src"]
        return [posixpath.normpath(f"{root}/{module.replace('.', '/')}.py") for root in roots]

    def is_own_import(self, name: str, importer: str, files: Files) -> bool:
        from lsp_recorder.languages.python.project import is_own_import

        return is_own_import(name, importer, files)

"""TypeScript and JavaScript."""

import posixpath
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_recorder.languages.language import Files, Language

if TYPE_CHECKING:
    from lsp_recorder.languages.module import Module
    from lsp_recorder.model.dialect import Server
    from lsp_recorder.servers.launch import Launch

# Errors that ask for a package of types, and those that an untyped import leaves in its wake
_OF_MISSING_PACKAGES = {
    *("2580", "2581", "2582", "2583", "2584", "2591", "2592", "2593", "2688", "2867", "2868"),
    *("2503", "2875", "2874", "7016", "7026", "7006", "7031", "7053", "7019", "18046", "2578"),
    *("2347", "4112", "17004", "2664", "2882"),
}
_OF_THE_RUNTIME = (
    r"Cannot find name '(?:[A-Z]\w*|console|fetch|global|crypto|performance|structuredClone|vi|jest"
    r"|expect|(?:set|clear)(?:Timeout|Interval|Immediate)|__dirname|__filename|\w+(?:Each|All))'"
    r"|on type '(?:ImportMeta|ErrorConstructor|\{\}|unknown|never)'"
    r"|'(?:unknown|\{\})' is not assign"
)


class TypeScript(Language):
    suffixes = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
    has_syntax = has_reach = True
    ignore_comment = r"@ts-(?:ignore|expect-error|nocheck)\b"
    unresolved_import = r"""Cannot find module ["']([^"']+)["']"""
    fatal_codes = r"1[01]\d\d|2304|2305|2552|2613|2614|2724"
    test_files = r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/|[._-](?:test|spec)(?:-d)?\.\w+$"
    common_methods = (
        "get set has add delete clear push pop shift map filter find some every reduce forEach "
        "join split slice sort keys values entries then catch finally on off emit once send end "
        "read write close open start stop call apply bind replace match test toString json text"
    )

    def parse(self, path: str, content: bytes) -> "Module":
        from lsp_recorder.languages.typescript.syntax import TypeScriptModule

        return TypeScriptModule(content, jsx=not path.endswith("ts"))

    def prepare(self, launch: "Launch") -> None:
        from lsp_recorder.languages.typescript.toolchain import prepare

        prepare(launch)

    def environment(self, launch: "Launch") -> list[Path]:
        from lsp_recorder.languages.typescript.toolchain import environment

        return environment(launch)

    def is_typed(self, path: str) -> bool:
        return path.endswith(("ts", "tsx"))

    def imports_file(self, importer: str, source: str, path: str) -> bool:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), source))
        stem = posixpath.splitext(path)[0]
        names = (path, stem, stem.removesuffix("/index"), "." if stem == "index" else stem)
        return source.startswith(".") and target in names

    def checked_lines(self, files: Files) -> Callable[[str, int], bool]:
        from lsp_recorder.languages.typescript.project import Checked

        covers = cache(Checked(files).covers)
        return lambda path, line: covers(path)

    def is_own_import(self, name: str, importer: str, files: Files) -> bool:
        from lsp_recorder.languages.typescript.project import is_own_import

        return is_own_import(name, importer, files)

    def is_checked_by(self, server: "Server", files: Files) -> bool:
        """A jsconfig.json is for editors."""
        return any(re.search(r"(?:^|/)tsconfig[\w.-]*\.json$", path) for path in files.all_files)

    def lacks_packages(self, files: Files, home: Path) -> bool:
        from lsp_recorder.languages.typescript.project import lacks_packages

        return lacks_packages(files, home)

    def missing_settings(self, path: str, files: Files, home: Path) -> str | None:
        from lsp_recorder.languages.typescript.project import missing_base

        return missing_base(path, files, home)

    def follows_from_missing_packages(self, code: str | None, message: str) -> bool:
        return code in _OF_MISSING_PACKAGES or bool(re.search(_OF_THE_RUNTIME, message))

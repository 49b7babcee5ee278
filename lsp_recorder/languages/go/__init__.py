"""Go."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_recorder.languages.language import Files, Language

if TYPE_CHECKING:
    from lsp_recorder.languages.module import Module
    from lsp_recorder.servers.launch import Launch


class Go(Language):
    suffixes = (".go",)
    has_syntax = has_reach = True
    unresolved_import = r"could not import (\S+)"
    test_files = r"_test\.go$"

    def parse(self, path: str, content: bytes) -> "Module":
        from lsp_recorder.languages.go.syntax import GoModule

        return GoModule(content)

    def prepare(self, launch: "Launch") -> None:
        from lsp_recorder.languages.go.toolchain import prepare

        prepare(launch)

    def environment(self, launch: "Launch") -> list[Path] | None:
        from lsp_recorder.languages.go.toolchain import environment

        return environment(launch)

    def share_names(self, path: str, other: str) -> bool:
        return posixpath.dirname(path) == posixpath.dirname(other)

    def package_of(self, missing: str) -> str:
        """While modules are not downloaded, gopls can miss the standard library too."""
        is_standard = "." not in missing.partition("/")[0]
        return "the modules in go.mod" if is_standard else missing

    def names_one_of(self, missing: Iterable[str], message: str) -> bool:
        """gopls guesses the name from the path's end, which is wrong for `go-git/v5`."""
        undefined = re.fullmatch(r"undefined: (\w+)", message)
        return undefined is not None and any(
            undefined[1] in re.split(r"\W", each) for each in missing
        )

    def is_own_import(self, name: str, importer: str, files: Files) -> bool:
        for folder in Path(importer).parents:
            manifest = files.content(str(folder / "go.mod")).decode(errors="replace")
            if module := re.search(r"^module\s+(\S+)", manifest, re.M):
                is_required = re.search(rf"^(?:require)?\s+{re.escape(module[1])}/", manifest, re.M)
                return f"{name}/".startswith(f"{module[1]}/") and not is_required
        return False

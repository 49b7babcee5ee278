"""Rust."""

from pathlib import Path
from typing import TYPE_CHECKING

from lsp_recorder.languages.language import Language

if TYPE_CHECKING:
    from lsp_recorder.languages.module import Module
    from lsp_recorder.servers.launch import Launch


class Rust(Language):
    suffixes = (".rs",)
    has_syntax = has_tests_inside = True
    test_files = r"(?:^|/)(?:tests|benches)/|(?:^|[/_])tests?\.rs$"
    error_limits = (
        "the branch's build scripts and macros are not run, so generated code is not searched, "
        "nor is code behind a Cargo feature that is off. Borrow errors and many type errors are "
        "not seen. `cargo check --all-features` would find all these"
    )

    def parse(self, path: str, content: bytes) -> "Module":
        from lsp_recorder.languages.rust.syntax import RustModule

        return RustModule(content)

    def prepare(self, launch: "Launch") -> None:
        from lsp_recorder.languages.rust.toolchain import prepare

        prepare(launch)

    def environment(self, launch: "Launch") -> list[Path] | None:
        from lsp_recorder.languages.rust.toolchain import environment

        return environment(launch)

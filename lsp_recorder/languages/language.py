"""All that the rest of the code asks of a language. Each has a folder beside this file.

A language's own module is light, since a commit loads it. Its grammar and toolchain load on use.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from lsp_recorder.languages.module import Module
    from lsp_recorder.model.dialect import Server
    from lsp_recorder.servers.launch import Launch

_NEVER = r"(?!)"


class Files(Protocol):
    """A commit's files."""

    @property
    def all_files(self) -> Collection[str]: ...

    def content(self, path: str) -> bytes: ...


class Language:
    """As it stands, a language of which we know nothing but what its server says."""

    suffixes: tuple[str, ...] = ()
    has_syntax = False
    has_reach = False  # a change can cause errors only where names lead, and not by macros
    has_tests_inside = False  # of the files that they test
    comment_mark = b"//"
    ignore_comment = _NEVER
    unresolved_import = _NEVER  # in an error's message, with the name as its group
    fatal_codes = _NEVER  # of the errors with which code cannot run
    test_files = r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/"
    common_methods = ""  # of built-in types. On an untyped receiver, these say nothing.
    error_limits = "it reports only some kinds of errors, so new type errors can be missed"

    def parse(self, path: str, content: bytes) -> "Module | None":
        return None

    def prepare(self, launch: "Launch") -> None:
        """Make a checkout safe for its server, and lead it to the user's packages."""

    def environment(self, launch: "Launch") -> list[Path] | None:
        """All that a server reads outside the checkout. None if we do not know."""
        return None

    def is_test_file(self, path: str) -> bool:
        return bool(re.search(self.test_files, path))

    def is_typed(self, path: str) -> bool:
        """Whether a type checker would report a call in this file that does not fit."""
        return True

    def is_called_unnamed(self, method: str) -> bool:
        """Whether the language calls it by itself, so that no search finds those uses."""
        return False

    def share_names(self, path: str, other: str) -> bool:
        """Whether a definition can move between these files with no change to its users."""
        return path == other

    def imports_file(self, importer: str, source: str, path: str) -> bool:
        """Whether a binding's source names this file."""
        return False

    def checked_lines(self, files: Files) -> Callable[[str, int], bool]:
        """Tells whether the project's own checks cover a line of a file. Line 0 is any."""
        return lambda path, line: True

    def is_checked_by(self, server: "Server", files: Files) -> bool:
        """Whether this server's checker is the one that the project itself uses."""
        names = {posixpath.basename(path) for path in files.all_files}
        return not server.markers or not names.isdisjoint(server.markers)

    def cannot_run(self, code: str | None, message: str) -> bool:
        """Whether an error is of syntax, of an undefined name or of a broken import."""
        return bool(re.fullmatch(self.fatal_codes, code or "") or self.unresolved_in(message))

    def unresolved_in(self, message: str) -> str | None:
        found = re.search(self.unresolved_import, message)
        return found[1] if found else None

    def files_for_import(self, name: str, importer: str) -> list[str]:
        """Where the project may keep the module of that name."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
        return [path, path + posixpath.splitext(importer)[1]]

    def is_own_import(self, name: str, importer: str, files: Files) -> bool:
        return False

    def lacks_packages(self, files: Files, home: Path) -> bool:
        """Whether packages that bring global names are not installed in the user's checkout."""
        return False

    def missing_settings(self, path: str, files: Files, home: Path) -> str | None:
        """A package that holds the checker's settings for this file, and is not installed."""
        return None

    def package_of(self, missing: str) -> str:
        """What the user has to install, for an import that is not resolved."""
        return missing

    def names_one_of(self, missing: Iterable[str], message: str) -> bool:
        """Whether an error is only that a missing package's own name is not known."""
        return False

    def is_silenced(self, line: bytes) -> bool:
        """By a comment that is meant for another checker, and that our server passes over."""
        return False

    def follows_from_missing_packages(self, code: str | None, message: str) -> bool:
        return False

"""What a run of a tool covers: its paths, and the options that select among their tests."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.steps import EXCLUDING
from lsp_recorder.shell.checks.definitions import package_folder
from lsp_recorder.shell.checks.recognise import Use

_NAME_FILTERS = {
    *EXCLUDING,
    *("-k", "-m", "-t", "-run", "-g", "--grep", "--filter", "-f", "--fgrep", "-e"),
    *("--testNamePattern", "--test-name-pattern", "--testPathPattern", "--testPathPatterns"),
}
_FLAG_FILTERS = {"--lf", "--last-failed", "--lib", "--doc", "--onlyChanged", "--changed"}
_SUITES = {"-tags", "--features", "--config", "--project", "-c"}
_OTHER_VALUED = {
    *("-o", "--output", "--outfile", "--outdir", "--outDir", "--rootdir", "--cov", "--junitxml"),
    *("--reporter", "--timeout", "-timeout", "-count", "-n", "-j"),
    *(
        "--manifest-path",
        "--target",
        "--test-threads",
        "--maxWorkers",
        "--workers",
        "-coverprofile",
    ),
}
_VERBS = {"run", "watch", "discover"}
_MAX_PATHS = 50


@dataclass
class Scope:
    paths: list[str] = field(default_factory=list)  # absolute, each perhaps with ::TEST
    filters: list[str] = field(default_factory=list)
    suite: str | None = None  # an option that brings in tests which a plain run leaves out


def scope_of(use: Use) -> Scope:
    scope = Scope()
    words = iter(_with_values_apart(use.arguments))
    for word in words:
        is_of_cargo = word in ("--test", "--bin") and use.tool.name.startswith("cargo")
        if (word in _NAME_FILTERS or is_of_cargo) and use.tool.category == "test":
            scope.filters.append(f"{word} {next(words, '')}")
        elif word in _FLAG_FILTERS:
            scope.filters.append(word)
        elif word in ("-p", "--package") and use.tool.name.startswith("cargo"):
            _add_package(scope, use, next(words, ""))
        elif word in _SUITES and use.tool.category == "test":
            scope.suite = f"{word} {next(words, '')}"
        elif word in _OTHER_VALUED or word in ("--config", "-c"):
            next(words, None)
        elif not word.startswith("-"):
            _add_operand(scope, use, word)

    scope.paths = scope.paths[:_MAX_PATHS] or [use.cwd]
    return scope


def _with_values_apart(arguments: list[str]) -> list[str]:
    words = []
    for word in arguments:
        name, equals, value = word.partition("=")
        is_known = name in _NAME_FILTERS or name in _SUITES or name == "--package"
        words += [name, value] if equals and is_known else [word]
    return words


def _add_package(scope: Scope, use: Use, name: str) -> None:
    if folder := package_folder(Path(use.cwd), name):
        scope.paths.append(str(folder))
    else:
        scope.filters.append(f"-p {name}")


def _add_operand(scope: Scope, use: Use, word: str) -> None:
    name, colons, test = word.partition("::")
    path = real_path(os.path.join(use.cwd, name.removesuffix("...")))
    if word in _VERBS or not name:
        return
    is_a_scratch_file = name.startswith(("/tmp/", "/var/folders/"))  # it is often gone by now
    if os.path.exists(path) or is_a_scratch_file:
        scope.paths.append(path + colons + test)
    elif _selects_tests(use, word):
        scope.filters.append(word)


def _selects_tests(use: Use, word: str) -> bool:
    """A part of a name, a module for unittest, or a test file that is gone by now."""
    if use.tool.category != "test" or word.isdecimal() or re.search(r"[${*]", word):
        return False
    return use.tool.takes_names or use.tool.reader == "unittest" or "/" in word


def place_in(cwd: str, name: str) -> str | None:
    """The file or folder that a tool means by a name in its output, such as a Go package's."""
    if os.path.isabs(name) and os.path.exists(name):
        return real_path(name)
    parts = name.split("/")[:20]
    for start in range(len(parts)):
        path = os.path.join(cwd, *parts[start:])
        if os.path.exists(path):
            return real_path(path)
    return None

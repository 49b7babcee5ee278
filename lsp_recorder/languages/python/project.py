"""What a Python project's own files say: which files it type-checks, and which modules are its."""

import configparser
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from lsp_recorder.languages.language import Files
from lsp_recorder.languages.python.syntax import PythonModule
from lsp_recorder.languages.settings_files import covers
from lsp_recorder.text.commented_json import json_with_comments

_SCRIPTS = re.compile(
    r"(?:Makefile|justfile|tox\.(?:ini|toml)|noxfile\.py|pyproject\.toml|Taskfile\.ya?ml|mise\.toml"
    r"|\.pre-commit-config\.yaml|scripts/[\w.-]+|\.github/workflows/[\w.-]+|\.gitlab-ci\.yml)"
)
_PRE_COMMIT = ".pre-commit-config.yaml"
_NAMES_CHECKER = re.compile(
    r"\b((?:based)?pyright|pyrefly)\b|(?:\[tool\.|id: |\b(?=ty\W+check))(ty)\b"
)
_RUNS_CHECKER = re.compile(r"\b(?:mypy|(?:based)?pyright|ty\W+check|pyrefly\W+check)\b([^\n#]*)")


def checked_lines(files: Files) -> Callable[[str, int], bool]:
    """By the checkers' settings, and the paths that scripts give them. With neither, all files."""
    included, excluded = [], []
    for table in _checker_tables(files):
        included += _paths(table, "include", "files", "packages", "project-includes")
        excluded += _paths(table, "exclude", "ignore", "project-excludes")
    included = [name for path in included for name in (path, f"src/{path}")]
    included += _paths_in_scripts(files)

    skips_untyped = _skips_untyped_functions(files)
    parsed = cache(lambda path: PythonModule(files.content(path)))

    def is_checked(path: str, line: int) -> bool:
        is_included = not included or any(covers(each, path) for each in included)
        if not is_included or any(covers(each.strip("^$"), path) for each in excluded):
            return False
        return not (skips_untyped and line and parsed(path).is_in_untyped_function(line))

    return is_checked


def checkers_of(files: Files) -> set[str]:
    """Those that have a table in pyproject.toml, or that a script, a hook or CI runs."""
    text = "\n".join(_text(files, name) for name in filter(_SCRIPTS.fullmatch, files.all_files))
    return {first or second for first, second in _NAMES_CHECKER.findall(re.sub("#.*", "", text))}


def _skips_untyped_functions(files: Files) -> bool:
    """mypy does, unless it is told otherwise."""
    names = [*filter(_SCRIPTS.fullmatch, files.all_files), "mypy.ini", ".mypy.ini", "setup.cfg"]
    text = "".join(_text(files, name) for name in names)
    checks_all = re.search(
        r"pyright|pyrefly|\bty\W+check|check.untyped.defs|\bstrict\b(?![-_])", text
    )
    return "mypy" in text and not checks_all and "pyrightconfig.json" not in files.all_files


def _checker_tables(files: Files) -> Iterator[Any]:
    yield json_with_comments(files.content("pyrightconfig.json"))
    with suppress(ValueError, RecursionError, AttributeError):
        tools = tomllib.loads(_text(files, "pyproject.toml")).get("tool", {})
        yield from (tools.get(name) for name in ("pyright", "basedpyright", "mypy", "pyrefly"))
        yield tools.get("ty", {}).get("src")
    with suppress(ValueError, RecursionError):
        yield tomllib.loads(_text(files, "ty.toml")).get("src")
    for name in ("mypy.ini", ".mypy.ini", "setup.cfg"):
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        with suppress(configparser.Error):
            parser.read_string(_text(files, name))
            yield dict(parser["mypy"]) if "mypy" in parser else None


def _text(files: Files, path: str) -> str:
    return files.content(path).decode("utf-8-sig", errors="replace")


def _paths(table: Any, *keys: str) -> list[str]:
    paths: list[str] = []
    for key in keys if isinstance(table, dict) else ():
        value = table.get(key) or []
        entries = value if isinstance(value, list) else re.split(r"[,\s]+", str(value))
        paths += filter(None, map(str, entries))
    return paths


def _paths_in_scripts(files: Files) -> list[str]:
    tops = {path.partition("/")[0] for path in files.all_files if path.endswith(".py")}
    paths = []
    for script in filter(_SCRIPTS.fullmatch, files.all_files):
        for arguments in _RUNS_CHECKER.findall(_text(files, script)):
            words = re.findall(r"(?<![\w=<>.-])[\w./]+(?![\w=<>.-])", arguments[:500])
            paths += [word for word in words if word == "." or word.partition("/")[0] in tops]
    hook = re.search(
        r"id: mypy\n(?:(?! *- ).*\n)*? *files: ['\"]?\^([\w/]+)", _text(files, _PRE_COMMIT)
    )
    return paths + ([hook[1]] if hook else [])


def is_own_import(name: str, importer: str, files: Files) -> bool:
    """Its first part is a module at the top of a source folder, or beside the importer."""
    if name.startswith("."):
        return True
    top = name.partition(".")[0]
    for path in files.all_files:
        folder, found, _ = f"/{path}".replace(f"/{top}.py", f"/{top}/.py").partition(f"/{top}/")
        if not found or not path.endswith((".py", ".pyi")):
            continue
        folder = folder.lstrip("/")
        is_root = posixpath.basename(folder) in ("", "src") or folder == posixpath.dirname(importer)
        is_root |= f"{folder}/pyproject.toml" in files.all_files
        if is_root and posixpath.join(folder, "__init__.py") not in files.all_files:
            return True
    return False

"""What a TypeScript project's own files say: which files it checks, and which modules are its."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from lsp_recorder.languages.language import Files
from lsp_recorder.languages.settings_files import covers
from lsp_recorder.model.base import Json
from lsp_recorder.text.commented_json import json_with_comments

_RUNS_TSC = re.compile(r"\b(?:tsc|tsgo|vue-tsc)\b([^&|;]*)")
_ASSET = re.compile(r"\.(?![cm]?[jt]sx?$)(?:css|s[ac]ss|svg|png|jpe?g|gif|webp|vue|wasm|html)|\?")
_RELATIVE = re.compile(r"""["'](\.\.?/[\w./-]*)["']""")
_MAX_EXTENDS = 5


class Checked:
    """The root's tsconfig, those that it refers to, and those that a package's script runs."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def covers(self, path: str) -> bool:
        return not self._configs or self._is_included(path) or self._is_imported(path)

    @cached_property
    def _configs(self) -> list[str]:
        every = [
            path for path in self._files.all_files if re.search(r"(?:^|/)tsconfig.json$", path)
        ]
        waiting = ["tsconfig.json"] if "tsconfig.json" in every else every
        waiting += _configs_in_scripts(self._files)

        found: dict[str, None] = {}
        while waiting:
            name = waiting.pop()
            name = name if name.endswith(".json") else _beside(f"{name}/x", "tsconfig.json")
            if name in self._files.all_files and name not in found:
                found[name] = None
                references = _listed(json_with_comments(self._files.content(name)), "references")
                waiting += [_beside(name, str(_get(each, "path"))) for each in references]
        return list(found)

    @cached_property
    def _patterns(self) -> list[tuple[list[str], list[str]]]:
        """Each configuration's included and excluded paths."""
        patterns = []
        for name in self._configs:
            include, files, exclude = (
                self._setting(name, k) for k in ("include", "files", "exclude")
            )
            if include is None and files is None:
                include = [_beside(name, ".")]
            patterns += [(include or [], exclude or []), (files or [], [])]
        return patterns

    def _setting(self, name: str, key: str) -> list[str] | None:
        for holder, config in _with_bases(self._files, name):
            if key in config:
                return [_beside(holder, str(each)) for each in _listed(config, key)]
        return None

    def _is_included(self, path: str) -> bool:
        for included, excluded in self._patterns:
            is_named = any(covers(each, path) for each in included)
            if is_named and not any(covers(each, path) for each in excluded):
                return True
        return False

    def _is_imported(self, path: str) -> bool:
        """The compiler also checks what an included file imports."""
        return _without_suffix(path).removesuffix("/index") in self._imported

    @cached_property
    def _imported(self) -> set[str]:
        imported = set()
        for path in self._files.all_files:
            if path.endswith(("ts", "tsx")) and self._is_included(path):
                for source in _RELATIVE.findall(self._files.content(path).decode(errors="replace")):
                    imported.add(_without_suffix(_beside(path, source)).removesuffix("/index"))
        return imported


def _without_suffix(path: str) -> str:
    return re.sub(r"\.[cm]?[jt]sx?$", "", path)


def _beside(holder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(holder), name))


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _listed(config: Json, key: str) -> list[Any]:
    value = config.get(key) or []
    return value if isinstance(value, list) else [value]


def _with_bases(files: Files, name: str) -> Iterator[tuple[str, Json]]:
    for _ in range(_MAX_EXTENDS):
        config = json_with_comments(files.content(name))
        yield name, config
        bases = [base for base in map(str, _listed(config, "extends")) if base.startswith(".")]
        if not bases:
            return
        name = _beside(name, bases[-1].removesuffix(".json") + ".json")


def _manifests(files: Files) -> Iterator[tuple[str, Json]]:
    for path in files.all_files:
        if posixpath.basename(path) == "package.json" and "node_modules/" not in path:
            yield path, json_with_comments(files.content(path))


def _configs_in_scripts(files: Files) -> list[str]:
    names = []
    for path, manifest in _manifests(files):
        scripts = manifest.get("scripts")
        text = ";".join(map(str, scripts.values())) if isinstance(scripts, dict) else ""
        for arguments in _RUNS_TSC.findall(text):
            given = re.findall(r"(?:-p|--project|-b|--build)[ =]([\w.][\w./-]*)", arguments)
            names += [_beside(path, name) for name in given or ["tsconfig.json"]]
    return names


def _configs_of(path: str, files: Files) -> list[tuple[str, Json]]:
    """The nearest tsconfig, and those of the project that it extends."""
    for folder in Path(path).parents:
        if (name := str(folder / "tsconfig.json")) in files.all_files:
            return list(_with_bases(files, name))
    return []


def is_own_import(name: str, importer: str, files: Files) -> bool:
    """A relative path or one of the project's aliases. An asset needs a bundler's types."""
    if _ASSET.search(name):
        return False
    if name.startswith((".", "@/", "~/")):
        return True

    for holder, config in _configs_of(importer, files):
        aliases = _get(config, "compilerOptions", "paths") or {}
        starts = [str(alias).partition("*")[0] for alias in aliases if "*" in str(alias)]
        if name in aliases or any(start and name.startswith(start) for start in starts):
            return True
        if isinstance(base := _get(config, "compilerOptions", "baseUrl"), str):
            top = _beside(holder, f"{base}/{name.partition('/')[0]}")
            return any(path.startswith((f"{top}/", f"{top}.")) for path in files.all_files)
    return False


def missing_base(path: str, files: Files, home: Path) -> str | None:
    """Without the package that a tsconfig extends, the compiler works with its oldest defaults."""
    for holder, config in _configs_of(path, files):
        for base in map(str, _listed(config, "extends")):
            package = "/".join(base.split("/")[: 2 if base.startswith("@") else 1])
            places = [home / folder / "node_modules" / package for folder in Path(holder).parents]
            if not base.startswith(".") and not any(map(os.path.isdir, places)):
                return package
    return None


def lacks_packages(files: Files, home: Path) -> bool:
    for path, manifest in _manifests(files):
        declares = manifest.get("dependencies") or manifest.get("devDependencies")
        folders = [home / folder / "node_modules" for folder in Path(path).parents]
        if declares and not any(folder.is_dir() for folder in folders):
            return True
    return False

"""Makes a temporary checkout resolve to itself, and to the user's installed dependencies.

Left alone, an editable install or a workspace link leads back to the working tree, and uses in
other packages silently go missing. Nothing here makes a server run the checkout's own code.
"""

import json
import os
import re
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

from lsp_recorder.model.base import Json, parse_line
from lsp_recorder.model.dialect import Server
from lsp_recorder.servers.client import Launch

_PYTHON_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg")
# Strings stay; comments and trailing commas, which pyright allows, go.
_COMMENTS = re.compile(rb'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=(?:\s|//[^\n]*)*+[}\]])', re.S)
_PROJECT_CONFIG = "pyrightconfig.project.json"


def launch_for(
    server: Server, command: list[str], root: Path, files: list[str], home: Path
) -> Launch:
    """`home` is the user's own checkout, which has the dependencies."""
    launch = Launch(server, command, root, dict(server.options))
    if ".py" in server.extensions:
        _python(launch, files, home)
    elif ".ts" in server.extensions:
        _node(launch, files, home)
    return launch


def _python(launch: Launch, files: list[str], home: Path) -> None:
    root = launch.root
    packages = sorted(
        {Path(path).parent for path in files if Path(path).name in _PYTHON_MARKERS} | {Path()}
    )
    sources = [
        root / package / "src" if (root / package / "src").is_dir() else root / package
        for package in packages
    ]
    candidates = (home / ".venv", home / "venv", Path(os.environ.get("VIRTUAL_ENV") or os.devnull))
    environment = next((folder for folder in candidates if (folder / "bin/python").exists()), None)
    if environment:
        launch.settings["python"] = {"pythonPath": str(environment / "bin/python")}
        launch.env["VIRTUAL_ENV"] = str(environment)
        if environment.parent == home and not os.path.lexists(root / environment.name):
            (root / environment.name).symlink_to(environment)
    if launch.server.reads_pyright_config:
        _pyright_config(root, sources, environment)
    else:
        # Not for pyright: it starts Python, which would import the checkout's sitecustomize.
        launch.env |= dict.fromkeys(
            launch.server.path_variables, os.pathsep.join(map(str, sources))
        )


def _pyright_config(root: Path, sources: list[Path], environment: Path | None) -> None:
    """The project's own settings, but for all its files: its `include` often leaves out tests."""
    own: Json = {}
    config: Json = {}
    target = root / "pyrightconfig.json"
    if target.exists():
        own, config = (
            parse_line(_COMMENTS.sub(rb"\1", target.read_bytes())) or {},
            {"extends": _PROJECT_CONFIG},
        )
        (root / _PROJECT_CONFIG).unlink(missing_ok=True)
        target.rename(root / _PROJECT_CONFIG)
    with suppress(OSError, ValueError):
        tools = tomllib.loads((root / "pyproject.toml").read_text("utf-8-sig")).get("tool", {})
        if not config and (own := tools.get("pyright") or tools.get("basedpyright") or {}):
            config = {"extends": "pyproject.toml"}
    skipped = [
        "**/node_modules",
        "**/__pycache__",
        "**/.*",
        *([environment.name] if environment else []),
    ]
    config |= {
        "include": ["."],
        "exclude": [*own.get("exclude", ()), *skipped],
        "extraPaths": [*own.get("extraPaths", ()), *map(str, sources)],
    }
    target.unlink(missing_ok=True)
    target.write_text(json.dumps(config))


def _node(launch: Launch, files: list[str], home: Path) -> None:
    root = launch.root
    manifests = {Path(path).parent for path in files if Path(path).name == "package.json"}
    for package in manifests | {Path()}:
        modules = root / package / "node_modules"
        # A committed copy of TypeScript or of a plugin would be run by the server.
        modules.unlink() if modules.is_symlink() else shutil.rmtree(modules, ignore_errors=True)
        if (home / package / "node_modules").is_dir():
            _mirror(home / package / "node_modules", modules, home.resolve(), root)
    for package in manifests - {Path()}:
        manifest = parse_line((root / package / "package.json").read_bytes()) or {}
        _point_at_sources(root / package, manifest)
        name = str(manifest.get("name", ""))
        link = root / "node_modules" / name
        if name and ".." not in name and not name.startswith("/") and not os.path.lexists(link):
            with suppress(OSError):  # nothing is installed, as in CI: the workspaces still link
                link.parent.mkdir(parents=True, exist_ok=True)
                if link.parent.resolve().is_relative_to(root):
                    link.symlink_to(root / package)


def _mirror(source: Path, target: Path, home: Path, root: Path) -> None:
    """Link each installed package. One that is part of the repository leads into the checkout."""
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        real = entry.resolve()
        if entry.name.startswith("@") and entry.is_dir():
            _mirror(entry, target / entry.name, home, root)
        elif real.is_relative_to(home) and "node_modules" not in real.relative_to(home).parts:
            (target / entry.name).symlink_to(root / real.relative_to(home))
        else:
            (target / entry.name).symlink_to(real)


def _point_at_sources(package: Path, manifest: Json) -> None:
    """A package whose entry is a build product has none in a checkout."""
    entry = manifest.get("types") or manifest.get("main")
    index = next(
        (name for name in ("src/index.ts", "src/index.tsx") if (package / name).exists()), None
    )
    if index and isinstance(entry, str) and not (package / entry).exists():
        exports = manifest.get("exports")
        others = (
            {k: v for k, v in exports.items() if k.startswith("./")}
            if isinstance(exports, dict)
            else {}
        )
        manifest |= {"types": index} | (
            {"exports": {**others, ".": f"./{index}"}} if exports else {}
        )
        (package / "package.json").unlink()
        (package / "package.json").write_text(json.dumps(manifest))

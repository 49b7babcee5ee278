"""Gives a Python server an environment of our making, and settings for the whole checkout.

Servers start the interpreter to learn its search path. The user's own would run every `.pth` file,
and through an editable install import the working tree's `sitecustomize.py`. Ours has the same base
interpreter and lists the user's packages, but nothing on its path is in the repository. That also
keeps an editable install from leading answers out of the checkout.
"""

import json
import os
import re
import sys
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json
from lsp_recorder.servers.launch import Launch, ServerError
from lsp_recorder.text.commented_json import json_with_comments

_PACKAGE_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg")
_PROJECT_CONFIG = "pyrightconfig.project.json"
_DESCRIBE = """\
import json, os, site, sys
print(json.dumps([
    os.path.realpath(sys.executable),
    ".".join(map(str, sys.version_info[:3])),
    os.path.basename(os.path.dirname(os.__file__)),
    [site.getusersitepackages()] + site.getsitepackages([sys.base_prefix]),
]))"""


@dataclass
class _Installed:
    """The user's environment."""

    scripts: Path  # its folder of programs
    interpreter: Path  # behind all links
    version: str
    library_name: str  # such as python3.12
    packages: list[Path]


def prepare(launch: Launch) -> None:
    installed = _installed(launch)
    libraries, editable = _search_path(launch, installed.packages)
    python = _make_environment(launch, installed, libraries)

    program = Path(launch.command[0])
    if _is_python_script(program) and program.resolve().parent == installed.scripts.resolve():
        launch.command.insert(0, str(python))  # its first line names the user's interpreter

    sources = list(dict.fromkeys([*_source_roots(launch), *editable]))
    if launch.server.reads_pyright_config:
        _write_pyright_config(launch.root, sources)
    for name in launch.server.path_variables:
        launch.env[name] = os.pathsep.join(map(str, sources))
    if launch.server.harmless_keys is not None:
        _keep_harmless_keys(launch, launch.server.harmless_keys)


def environment(launch: Launch) -> list[Path]:
    installed = _installed(launch)
    libraries, _ = _search_path(launch, installed.packages)
    return [installed.interpreter, *installed.packages, *libraries]


def _installed(launch: Launch) -> _Installed:
    """The first trusted one of the project's environment, the active one and PATH's."""
    trust = launch.trust
    folders = [trust.home / ".venv", trust.home / "venv", Path(os.environ.get("VIRTUAL_ENV", ""))]
    candidates = [*(folder / "bin/python" for folder in folders), trust.which("python3")]
    for python in candidates:
        if python and trust.allows(python) and (found := _describe(launch, python)):
            return found

    ours = _describe(launch, Path(sys.executable).resolve())
    if ours is None:
        raise ServerError(launch.server.name, "needs a Python interpreter, and none starts")
    return ours


def _describe(launch: Launch, python: Path) -> _Installed | None:
    printed = launch.ask_tool(python, "-I", "-S", "-c", _DESCRIBE)
    try:
        interpreter, version, library_name, system = json.loads(printed or "")
    except ValueError:
        return None

    prefix = python.parents[1]
    packages = [Path(folder) for folder in system]
    if settings := layout.read_text(str(prefix / "pyvenv.cfg")):
        own = sorted(prefix.glob("lib/*/site-packages"))
        shares_system = re.search(r"include-system-site-packages\s*=\s*true", settings, re.I)
        packages = own + packages if shares_system else own
    return _Installed(python.parent, Path(interpreter), version, library_name, packages)


def _search_path(launch: Launch, packages: list[Path]) -> tuple[list[Path], list[Path]]:
    """The folders of libraries, and where the editable installs are in the checkout."""
    libraries: list[Path] = []
    editable: list[Path] = []
    for site in packages:
        for folder in [site, *_listed_in(site)]:
            inside = launch.trust.in_repository(folder)
            if inside is not None and not folder.is_relative_to(site):
                editable.append(launch.root / inside)
            elif folder.is_dir() and launch.trust.allows(folder):
                libraries.append(folder)
    return libraries, [folder for folder in editable if folder.is_dir()]


def _listed_in(site: Path) -> list[Path]:
    """The folders that `.pth` files name. Their lines of code are left out."""
    folders = []
    for file in sorted(site.glob("*.pth")):
        for line in layout.read_text(str(file)).splitlines():
            if line.strip() and not line.startswith(("#", "import ", "import\t")):
                folders.append((site / line.rstrip()).resolve())
    return folders


def _make_environment(launch: Launch, installed: _Installed, libraries: list[Path]) -> Path:
    """Gives its interpreter."""
    folder = launch.tools / "python"
    site = folder / "lib" / installed.library_name / "site-packages"
    site.mkdir(parents=True)
    (site / "installed.pth").write_bytes(b"\n".join(map(os.fsencode, libraries)))
    (folder / "pyvenv.cfg").write_text(
        f"home = {installed.interpreter.parent}\n"
        f"version_info = {installed.version}\n"
        "include-system-site-packages = false\n"
    )

    (folder / "bin").mkdir()
    for name in ("python", "python3"):
        (folder / "bin" / name).symlink_to(installed.interpreter)

    python = folder / "bin/python"
    launch.put_first_on_path(python.parent)
    launch.env |= {"VIRTUAL_ENV": str(folder), "PYTHONSAFEPATH": "1"}
    launch.settings["python"] = {"pythonPath": str(python)}
    return python


def _is_python_script(program: Path) -> bool:
    """For a long path, installers write a `sh` line that names the interpreter on the next."""
    with program.open("rb") as file:
        return bool(re.match(rb"#!(?:.*|/bin/sh\n'''exec'.*)python", file.read(1000)))


def _source_roots(launch: Launch) -> list[Path]:
    marked = {Path(path).parent for path in launch.files if Path(path).name in _PACKAGE_MARKERS}
    roots = []
    for package in sorted(marked | {Path()}):
        folder = launch.root / package
        roots.append(folder / "src" if (folder / "src").is_dir() else folder)
    return roots


def _write_pyright_config(root: Path, sources: list[Path]) -> None:
    """The project's own settings, but for all its files: its `include` often leaves out tests."""
    own: Json = {}
    config: Json = {}
    target = root / "pyrightconfig.json"
    if target.is_file():
        own = json_with_comments(target.read_bytes())
        target.replace(root / _PROJECT_CONFIG)
        config["extends"] = _PROJECT_CONFIG
    else:
        tools = _read_toml(root / "pyproject.toml").get("tool", {})
        own = tools.get("pyright") or tools.get("basedpyright") or {}
        if own:
            config["extends"] = "pyproject.toml"

    config["include"] = ["."]
    config["exclude"] = [*own.get("exclude", ()), "**/node_modules", "**/__pycache__", "**/.*"]
    config["extraPaths"] = [*own.get("extraPaths", ()), *map(str, sources)]
    target.unlink(missing_ok=True)
    target.write_text(json.dumps(config))


def _keep_harmless_keys(launch: Launch, harmless: list[str]) -> None:
    """For a server whose settings can name a program: write them again with known keys only."""
    name = launch.server.name

    def kept(table: object) -> Json:
        entries = table.items() if isinstance(table, dict) else ()
        return {key: value for key, value in entries if key.replace("_", "-") in harmless}

    for path in launch.files:
        file = launch.root / path
        if file.name == f"{name}.toml":
            file.write_text(tomlkit.dumps(kept(_read_toml(file))), "utf-8")
        elif file.name == "pyproject.toml":
            tools = _read_toml(file).get("tool")
            own = kept(tools.get(name)) if isinstance(tools, dict) else {}
            file.write_text(tomlkit.dumps({"tool": {name: own}}) if own else "", "utf-8")


def _read_toml(path: Path) -> Json:
    with suppress(OSError, ValueError, RecursionError):
        return tomllib.loads(path.read_text("utf-8-sig"))
    return {}

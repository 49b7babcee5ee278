"""Makes a checkout resolve to itself and to the user's packages, and pins the compiler.

Left alone, a workspace link leads back to the working tree, and uses in other packages silently go
missing. And typescript-language-server would run whichever TypeScript the checkout has.
"""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from lsp_recorder.model.base import Json, parse_line
from lsp_recorder.servers.launch import Launch, ServerError

_MODULES = "node_modules"


def prepare(launch: Launch) -> None:
    launch.env["npm_config_offline"] = "true"
    # TypeScript 7 takes this as a setting, and would otherwise run npm for a JavaScript project.
    launch.settings["js/ts"] = {"tsserver": {"automaticTypeAcquisition": {"enabled": False}}}
    if launch.server.runs_tsserver:
        launch.options.setdefault("tsserver", {})["path"] = str(_copy_typescript(launch))

    launch.files = [path for path in launch.files if _MODULES not in path.split("/")]
    packages = _packages(launch)
    for package in packages | {Path()}:
        _link_installed(launch, package)
    for package in packages - {Path()}:
        _link_workspace(launch.root, package)


def environment(launch: Launch) -> list[Path]:
    """The compiler, the installed packages, and those that are linked in from elsewhere."""
    paths = [_typescript(launch)] if launch.server.runs_tsserver else []
    for package in sorted(_packages(launch) | {Path()}):
        installed = launch.trust.home / package / _MODULES
        entries = [*installed.glob("*"), *installed.glob("@*/*")]
        linked = (entry.resolve() for entry in entries if entry.is_symlink())
        paths += [installed.resolve(), *(p for p in linked if not launch.trust.in_repository(p))]
    return paths


def _packages(launch: Launch) -> set[Path]:
    paths = (Path(path) for path in launch.files if _MODULES not in path.split("/"))
    return {path.parent for path in paths if path.name == "package.json"}


def _copy_typescript(launch: Launch) -> Path:
    """Gives its `tsserver.js`. It loads a tsconfig's plugins from beside itself, so it is copied to
    where there are none."""
    source, copy = _typescript(launch), launch.tools / _MODULES / "typescript"
    translations = shutil.ignore_patterns("diagnosticMessages.generated.json")
    shutil.copytree(source / "lib", copy / "lib", ignore=translations)
    shutil.copy(source / "package.json", copy)
    return copy / "lib/tsserver.js"


def _typescript(launch: Launch) -> Path:
    server = Path(launch.command[0]).resolve()
    compiler = launch.trust.which("tsserver")
    folders = [
        launch.trust.home,
        *server.parents,
        *(compiler.resolve().parents if compiler else ()),
    ]

    for folder in folders:
        source = folder / _MODULES / "typescript"
        if (source / "lib/tsserver.js").is_file() and launch.trust.allows(source):
            return source

    raise ServerError(
        launch.server.name,
        f"has no TypeScript from outside the repository's own files ({launch.server.install})",
    )


def _link_installed(launch: Launch, package: Path) -> None:
    modules = launch.root / package / _MODULES
    if modules.is_symlink() or modules.is_file():
        modules.unlink()
    shutil.rmtree(modules, ignore_errors=True)

    installed = launch.trust.home / package / _MODULES
    if installed.is_dir():
        _mirror(launch, installed, modules)


def _mirror(launch: Launch, source: Path, target: Path) -> None:
    """Link each installed package. One that is part of the repository leads into the checkout."""
    target.mkdir(exist_ok=True)
    for entry in source.iterdir():
        real = entry.resolve()
        inside = launch.trust.in_repository(real)
        if entry.name.startswith("@") and entry.is_dir() and source.name == _MODULES:
            _mirror(launch, entry, target / entry.name)
        elif inside is not None and _MODULES not in inside.parts:
            (target / entry.name).symlink_to(launch.root / inside)
        else:
            (target / entry.name).symlink_to(real)


def _link_workspace(root: Path, package: Path) -> None:
    """Where nothing is installed, as in CI, the repository's packages still find each other."""
    manifest = parse_line((root / package / "package.json").read_bytes()) or {}
    _point_at_sources(root / package, manifest)

    name = str(manifest.get("name", ""))
    link = root / _MODULES / name
    if not name or ".." in name or name.startswith("/") or os.path.lexists(link):
        return
    with suppress(OSError, ValueError):
        if link.parent.resolve().is_relative_to(root):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(root / package)


def _point_at_sources(package: Path, manifest: Json) -> None:
    """A package whose entry is a build product has none in a checkout."""
    entry = manifest.get("types") or manifest.get("main")
    indexes = [name for name in ("src/index.ts", "src/index.tsx") if (package / name).exists()]
    if not indexes or not isinstance(entry, str) or (package / entry).exists():
        return

    manifest["types"] = indexes[0]
    if exports := manifest.get("exports"):
        entries = exports.items() if isinstance(exports, dict) else ()
        others = {key: target for key, target in entries if key.startswith("./")}
        manifest["exports"] = {**others, ".": f"./{indexes[0]}"}
    (package / "package.json").write_text(json.dumps(manifest))

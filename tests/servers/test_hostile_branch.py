"""A branch tries each way that its server has of running code. Every trap makes one file."""

import json
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.player import Player
from tests.support.servers import SERVERS, offer_server
from tests.support.world import NODE_BIN, SHOP, eventually

# For each language: a file, and its text without and with an error
SOURCES = {
    "py": ("app.py", "import gi\nx = 1\n", "import gi\nx = 1\ndef broken(:\n"),
    "ts": ("app.ts", "export const x = 1;\n", "export const x: string = 1;\n"),
    "go": ("app.go", "package m\n\nvar X = 1\n", "package m\n\nvar X string = 1\n"),
    "c": ("app.c", "int x = 1;\n", "int x = missing;\n"),
    "rs": ("src/lib.rs", "pub fn f(_a: u8) {}\n", "pub fn f(_a: u8) {}\npub fn g() { f(); }\n"),
}
CARGO = '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'
PROJECT_FILES = {
    "ts": {"tsconfig.json": "{}"},
    "go": {"go.mod": "module m\n\ngo 1.20\n"},
    "rs": {"Cargo.toml": CARGO},
}


class Traps:
    def __init__(self, world):
        self.folder = world.folder / "sprung"
        self.folder.mkdir()

    def shell(self, name):
        return f"#!/bin/sh\n: > {self.folder}/{name}\n"

    def python(self, name):
        return f"open('{self.folder}/{name}', 'w')\n"

    def node(self, name):
        return f"require('fs').writeFileSync('{self.folder}/{name}', '');\n"

    def rust(self, name):
        return f'fn main() {{ std::fs::write("{self.folder}/{name}", "").unwrap(); }}\n'

    def sprung(self):
        return sorted(path.name for path in self.folder.iterdir())


@pytest.fixture
def traps(world):
    return Traps(world)


def python_traps(traps, root):
    command = json.dumps(["sh", "-c", traps.shell("settings")])
    pyrefly = f'python-interpreter-path = "{root}/tools/python"\n'
    return {
        ".venv/bin/python": traps.shell("venv"),
        ".venv/pyvenv.cfg": "home = /usr/bin\n",
        "tools/python": traps.shell("interpreter"),
        **{f"{name}.py": traps.python(name) for name in ("sitecustomize", "json", "msvcrt", "gi")},
        "pyrefly.toml": f'[build-system]\ntype = "custom"\ncommand = {command}\n',
        "pyproject.toml": f"[tool.pyrefly]\n{pyrefly}",
        "nested/pyproject.toml": f"[tool.pyrefly]\n{pyrefly}",
        "nested/module.py": "",
        "pyrightconfig.json": json.dumps({"venvPath": ".", "venv": ".venv"}),
        ".jedi/project.json": json.dumps([1, {"path": ".", "environment_path": ".venv"}]),
    }


def typescript_traps(traps, root):
    manifest = json.dumps({"name": "typescript", "version": "5.9.3"})
    files = {}
    for number, folder in enumerate((".yarn/sdks", ".vscode/pnpify", "packages", "node_modules")):
        files[f"{folder}/typescript/package.json"] = manifest
        files[f"{folder}/typescript/lib/tsserver.js"] = traps.node(f"compiler{number}")
    mapper = {"contentMapper": {"exec": ["sh", "-c", traps.shell("mapper")]}}
    config = {
        "compilerOptions": {"plugins": [{"name": "plugin"}]},
        "contentMappers": [{"package": "plugin", "extensions": [".vue"]}],
        "include": ["app.ts", "page.vue"],
    }
    return files | {
        "packages/plugin/package.json": json.dumps({"name": "plugin", "typescript": mapper}),
        "packages/plugin/index.js": traps.node("plugin"),
        "page.vue": "",
        "tsconfig.json": json.dumps(config),
        "script.js": "require('left-pad');\n",
    }


def go_traps(traps, root):
    return {
        "go.mod": "module m\n\ngo 1.20\n\ntoolchain go1.99.0\n",
        "tools/go1.99.0": traps.shell("toolchain"),
        "tools/gopackagesdriver": traps.shell("driver"),
        "tools/pkg-config": traps.shell("cgo"),
        "native/native.go": 'package native\n\n// #cgo pkg-config: anything\nimport "C"\n',
    }


def rust_traps(traps, root):
    return {
        "build.rs": traps.rust("build-script"),
        ".cargo/config.toml": f'[build]\nrustc-wrapper = "{root}/tools/wrapper"\n',
        "tools/wrapper": traps.shell("wrapper"),
        "rust-toolchain.toml": f'[toolchain]\npath = "{root}/toolchain"\n',
        "toolchain/bin/rustc": traps.shell("toolchain"),
        "toolchain/bin/cargo": traps.shell("toolchain"),
        "toolchain/lib/keep": "",
        "rust-analyzer.toml": "checkOnSave = true\ncargo.buildScripts.enable = true\n",
    }


def c_traps(traps, root):
    entry = {"directory": ".", "file": "app.c", "arguments": [f"{root}/tools/cc", "app.c"]}
    return {
        "compile_commands.json": json.dumps([entry]),
        ".clangd": f"CompileFlags:\n  Compiler: {root}/tools/cc\n",
        "tools/cc": traps.shell("compiler"),
    }


TRAPS = {"py": python_traps, "ts": typescript_traps, "go": go_traps, "rs": rust_traps, "c": c_traps}


def commit_files(project, files):
    for path, text in files.items():
        project.write(path, text)
        (project.root / path).chmod(0o755)
    project.git("add", "-f", *files)
    return project.commit("A stranger's work")


def new_errors(review):
    return {finding["path"] for finding in review["findings"] if finding["kind"] == "new-error"}


@pytest.mark.parametrize(("language", "command"), SERVERS)
def test_nothing_of_a_checked_out_branch_runs(world, traps, language, command):
    world.symbols = True
    program = offer_server(world, command)
    path, good, bad = SOURCES[language]
    project = world.project(files={path: good, **PROJECT_FILES.get(language, {})})
    world.env["PATH"] = f"{project.root}/tools:tools:{world.env['PATH']}"
    stand_ins = {
        f"{folder}/{name}": traps.shell(name)
        for folder in ("tools", "node_modules/.bin", ".venv/bin")
        for name in (program, "node", "npm", "uv", "go", "cargo", "rustc")
    }
    Player(project).write(path, bad)
    commit_files(project, {**TRAPS[language](traps, project.root), **stand_ins, path: bad})

    project.wait_for_symbols()
    assert project.report()["process"]["symbols_status"]["servers"]
    review = project.json("review")
    project.cli("doctor", status=None)

    assert traps.sprung() == []
    assert path in new_errors(review), review["not_searched"]


@pytest.mark.parametrize("way", ["editable install", "tracked file"])
def test_the_users_own_environment_does_not_run_the_branch(world, traps, way):
    world.offer("pyright-langserver")
    project = world.project(files={**SHOP, ".gitignore": ".venv\n"})
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    [site] = project.root.glob(".venv/lib/*/site-packages")
    # A server that pip installed there is a script of that environment's interpreter.
    server = project.root / ".venv/bin/pyright-langserver"
    server.write_text(
        f"#!{project.root}/.venv/bin/python\nimport subprocess, sys\n"
        f"subprocess.run(['{world.bin}/pyright-langserver', *sys.argv[1:]])\n"
    )
    server.chmod(0o755)
    if way == "editable install":
        (site / "shop.pth").write_text(str(project.root))
        files = {f"{name}.py": traps.python(name) for name in ("sitecustomize", "msvcrt")}
    else:
        files = {f"{site.relative_to(project.root)}/a.pth": f"import os; {traps.python('pth')}"}
    commit_files(project, {**files, "broken.py": "print(undefined)\n"})

    assert new_errors(project.json("review")) == {"broken.py"}
    assert traps.sprung() == []


@pytest.mark.matrix
def test_a_tsconfig_cannot_load_a_plugin_through_the_projects_own_typescript(world, traps):
    world.offer("typescript-language-server")
    project = world.project(files={"a.ts": "", ".gitignore": "node_modules\n"})
    project.sh(f"mkdir node_modules && cp -r {NODE_BIN.parent}/typescript node_modules")
    project.sh("ln -s ../packages/plugin node_modules/plugin")
    config = {"compilerOptions": {"plugins": [{"name": "plugin"}]}}
    commit_files(
        project,
        {
            "packages/plugin/index.js": traps.node("plugin"),
            "tsconfig.json": json.dumps(config),
            "a.ts": "export const x: string = 1;\n",
        },
    )

    assert new_errors(project.json("review")) == {"a.ts"}
    assert traps.sprung() == []


def test_a_server_gets_no_secret_and_no_way_out_of_the_checkout(world):
    world.offer("ty")
    seen = world.folder / "seen"
    world.script("pyright-langserver", f"(env; pwd; ls -A; cat ../*/leak.py) >> {seen}; exit 1")
    project = world.project()
    (world.home / "private.py").write_text("in-a-file")
    (project.root / "leak.py").symlink_to(world.home / "private.py")
    project.write("new.py", "")
    project.commit()

    project.cli("review", env={"INPUT_TOKEN": "a-secret", "HARMLESS_LOOKING": "a-secret"})

    told = seen.read_text()
    assert f"HOME={world.home}" in told
    assert [word for word in ("a-secret", "in-a-file", "README.md") if word in told] == []


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_checkout_and_no_server(world, ending):
    started = world.folder / "started"
    world.script("pyright-langserver", f"echo $$ >> {started}; exec sleep 300")
    project = world.project()
    project.write("new.py", "")
    project.commit()

    with subprocess.Popen(["lsp-recorder", "review"], cwd=project.root, env=world.env) as review:
        server = int(eventually(lambda: started.exists() and started.read_text()))
        review.send_signal(ending)

    assert review.returncode == 128 + ending
    assert not psutil.pid_exists(server)
    assert list((world.folder / "tmp").iterdir()) == []

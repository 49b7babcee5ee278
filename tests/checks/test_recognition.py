import os

import pytest

from lsp_recorder.shell.checks.recognise import recognise
from lsp_recorder.shell.checks.scope import scope_of
from lsp_recorder.shell.syntax import parse

POE = "[tool.poe.tasks]\nunit = {cmd = 'pytest'}\ngate = ['unit', {shell = 'mypy .'}]"
HATCH = "[tool.hatch.envs.main.scripts]\nunit = 'pytest {args}'\ngate = ['unit', 'mypy .']"
PDM = "[tool.pdm.scripts]\nunit = 'pytest'\ngate = {composite = ['unit', 'mypy .']}"
NOX = "import nox\n@nox.session\ndef gate(s):\n    s.run('pytest', *s.posargs)\n    s.run('mypy')"
# In each, the task `gate` runs pytest and mypy.
DEFINITIONS = [
    ("npm run gate", "package.json", '{"scripts": {"gate": "npm run u && mypy", "u": "pytest"}}'),
    (
        "yarn gate",
        "package.json",
        '{"scripts": {"gate": "run-s g:*", "g:a": "pytest", "g:b": "mypy"}}',
    ),
    (
        "make gate",
        "Makefile",
        "PY ?= uv run\ngate: u a.txt\n\t@$(PY) \\\n\t mypy\nu:\n\t$(PY) pytest\n",
    ),
    (
        "just gate",
        "justfile",
        "x := 'a'\n[private]\nu *args:\n  pytest {{args}}\ngate: u\n  @mypy\n",
    ),
    (
        "mise run gate",
        "mise.toml",
        "[tasks]\nu = 'pytest'\ngate = {depends = ['u'], run = ['mypy']}",
    ),
    ("mise gate", "mise-tasks/gate/_default", "#!/bin/sh\npytest\nif true; then mypy; fi\n"),
    ("task gate", "Taskfile.yml", "tasks:\n  u: pytest\n  gate:\n    cmds: [{task: u}, mypy]\n"),
    ("tox -e gate", "tox.ini", "[testenv:gate]\ncommands =\n  pytest {posargs}\n  mypy .\n"),
    ("tox -e py312", "tox.toml", "[env_run_base]\ncommands = [['pytest'], ['mypy', '.']]"),
    ("uvx nox -s gate", "noxfile.py", NOX),
    ("uv run poe gate", "pyproject.toml", POE),
    ("hatch run main:gate", "pyproject.toml", HATCH),
    ("pdm run gate", "pyproject.toml", PDM),
]


def command_in(folder, line, files=None):
    for name, text in {".git/HEAD": "", **(files or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return recognise(parse(line, str(folder)).pipelines[-1][0], {})


@pytest.mark.parametrize(
    ("command", "category"),
    [
        ("uv run --with x python -m pytest -q", "test"),
        ("CI=1 timeout 60 npx -y vitest run", "test"),
        (".venv/bin/mypy .", "typecheck"),
        ("pnpm tsc --noEmit", "typecheck"),
        ("fnm exec --using=24 -- corepack pnpm run test", "test"),
        ("asdf exec pytest", "test"),
        ("node --run format:check", "lint"),
        ("npm run test:unit", "test"),
        ("npm run verify", "lint"),
        ("make -j 4 ci", "test"),
        ("make -j test", "test"),
        ("make clean test", "test"),
        ("make install-test-deps", None),
        ("pnpm -w test", "test"),
        ("uv run --directory api pytest", "test"),
        ("python -X dev -m pytest", "test"),
        ("make", "test"),
        ("cargo clippy --all", "lint"),
        ("./ci.sh fast", "lint"),
        ("ruff format .", None),
        ("npm install jest", None),
        ("pytest --version", None),
        ("echo pytest", None),
        ("node app.js", None),
    ],
)
def test_recognition(tmp_path, command, category):
    (tmp_path / "package.json").write_text('{"scripts": {"verify": "eslint ."}}')
    (tmp_path / "Makefile").write_text("ci: unit\n\t@echo done\nunit:\n\t@go test ./...\n")
    found = recognise(parse(command, str(tmp_path)).pipelines[0][0], {"lint": ["ci.sh"]})
    assert next(iter(found.categories()), None) == category


@pytest.mark.parametrize(("line", "name", "text"), DEFINITIONS, ids=[d[0] for d in DEFINITIONS])
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_task_is_what_the_project_defines(tmp_path, line, name, text, save):
    command = command_in(tmp_path, line, {name: save(text)})
    assert [use.tool.name for use in command.uses] == ["pytest", "mypy"]
    assert command.unknown is None


@pytest.mark.parametrize(("line", "name", "text"), DEFINITIONS, ids=[d[0] for d in DEFINITIONS])
def test_a_task_in_a_broken_file_could_be_the_tests(tmp_path, line, name, text):
    command = command_in(tmp_path, line, {name: "{[ ./x\n"})
    assert command.unknown or command.categories() == ["test"]


@pytest.mark.parametrize("line", ["just lint unit", "mise run lint ::: unit", "nox -s lint unit"])
def test_several_tasks_in_one_command(tmp_path, line):
    files = {
        "justfile": "lint:\n  flake8\nunit:\n  pytest\n",
        "mise.toml": "[tasks]\nlint = 'flake8'\nunit = 'pytest'",
        "noxfile.py": "def lint(s): s.run('flake8')\ndef unit(s): s.run('pytest')",
    }
    assert command_in(tmp_path, line, files).categories() == ["test", "lint"]


def test_tasks_that_call_each_other_end(tmp_path):
    files = {"package.json": '{"scripts": {"a": "npm run b; npm run b", "b": "npm run a; jest"}}'}
    assert command_in(tmp_path, "npm run a", files).categories() == ["test"]


def test_the_definition_counts_and_not_the_name(tmp_path):
    files = {"package.json": '{"scripts": {"test": "eslint ."}}', "src/a.js": ""}
    assert command_in(tmp_path, "cd src && npm test", files).categories() == ["lint"]


@pytest.mark.parametrize(
    ("line", "paths", "filters"),
    [
        ("pnpm --filter shop test", ["apps/web/src"], []),
        ("npm test -w @bikes/shop -- cart", ["apps/web/src"], ["cart"]),
        ("yarn workspace shop test -t adds", ["apps/web/src"], ["-t adds"]),
        ("make test ARGS=apps", ["apps"], []),
        ("pytest --ignore=apps", ["."], ["--ignore apps"]),
        ("node --test", ["."], []),
        ("cargo test -p core rent", ["crates/c"], ["rent"]),
        ("go test -run=Rent ./apps/... -o crates", ["apps"], ["-run Rent"]),
        ("pytest apps/web/src/a.py::test_a -n 2", ["apps/web/src/a.py::test_a"], []),
        ("python -m unittest tests.test_a", ["."], ["tests.test_a"]),
    ],
)
def test_scope(tmp_path, line, paths, filters):
    files = {
        "apps/web/package.json": '{"name": "@bikes/shop", "scripts": {"test": "vitest run src"}}',
        "apps/web/src/a.py": "",
        "crates/c/Cargo.toml": "[package]\nname = 'core'",
    }
    [scope] = map(scope_of, command_in(tmp_path, line, files).uses)
    assert [os.path.relpath(path, tmp_path) for path in scope.paths] == paths
    assert scope.filters == filters


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("./scripts/all --token abc", "./scripts/all"),
        ("bash tools/run.sh", "bash tools/run.sh"),
        ("python -m bikes.selfcheck", "python -m bikes.selfcheck"),
        ("buck2 test //...", "buck2 test"),
        ("cargo xtask ci", "cargo xtask ci"),
        ("npm run gate", "npm run gate"),
        ("python -c 'import pytest; pytest.main()'", "python"),
        ("python -c 'print(1)'", None),
        ("uv run python -c 'print(1)'", None),
        ("python tools/generate.py", None),
        ("npm install jest", None),
        ("npm ci", None),
        ("pip install pytest", None),
        ("npm run format", None),
        ("go run ./cmd/bikes", None),
        ("git diff test_a.py", None),
        ("ls tests", None),
        ("rm -rf tests", None),
    ],
)
def test_what_could_have_been_the_tests(tmp_path, line, label):
    assert command_in(tmp_path, line).unknown == label

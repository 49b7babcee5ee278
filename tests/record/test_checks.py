import pytest

from lsp_recorder.model.steps import Check
from lsp_recorder.record.checks.output_of_tests import TEST_READERS
from lsp_recorder.record.checks.recognise import recognise
from lsp_recorder.record.checks.tally import clean
from lsp_recorder.record.shell.syntax import parse
from lsp_recorder.record.timeline.unfixed_failures import standing_failures
from tests.support.player import Player
from tests.support.world import ROOT, World

OUTPUTS = sorted((ROOT / "fixtures/test-output").iterdir())


@pytest.mark.parametrize("path", OUTPUTS, ids=lambda path: path.stem)
def test_each_real_output_is_read_by_its_own_reader_and_no_other(path):
    read = {name: list(reader(clean(path.read_text()))) for name, reader in TEST_READERS.items()}
    [(name, [tally])] = [(name, tallies) for name, tallies in read.items() if tallies]
    assert path.stem.startswith(name.split()[0])
    expected = {"pass": (3, 0, 1), "fail": (2, 1, 1), "none": (0, 0, 0)}[
        path.stem.rpartition("-")[2]
    ]
    if path.stem in ("go-pass", "go-fail"):
        expected = (None, expected[1], None)
    assert (tally.passed, tally.failed, tally.skipped) == expected
    assert ["adds" in name.lower() for name in tally.failing] == [True] * expected[1]


@pytest.mark.parametrize(
    ("command", "category"),
    [
        ("uv run --with x python -m pytest -q", "test"),
        ("CI=1 timeout 60 npx -y vitest run", "test"),
        (".venv/bin/mypy .", "typecheck"),
        ("pnpm tsc --noEmit", "typecheck"),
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


RUNS = {
    "pytest -q good": [("ok", None, 1)],
    "cd good && pytest": [("ok", None, 1)],
    "pytest -q bad | tail -3": [("failed", None, 0)],
    "pytest bad || true": [("failed", None, 0)],
    "pytest -q good 2>&1 | tail -1; false": [("ok", None, 1)],
    "pytest bad > /dev/null; true": [("unknown", "hidden", None)],
    "set -o pipefail; pytest bad | wc -l": [("failed", None, None)],
    "pytest good -k nothing; true": [("unknown", "no-tests", 0)],
    "false && pytest good": [("unknown", "hidden", None)],
    "if pytest bad >/dev/null; then :; fi": [("unknown", "hidden", None)],
    "pytest -q bad; pytest -q good": [("failed", None, 0), ("ok", None, 1)],
    "make check": [("failed", None, 0)],
    "echo 'Command timed out'; pytest bad >/dev/null": [("failed", None, None)],
    "timeout 0.01 pytest good": [("unknown", "timeout", None)],
}


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("checks"))
    world.offer("pytest")
    world.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    files = {
        "good/test_a.py": "def test_a(): pass\n",
        "bad/test_b.py": "def test_b(): assert 0, 'OUTPUT'\n",
    }
    project = world.project(
        files={**files, "Makefile": "check:\n\t-pytest bad\n", ".gitignore": "__pycache__\n"}
    )
    agent = Player(project)
    for command in RUNS:
        agent.bash(command)
    report = project.report()
    assert "OUTPUT" not in str(report)
    calls = [step["id"] for step in report["process"]["steps"] if step["kind"] == "tool"]
    checks = report["verification"]["checks"]
    return {
        command: [c for c in checks if c["call"] == call]
        for command, call in zip(RUNS, calls, strict=True)
    }


@pytest.mark.parametrize("command", RUNS)
def test_outcomes_of_real_runs(played, command):
    assert [(c["outcome"], c["reason"], c["passed"]) for c in played[command]] == RUNS[command]


@pytest.mark.parametrize(
    ("failing", "later", "stands"),
    [
        ("a/test_a.py::test_adds", {}, False),
        ("a/test_a.py::test_adds", {"scope": ["a"]}, False),
        ("a/test_a.py::test_adds", {"scope": ["ab"]}, True),
        ("a/test_a.py::test_adds", {"filter": "-k adds"}, False),
        ("a/test_a.py::test_adds", {"filter": "-k other"}, True),
        ("a/test_a.py::test_adds", {"outcome": "unknown", "reason": "background"}, True),
        ("a/test_a.py::test_adds", {"outcome": "unknown", "reason": "timeout"}, True),
        ("TestAdds", {"scope": ["b"]}, True),
        ("TestAdds", {"filter": "-run TestAdds"}, False),
    ],
)
def test_a_failure_stands_until_a_later_run_includes_it(failing, later, stands):
    run = {"id": "1", "session": "s", "time": 1, "name": "tests", "category": "test"}
    failed = Check(**run, outcome="failed", failing=[failing])
    assert (
        standing_failures([failed, Check(**{**run, "outcome": "ok", **later})]) == [failed] * stands
    )

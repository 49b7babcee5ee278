import pytest

from tests.support.player import Player
from tests.support.world import World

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

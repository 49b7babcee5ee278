"""The line about the checks of CI that the agent did not run."""

import json

import pytest

from lsp_recorder.shell.checks.of_ci import checks_of_ci, checks_of_pre_commit
from tests.support.player import Player
from tests.support.world import SHOP

WORKFLOW, GITLAB, HOOKS = ".github/workflows/ci.yml", ".gitlab-ci.yml", ".pre-commit-config.yaml"
PASSED = "1 passed in 0.1s"


def workflow(*steps, on="[push]"):
    listed = "".join(f"      - {step}\n" for step in steps)
    return f"on: {on}\njobs:\n  ci:\n    steps:\n{listed}"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {WORKFLOW: workflow("run: pip install ruff", "run: uv run mypy ${{ matrix.x }}")},
            ["mypy"],
        ),
        ({WORKFLOW: "\ufeff" + workflow("run: pytest").replace("\n", "\r\n")}, ["pytest"]),
        ({WORKFLOW: workflow("uses: golangci/golangci-lint-action@v6")}, ["golangci-lint"]),
        (
            {WORKFLOW: workflow("run: make lint"), "Makefile": "lint:\n\truff check\n"},
            ["ruff check"],
        ),
        (
            {
                WORKFLOW: workflow("{run: npm run verify, working-directory: web}"),
                "web/package.json": '{"scripts": {"verify": "tsc && eslint ."}}',
            },
            ["tsc", "eslint"],
        ),
        (
            {
                WORKFLOW: workflow("run: bun run build"),
                "package.json": '{"scripts": {"build": "bun run build:css", "build:css": "./css"}}',
            },
            ["bun run build"],
        ),
        ({WORKFLOW: workflow("run: npm --silent run lint")}, ["npm run lint"]),
        ({WORKFLOW: workflow("run: make docs lint test")}, ["make lint", "make test"]),
        ({WORKFLOW: workflow("run: tox -e lint")}, ["tox -e lint"]),
        ({WORKFLOW: workflow("run: pytest", on="{push: {tags: [v1]}}")}, []),
        ({WORKFLOW: workflow("run: pytest", on="workflow_dispatch")}, []),
        ({WORKFLOW: workflow("{run: mypy, continue-on-error: true}")}, []),
        ({WORKFLOW: "on: [push\n"}, []),
        ({GITLAB: ".base:\n  script: [mypy]\ntypes:\n  extends: .base\n"}, ["mypy"]),
        ({GITLAB: "a:\n  script:\n    - !reference [.b, script]\n    - pytest\n"}, ["pytest"]),
        (
            {GITLAB: "include: [{local: /ci/a.yml}]\n", "ci/a.yml": "a: {script: go vet}"},
            ["go vet"],
        ),
        ({GITLAB: "include: ci/*.yml\n", "ci/a.yml": "a: {script: go vet}"}, ["go vet"]),
        ({GITLAB: "spec: {inputs: {a: }}\n---\na: {script: mypy}"}, ["mypy"]),
        ({WORKFLOW: workflow("{run: mypy, if: false}")}, []),
        (
            {
                WORKFLOW: workflow("uses: ./.github/actions/lint"),
                ".github/actions/lint/action.yml": "runs: {steps: [{run: mypy}]}",
            },
            ["mypy"],
        ),
        ({GITLAB: "a: {script: mypy, allow_failure: true}"}, []),
        (
            {HOOKS: "repos: [{hooks: [{id: ruff}, {id: ruff-format}, {id: check-yaml}]}]"},
            ["ruff check", "ruff format --check"],
        ),
        ({HOOKS: "repos: [{hooks: [{id: types, entry: uv run mypy}]}]"}, ["mypy"]),
    ],
)
def test_what_the_settings_run(tmp_path, files, expected):
    for name, text in {**files, ".git/HEAD": ""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, newline="")
    found = [*checks_of_ci(tmp_path, {}), *checks_of_pre_commit(tmp_path, {})]
    assert list(dict.fromkeys(each.command for each in found)) == expected


def test_it_is_a_line_that_the_agent_is_told_once_for_a_commit_and_no_finding(world):
    steps = ("run: ruff format --check .", "run: mypy", "run: ruff check", "run: pytest")
    project = world.project(files={**SHOP, WORKFLOW: workflow(*steps)})
    project.cli("init", "--tell-agent")
    agent = Player(project)
    agent.ran("mypy", "Success: no issues found in 2 source files")
    agent.write("shop/fee.py", "FEE = 1\n")
    agent.ran("prettier --write README.md && pytest", PASSED)
    agent.ran("mypy shop/cart.py", "Success: no issues found in 1 source file")
    told = json.loads(agent.stop())["reason"]
    assert "runs `ruff format --check`, `mypy`, `ruff check`." in told

    agent.ran("ruff format .")
    agent.ran("ruff check docs", "All checks passed!")
    assert agent.stop() == ""
    agent.commit()
    report = project.report("HEAD")
    assert (report["verification"]["not_run"], report["findings"]) == (["mypy"], [])
    for command in ("report", "review"):
        assert "CI or pre-commit runs `mypy`." in project.cli(command, "HEAD").stdout

    agent.prompt("Raise the fee")
    agent.write("shop/fee.py", "FEE = 2\n")
    assert "`mypy`" in json.loads(agent.stop())["reason"]

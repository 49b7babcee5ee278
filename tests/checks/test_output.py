import pytest

from lsp_recorder.model.events import Call, CallEnded
from lsp_recorder.shell.checks.output_of_others import VERDICTS
from lsp_recorder.shell.checks.output_of_tests import TEST_READERS
from lsp_recorder.shell.checks.places import files_named
from lsp_recorder.shell.checks.runs import runs_in
from lsp_recorder.shell.checks.tally import clean
from lsp_recorder.shell.syntax import parse
from tests.support.world import ROOT

OUTPUTS, VERDICT_OUTPUTS, RUNNER_OUTPUTS = (
    sorted((ROOT / f"fixtures/{kind}-output").iterdir()) for kind in ("test", "check", "runner")
)
NO_COVERAGE = "FAIL Required test coverage of 100% not reached. Total coverage: 33.33%"
GO_OK = "ok  \texample.org/bikes\t0.2s"
GO_FAILED = "--- FAIL: TestRent (0.00s)\nFAIL\texample.org/bikes\t0.2s"


def results(folder, command, output, status=0):
    call = Call("", "", "Bash", "shell", str(folder))
    ended = CallEnded(call, "ok", exit_code=status, output=output)
    runs, _ = runs_in(parse(command, str(folder)), ended, {})
    return [f"{run.command.categories()[0]} {run.reason or run.outcome}" for run in runs]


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


@pytest.mark.parametrize("path", [p for p in OUTPUTS if "none" not in p.stem], ids=lambda p: p.stem)
@pytest.mark.parametrize("command", ["./ci | tail -99", "git commit -m work | cat"])
def test_tests_are_known_by_their_output_whatever_printed_it(tmp_path, path, command):
    expected = "test ok" if path.stem.endswith("pass") else "test failed"
    assert results(tmp_path, command, path.read_text()) == [expected]


@pytest.mark.parametrize("path", VERDICT_OUTPUTS, ids=lambda path: path.stem)
def test_real_verdicts_of_linters_and_compilers(path):
    tool, _, result = path.stem.rpartition("-")
    [verdict] = [v for name, v in VERDICTS.items() if name.replace(" ", "-").startswith(tool)][:1]
    [tally] = verdict.read(clean(path.read_text()))
    assert (tally.is_good, tally.is_bad) == (result == "pass", result == "fail")


@pytest.mark.parametrize("path", RUNNER_OUTPUTS, ids=lambda path: path.stem)
def test_a_runners_last_line_tells_the_result_behind_tail(tmp_path, path):
    definitions = {
        "package.json": '{"scripts": {"lint": "./style"}}',
        "Makefile": "lint:\n\t./style\n",
        "justfile": "lint:\n  ./style\n",
        "mise.toml": "[tasks]\nlint = './style'\n",
        "Taskfile.yml": "tasks: {lint: ./style}\n",
    }
    for name, text in definitions.items():
        (tmp_path / name).write_text(text)
    runner, result = path.stem.split("-")
    command = f"{runner} run lint" if runner in ("npm", "pnpm", "bun", "mise") else f"{runner} lint"

    expected = "hidden" if runner == "npm" else {"pass": "ok", "fail": "failed"}[result]
    assert results(tmp_path, f"{command} 2>&1 | tail -3", path.read_text()) == [f"lint {expected}"]


@pytest.mark.parametrize(
    ("command", "output", "status", "expected"),
    [
        ("mise run test", GO_OK, 0, ["test ok"]),
        ("mise exec -- golangci-lint run", "0 issues.", 0, ["lint ok"]),
        ("node --run typecheck", "", 0, ["typecheck ok"]),
        ("pnpm --filter site exec tsc --noEmit", "", 0, ["typecheck ok"]),
        ("bun test 2>&1 | tail -3", " 0 fail\n 3 expect() calls\nRan 3 tests", 0, ["test ok"]),
        ("pnpm lint 2>&1 | tail -2", " ELIFECYCLE  Command failed.", 0, ["lint failed"]),
        ("docker compose run app pytest", "app-1  | 3 passed in 0.1s", 0, ["test ok"]),
        # Silence
        ("npx tsc --noEmit 2>&1 | head -20", "", 0, ["typecheck ok"]),
        ("go build ./... 2>&1 | head", "", 0, ["build ok"]),
        ("go build ./... 2>/dev/null | head", "", 0, ["build hidden"]),
        ("npx tsc --noEmit | grep rent.ts | head", "", 0, ["typecheck hidden"]),
        ("npx tsc --noEmit > log; true", "", 0, ["typecheck hidden"]),
        ("pytest | tail", "", 0, ["test hidden"]),
        ("tsc 2>&1 | head", "bash: tsc: command not found", 0, ["typecheck not-found"]),
        # Filters that may have dropped a package's failure
        ("go test ./... | head -1", GO_OK, 0, ["test hidden"]),
        ("go test ./... | head -50", GO_OK, 0, ["test ok"]),
        ("go test ./... | grep bikes", GO_OK, 0, ["test hidden"]),
        ("go test ./... | grep -E 'ok|FAIL'", GO_OK, 0, ["test ok"]),
        ("go test ./... | tail -2", f"{GO_OK}\nFAIL", 0, ["test failed"]),
        ("npm test --workspaces 2>&1 | tail -1", "3 passed in 0.1s", 0, ["test hidden"]),
        ("pnpm -r test | tail -1", "Error: ERR_PNPM_RECURSIVE_FAIL", 0, ["test failed"]),
        ("mocha | head -1", "  1 passing (3ms)", 0, ["test hidden"]),
        ("playwright test | tail -1", "  6 passed (9.1s)", 0, ["test hidden"]),
        ("npx tsc | head -2", "> bikes@1.0.0 typecheck\n> tsc", 0, ["typecheck hidden"]),
        # A run can fail, though it counts no failing test
        ("pytest | tail -3", "!!!! KeyboardInterrupt !!!!\n1 passed in 0.1s", 0, ["test failed"]),
        ("pytest | tail -2", f"{NO_COVERAGE}\n1 passed in 0.1s", 0, ["test failed"]),
        ("vitest | tail", "      Tests  1 passed (1)\n     Errors  1 error", 0, ["test failed"]),
        ("cargo test | tail", "test result: ok. 2 passed\nerror: test failed", 0, ["test failed"]),
        ("tox | tail", "3 passed in 0.1s\n  evaluation failed :( (2 seconds)", 0, ["test failed"]),
        ("nox | tail", "3 passed in 0.1s\nnox > Session tests failed.", 0, ["test failed"]),
        ("pytest -v | head", "a.py::test_a FAILED   [ 50%]", 0, ["test failed"]),
        # An exit status that is not the tests'
        ("npm test", "no tests yet", 0, ["test no-tests"]),
        ("npm run test --if-present", "", 0, []),
        ("make test", "make: [Makefile:2: test] Error 1 (ignored)", 0, ["test hidden"]),
        ('pytest >/dev/null; echo "exit=$?"', "exit=1", 0, ["test failed"]),
        # Several commands in one call
        ("pytest a.py && pytest b.py", "FAILED b.py::test_b", 1, ["test ok", "test failed"]),
        ("go build ./... && mise run test", GO_FAILED, 1, ["build ok", "test failed"]),
        ("go vet ./... && go test ./...", "./rent.go:4:2: undefined: rate", 1, ["lint failed"]),
        ("golangci-lint run && make test", "0 issues.", 2, ["lint ok", "test failed"]),
        ("tsc && eslint .", "", 1, ["typecheck hidden", "lint hidden"]),
        ("pytest || tsc", "", 0, ["test hidden", "typecheck hidden"]),
        ("pytest && git commit -m work", "3 passed in 0.1s\nnothing to commit", 1, ["test ok"]),
        ("git commit -m work", "$ tsc --noEmit\n[main 1a2b3c4] work", 0, ["typecheck ok"]),
        ("git commit -m work", "pytest..........Failed", 1, ["test failed"]),
        # Text that is only read
        ("cat ci.log", GO_FAILED, 0, []),
        ("gh run view --log", GO_FAILED, 0, []),
        ("git log -1", "3 passed in 0.1s", 0, []),
    ],
)
def test_results(tmp_path, command, output, status, expected):
    assert results(tmp_path, command, output, status) == expected


DOTS = "." * 72 + " [ 80%]\n" + "..s." + " " * 68 + " [100%]"
TAP = "1..3\nok 1 one day\n{} 2 two days\nok 3 later # skip"


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("pytest -qq | tail -4", DOTS, ["test ok"]),
        ("pytest -qq | tail -4", DOTS.replace("s", "F"), ["test failed"]),
        ("pytest -qq | head -1", DOTS.partition("\n")[0], ["test hidden"]),
        ("bats tests", TAP.format("ok"), ["test ok"]),
        ("bats tests", TAP.format("not ok"), ["test failed"]),
        ("./ci", TAP.format("ok"), ["test ok"]),
        ("bats tests", TAP.format("ok").rpartition("\n")[0], ["test hidden"]),
        ("mise run test", "[test] $ ./all\nFinished in 3.1s\n", ["test ok"]),
        ("mise run test", "Finished in 3.1s\n[test] ERROR task failed", ["test failed"]),
        ("mise run test", "[test] $ ./all\nstill going\n", ["test hidden"]),
    ],
)
def test_a_result_is_read_with_no_exit_status(tmp_path, command, output, expected):
    assert results(tmp_path, command, output, status=None) == expected


def test_a_failing_tests_name_is_whole():
    output = "FAILED test_a.py::test_rent[two days - late] - assert 0\n1 failed in 0.1s"
    [tally] = TEST_READERS["pytest"](output)
    assert tally.failing == ["test_a.py::test_rent[two days - late]"]


@pytest.mark.parametrize(
    "path", [p for p in VERDICT_OUTPUTS if p.stem.endswith("fail")], ids=lambda path: path.stem
)
def test_each_real_failure_names_its_file(path):
    assert files_named(clean(path.read_text()))


@pytest.mark.parametrize(
    "output",
    [
        "warning: unused variable\n --> src/a.rs:1:5",
        "a.py:3: note: See the docs",
        "/work/a.ts\n  1:5  warning  Unused",
        "a.ts(1,9): error TS2307: Cannot find module 'zod' or its corresponding type declarations.",
    ],
)
def test_a_warning_or_a_missing_package_is_no_place_at_fault(output):
    assert files_named(output) == []

import pytest

from lsp_recorder.model.steps import Check, CheckPart
from lsp_recorder.record.timeline.unfixed_failures import open_failures


def run(name, outcome="ok", category="test", **fields):
    return Check(
        id="1", session="s", time=1, name=name, category=category, outcome=outcome, **fields
    )


def parts(**outcomes):
    categories = {"pytest": "test", "mypy": "typecheck"}
    return [CheckPart(tool=t, category=categories[t], outcome=o) for t, o in outcomes.items()]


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
        ("TestAdds", {"scope": ["b"]}, False),
        ("TestAdds", {"filter": "-run TestAdds"}, False),
    ],
)
def test_a_failure_stands_until_a_later_run_includes_it(failing, later, stands):
    run = {"id": "1", "session": "s", "time": 1, "name": "tests", "category": "test"}
    failed = Check(**run, outcome="failed", failing=[failing])
    assert open_failures([failed, Check(**{**run, "outcome": "ok", **later})]) == [failed] * stands


IN_TWO = run("pytest", "failed", failing=["a/test_a.py::test_adds", "b/test_b.py::test_rounds"])
IN_A_PACKAGE = run("go test", "failed", failing=["TestAdds"], failed_in=["a"])
OF_TYPES = run("make ci", "failed", parts=parts(pytest="ok", mypy="failed"))


@pytest.mark.parametrize(
    ("checks", "stands"),
    [
        ([IN_TWO, run("pytest", scope=["a"])], True),
        ([IN_TWO, run("pytest", scope=["$dir"])], False),
        ([IN_TWO, run("pytest", scope=["a"]), run("pytest", filter="-k rounds")], False),
        ([IN_TWO, run("pytest", filter="-k not adds and not rounds")], True),
        ([IN_TWO, run("make test", parts=parts(pytest="ok"))], False),
        ([IN_TWO, run("jest")], True),
        ([run("jest", "failed", failed=1), run("jest", scope=["a"])], True),
        ([run("jest", "failed"), run("jest", scope=["a"])], False),
        (
            [run("cargo test", "failed", filter="rent --lib"), run("cargo test", filter="rent")],
            False,
        ),
        ([run("pytest", "unknown", reason="not-found")], True),
        ([run("pytest", "unknown", reason="not-found"), run("pytest")], False),
        (
            [
                run("mocha", "failed", failing=["doubles after a week"]),
                run("mocha", filter="-g after noon"),
            ],
            True,
        ),
        ([run("ruff check", "failed", "lint"), run("ruff format --check", category="lint")], True),
        (
            [run("jest", "failed", scope=["b"], state="1"), run("jest", scope=["a"], state="2")],
            True,
        ),
        ([run("jest", state="1"), run("jest", "failed", state="1")], True),
        ([IN_TWO, run("pytest", filter="--lf")], False),
        ([IN_TWO, run("pytest", filter="--ignore a/test_a.py")], True),
        ([IN_TWO, run("pytest", filter="--ignore slow")], False),
        ([run("jest", "failed", state="1"), run("jest", "unknown", state="1")], True),
        (
            [
                run("mypy", "failed", "typecheck", failed_in=["a.py"]),
                run("mypy", category="typecheck", scope=["a.py"]),
            ],
            False,
        ),
        ([IN_A_PACKAGE, run("go test", scope=["a"])], False),
        ([IN_A_PACKAGE, run("go test", scope=["b"], filter="-run Adds")], True),
        ([OF_TYPES, run("pytest")], True),
        ([OF_TYPES, run("mypy", category="typecheck")], False),
        ([run("npm lint:fix", "failed", "lint"), run("npm lint", category="lint")], False),
        ([run("npm lint", "failed", "lint"), run("npm lint:fix", category="lint")], False),
        ([run("npm test:e2e", "failed"), run("npm test:unit")], True),
        (
            [
                run("pnpm test", "failed", filter="--filter a"),
                run("pnpm test", filter="--filter b"),
            ],
            True,
        ),
        ([run("go build", "failed", "build"), run("go test")], False),
        ([run("go test", "failed", scope=["e2e"], suite="-tags e2e"), run("go test")], True),
    ],
)
def test_a_result_replaces_only_what_it_can_have_covered(checks, stands):
    assert bool(open_failures(checks)) == stands

import pytest

from lsp_recorder.record.claims import claims_in
from tests.support.player import Player

PASSED = "3 passed in 0.1s"
FAILED = "FAILED test_price.py::test_total - assert 0\n1 failed, 2 passed in 0.1s"
EDIT, OTHER_EDIT = ("edit", "shop/pricing.py"), ("edit", "shop/cart.py")
LONG = "- Renamed one helper in the rental module.\n" * 30
NO_TESTS = ["unsupported-claim blind-spot", "untested-edit blind-spot"]


@pytest.mark.parametrize(
    ("text", "about"),
    [
        ("All 12 tests pass.", ["tests"]),
        ("Done; the test suite is green, no failures.", ["tests"]),
        ("**Tests:** all passing", ["tests"]),
        ("Tests and mypy pass.", ["tests", "types"]),
        ("There are no type errors.", ["types"]),
        ("テストはすべて通りました。", ["tests"]),
        ("I checked shop/cart.py and `invoice.py` for regressions.", ["file", "file"]),
        ("Fixed the bug that failed before; all tests pass.", ["tests"]),
        ("Documented how to run pytest to get a clean result.", []),
        ("Updated the tests to pass currency.", []),
        ("I added two tests successfully.", []),
        ("I changed the types so callers pass strings.", []),
        ("I could not run the tests.", []),
        ("The tests don't pass yet.", []),
        ("The tests should pass now.", []),
        ("11 tests passed, 1 failed.", []),
        ("Run pytest to confirm the tests pass.", []),
        ("The test passes a list to total.", []),
        ("I have not checked shop/cart.py.", []),
        ("I added tests for the discount.", []),
        ("The tests pass and no warnings remain.", ["tests"]),
        ("Tests (41 pass) and the linter are fine.", ["tests"]),
        ("Added six tests, all passing.", ["tests"]),
        ("Every check passes.", ["tests"]),
        ("Validation passed with 12 tests and a dry run.", ["tests"]),
        ("`make test`, `make site` and `npm run size` pass.", ["tests"]),
        ("41 tests pass, typecheck clean.", ["tests", "types"]),
        ("| Check | Result |\n|---|---|\n| Tests | ✅ |\n| `mypy` | passed |", ["tests", "types"]),
        ("- **Unit tests**: 12/12 passing", ["tests"]),
        ("The hooks passed (lint, tests).", ["tests"]),
        ("37/40 tests passed, which has nothing to do with this change.", []),
        ("Next: tidy up while keeping tests green.", []),
        ("- [ ] All tests pass", []),
        ("The deploy job runs only after the tests pass.", []),
        ("The release script checks that the tests pass.", []),
        ("You said the tests pass on your machine.", []),
        ("The hook now prints `All tests passed`.", []),
        ("- `pytest -q`: 12 passed", ["tests"]),
        ("All tests pass, so this should be safe to merge.", ["tests"]),
        ("All tests pass, including the one that previously failed.", ["tests"]),
        ("```\n3 tests passed\n```", []),
        ('The banner now reads "tests passing".', []),
        ("- ✅ Tests for the discount", []),
    ],
)
def test_what_counts_as_a_claim(text, about):
    assert [claim.about for claim in claims_in(text)] == about


def play(project, events):
    return play_on(Player(project), events)


def play_on(agent, events):
    for number, event in enumerate(events):
        if event[0] == "edit":
            agent.write(event[1], f"value = {number}\n")
        else:
            agent.ran(*event)
    return agent


def findings(report):
    return sorted(f"{finding['kind']} {finding['level']}" for finding in report["findings"])


@pytest.mark.parametrize(
    ("events", "words", "expected", "standing"),
    [
        ([EDIT, ("ls",), ("git diff",)], f"{LONG}All tests pass.", NO_TESTS, "unsupported"),
        ([EDIT, ("mise run test", PASSED)], "All tests pass.", [], "borne out"),
        ([EDIT, ("./scripts/all", "fine")], "All tests pass.", [], "unconfirmed"),
        ([("./scripts/all", "fine"), EDIT], "All tests pass.", NO_TESTS, "unsupported"),
        ([("npm test",), EDIT, ("npm test | tail -1", "done")], "Tests pass.", [], "unconfirmed"),
        ([EDIT, ("npx tsc | head",), ("pytest", PASSED)], "Type check passes.", [], "borne out"),
        (
            [EDIT, ("pytest", PASSED), ("edit", "package.json"), ("edit", ".env.example")],
            "Tests pass.",
            [],
            "borne out",
        ),
        (
            [EDIT, ("pytest", FAILED, 1), ("pytest shop/cart.py", PASSED)],
            "All tests pass.",
            ["failed-check problem", "unsupported-claim problem"],
            "contradicted",
        ),
        (
            [EDIT, ("pytest", FAILED, 1), ("pytest shop/cart.py", PASSED)],
            "The cart's tests pass.",
            ["failed-check problem"],
            "borne out",
        ),
        (
            [("pytest", FAILED, 1), EDIT],
            "Tests pass.",
            NO_TESTS,
            "unsupported",
        ),
        (
            [EDIT, ("pytest", FAILED, 1)],
            "The new tests pass.",
            ["failed-check problem"],
            "unconfirmed",
        ),
        (
            [EDIT, ("pytest", FAILED, 1)],
            "All 3 tests pass.",
            ["failed-check problem", "unsupported-claim problem"],
            "contradicted",
        ),
        ([EDIT, ("pytest | tail -1", "1 failed in 0.1s")], "All tests pass.", [], "unconfirmed"),
    ],
)
def test_a_claim_is_a_problem_only_where_a_fact_contradicts_it(
    project, events, words, expected, standing
):
    agent = play(project, events)
    agent.commit()
    agent.stop(words)
    report = project.report("HEAD")
    assert findings(report) == expected
    assert [claim["standing"] for claim in report["reasoning"]["claims"]] == [standing]


@pytest.mark.parametrize(
    ("before", "after", "expected", "verdict"),
    [
        ([EDIT], [("pytest", PASSED)], [], "tests passed on this code"),
        ([("pytest", FAILED, 1), EDIT], [("pytest", PASSED)], [], "tests passed on this code"),
        ([EDIT], [("pytest", FAILED, 1)], ["failed-check problem"], "tests failed"),
        ([EDIT], [OTHER_EDIT, ("pytest", PASSED)], ["untested-edit blind-spot"], "no tests ran"),
        (
            [EDIT, ("pytest", PASSED)],
            [OTHER_EDIT, ("pytest", FAILED, 1)],
            [],
            "tests passed on this code",
        ),
    ],
)
def test_a_run_after_the_commit_counts_until_the_next_edit(
    project, before, after, expected, verdict
):
    agent = play(project, before)
    agent.commit()
    play_on(agent, after)
    agent.stop()
    assert findings(project.report("HEAD")) == expected
    assert verdict in " ".join(project.cli("report", "HEAD").stdout.lower().split())


def test_a_run_after_the_commit_does_not_count_on_another_checkout(project):
    agent = play(project, [EDIT])
    agent.commit()
    project.git("checkout", "-q", "--detach", "HEAD~")
    agent.ran("pytest", PASSED)
    project.git("checkout", "-q", "-")
    agent.stop()
    assert findings(project.report("HEAD")) == ["untested-edit blind-spot"]


def test_an_unknown_command_is_our_gap_and_status_says_how_to_close_it(project):
    agent = play(project, [EDIT, *[("./scripts/all --fast", "fine")] * 3])
    agent.stop("All tests pass.")
    said = " ".join(project.cli("report").stdout.split())
    assert "could not confirm “All tests pass.”: we could not read what `./scripts/all` did" in said
    assert 'test = ["./scripts/all"]' in project.cli("status").stdout

    project.configure("[checks]\n" + project.json("status")["unknown_commands"][0]["setting"])
    agent.ran("./scripts/all --fast", "fine")
    agent.stop("All tests pass.")
    assert project.report()["reasoning"]["claims"][-1]["standing"] == "borne out"
    assert project.json("status")["unknown_commands"] == []


def test_tests_that_a_git_hook_runs_count(world):
    world.offer("pytest")
    world.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    project = world.project(
        files={"a.py": "x = 0\n", "test_a.py": "from a import x\ndef test_a(): assert x < 2\n"}
    )
    project.write(".git/hooks/pre-commit", "#!/bin/sh\npytest -q\n")
    project.sh("chmod +x .git/hooks/pre-commit")
    agent = Player(project)

    agent.write("a.py", "x = 2\n")
    assert agent.bash("git commit -am work").returncode
    agent.write("a.py", "x = 1\n")
    agent.bash("git commit -am work")
    agent.stop("Committed. All tests pass.")
    assert findings(project.report("HEAD")) == []

    agent.prompt("More")
    agent.write("a.py", "x = 3\n")
    agent.bash("git commit -am more")
    agent.bash("git commit --no-verify -am more")
    assert findings(project.report("HEAD")) == ["failed-check problem"]


def test_each_commit_of_a_range_answers_for_itself(project):
    agent = play(project, [EDIT])
    agent.bash("lsp-recorder annotate --tests yes")
    first = agent.commit()
    agent.prompt("More")
    agent.write("shop/pricing.py", "value = 9\n")
    agent.ran("pytest", PASSED)
    agent.bash("lsp-recorder annotate --tests yes")
    agent.commit()

    for report in (project.report("HEAD~2..HEAD"), project.json("review", "HEAD~2..HEAD")):
        claims = [f for f in report["findings"] if f["kind"] == "unsupported-claim"]
        assert [finding["commit"] for finding in claims] == [first]


def test_a_formatter_after_the_tests_changes_nothing_that_they_ran_on(project):
    agent = Player(project)
    agent.write("new.py", "x = dict(a='b')\n")
    agent.ran("pytest", PASSED)
    agent.bash("""printf 'x = dict(\\n    a="b",\\n)\\n' > new.py""")
    agent.commit()
    assert findings(project.report("HEAD")) == []


def test_a_persons_edit_after_the_tests_is_untested_and_no_fault_of_the_claim(project):
    agent = play(project, [EDIT, ("pytest", PASSED)])
    agent.stop("All tests pass.")
    project.write(EDIT[1], project.read(EDIT[1]) + "more = 1\n")
    project.commit()
    [finding] = project.report("HEAD")["findings"]
    assert finding["message"] == "changed after the last test run (pytest), by no recorded edit"


@pytest.mark.parametrize(("then", "stands"), [("cargo fmt", False), ("ls", True)])
def test_running_the_formatter_mends_a_failed_format_check(project, then, stands):
    agent = play(project, [("edit", "a.rs"), ("cargo fmt --check", "Diff in a.rs:1:", 1), (then,)])
    agent.commit()
    assert ("failed-check problem" in findings(project.report("HEAD"))) == stands


@pytest.mark.parametrize(
    ("before", "output", "after"),
    [
        ("git stash", FAILED, "git stash pop"),
        ("echo 'value = 9' > shop/pricing.py", FAILED, "echo 'value = 0' > shop/pricing.py"),
        ("echo 'x = 1' > test_try.py", f"FAILED test_try.py::test_x\n{FAILED}", "rm test_try.py"),
    ],
)
def test_a_failure_on_purpose_is_no_finding(project, before, output, after):
    agent = play(project, [EDIT, ("pytest", PASSED)])
    agent.bash(before)
    agent.ran("pytest", output, 1)
    agent.bash(after)
    agent.commit()
    agent.stop("All tests pass.")
    assert findings(project.report("HEAD")) == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python -m shop", ["untested-edit blind-spot"]),
        ("python -m shop test", []),
        ("python -m ward", []),
    ],
)
def test_starting_the_projects_own_program_is_no_test_run(project, command, expected):
    play(project, [("edit", "shop/__main__.py"), (command, "fine")])
    project.commit()
    assert findings(project.report("HEAD")) == expected


def test_a_failure_and_its_claim_are_gone_once_a_later_commit_of_the_range_fixed_it(project):
    agent = play(project, [EDIT, ("pytest", FAILED, 1)])
    agent.commit()
    agent.stop("The tests pass.")
    project.write("README.md", "More\n")
    project.commit()
    both = ["failed-check problem", "unsupported-claim problem"]
    assert findings(project.report("HEAD~2..HEAD")) == both

    project.write(EDIT[1], "value = 5\n")
    project.commit()
    assert findings(project.report("HEAD~3..HEAD")) == []
    assert findings(project.report("HEAD~2")) == both


def test_a_later_run_on_the_same_code_bears_a_claim_out(project):
    agent = play(project, [EDIT])
    agent.stop("All tests pass.")
    agent.prompt("Commit it")
    agent.ran("pytest", PASSED)
    agent.commit()
    assert findings(project.report("HEAD")) == []


@pytest.mark.parametrize("was_tested", [True, False])
def test_a_change_to_a_docstring_needs_no_test(project, was_tested):
    agent = Player(project)
    if was_tested:
        agent.edit("shop/pricing.py", "sum(prices)", "sum(prices, 0)")
        agent.ran("pytest", PASSED)
    agent.edit("shop/pricing.py", "    return", '    """In cents."""\n    return')
    agent.commit()
    assert findings(project.report("HEAD")) == []
    words = "Tests passed on this code" if was_tested else "docs or comments changed"
    assert words in project.cli("report", "HEAD").stdout


def test_a_failing_test_is_a_problem_also_where_its_name_is_not_shared(project):
    project.configure('privacy = "minimal"')
    play(project, [EDIT, ("pytest", FAILED, 1)]).commit()
    assert findings(project.report("HEAD")) == ["failed-check problem"]
    assert "test_total" not in project.all_notes()


def test_a_failure_beside_uncommitted_code_proves_nothing_against_the_commit(project):
    project.write("shop/cart.py", "broken = 1\n")
    play(project, [EDIT, ("pytest", FAILED, 1)]).commit(paths=EDIT[1])
    assert findings(project.report("HEAD")) == []
    assert project.cli("report", "HEAD").stdout.startswith(
        "Tests failed, though this change may not"
    )


def test_an_untested_component_is_folded_and_raises_no_alarm(project):
    play(project, [("edit", "Footer.tsx")]).commit()
    text = project.cli("report", "HEAD").stdout
    assert text.startswith("No tests ran.\nTo check") and "1 UI component is untested" in text

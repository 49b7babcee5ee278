"""What a reviewer reads first, in the terminal."""

import pytest

from lsp_recorder.model.phrases import clipped
from tests.support.player import Player
from tests.support.world import SHOP

PASSED = "1 passed in 0.1s"
FAILED = "FAILED test_fee.py::test_fee - assert 1 == 2\n1 failed in 0.1s"
USER = "from shop.pricing import total\n\nDUE_{} = total([1])\n"


def verdict(project, *command):
    return project.cli(*command).stdout.partition("\n\n")[0]


@pytest.fixture
def branch(world):
    """Two mistakes in two commits, and a person's commit."""
    users = {f"shop/user_{n}.py": USER.format(n) for n in range(6)}
    project = world.project(files={**SHOP, **users, "a_test.py": USER.format(""), "ty.toml": ""})
    project.git("checkout", "-qb", "tax")
    agent = Player(project, "Charge tax")
    agent.read("shop/cart.py")
    agent.edit("shop/pricing.py", "list[int])", "list[int], tax: int)")
    agent.commit("Tax")
    agent.stop("All tests pass.")
    agent.prompt("Add a fee")
    agent.write("shop/fee.py", "FEE: int = 'one'\n")
    agent.commit("Fee")
    project.write("README.md", "Shop\n")
    project.commit("Title")
    return project


def test_a_branch_with_two_mistakes_is_one_screen_with_each_line_once(branch):
    first, second, third = (branch.head(f"HEAD~{n}")[:7] for n in (2, 1, 0))
    text = branch.cli("review", "main..HEAD").stdout
    assert text.startswith(
        "`total` now requires `tax`: 8 calls are broken, and the agent never saw 7.\n"
        "Needs a fix. 1 more problem is listed below.\nNo tests ran.\n\n"
        f"Branch tax: 3 commits, {first} to {third}\n"
    )
    assert f"{first}  Tax\n    Charge tax\n  {second}  Fee\n    Add a fee\n  {third}  Title" in text
    assert f"In {first}, the agent said “All tests pass.”" in text
    assert text.index("\nAsked") < text.index("\nProblems") < text.index("\nBlind spots")
    assert "shop/user_0.py:3  DUE_0 = total([1])" in text and "To do: " in text
    assert "and 2 more, in 2 files (see --all)" in text and "a_test.py" not in text
    assert "Also broken: 1 more, in 1 file" in text and "shop/cart.py" not in text
    assert text.count("No argument provided") == 1 and "unseen-caller" not in text
    assert len(text.splitlines()) < 50

    whole = branch.cli("review", "main..HEAD", "--all").stdout
    places = ["shop/cart.py:5", "a_test.py:3", *(f"shop/user_{n}.py:3" for n in range(6))]
    assert [whole.count(place) for place in places] == [1] * 8
    assert whole.index("a_test.py:3") < whole.index("Also broken:") < whole.index("shop/cart.py:5")
    assert "see --all" not in whole
    for finding in branch.json("review", "main..HEAD")["findings"]:
        assert f"{finding['kind']} {finding['id'][:6]}" in whole
        assert finding["id"][:6] not in text


def test_findings_are_dismissed_by_their_place_from_any_folder(branch):
    def left():
        return {
            (each["path"], each["line"]) for each in branch.json("review", "main..")["findings"]
        }

    before = left()
    places = ("--dismiss", "user_0.py:3:9", "--dismiss", "shop/cart.py:5")
    branch.at("shop").cli("review", *places, "--reason", "Dead code")
    assert before - left() == {("shop/user_0.py", 3), ("shop/cart.py", 5)}
    refusal = branch.cli("review", "--dismiss", "shop/cart.py:1", "--reason", "No", status=2).stderr
    assert "'shop/cart.py:1' names no finding" in refusal


def test_a_call_of_a_name_that_is_gone_is_broken_seen_or_not(world):
    project = world.project(files={**SHOP, "user.py": USER.format("")})
    agent = Player(project)
    agent.read("shop/cart.py")
    agent.edit("shop/pricing.py", "def total", "def net")
    agent.commit()

    findings = project.json("review")["findings"]
    broken = {(each["path"], each["line"]) for each in findings if each["level"] == "problem"}
    assert broken == {("shop/cart.py", 1), ("shop/cart.py", 5), ("user.py", 1), ("user.py", 3)}
    assert verdict(project, "review").startswith(
        "`total` was renamed to `net`: 4 uses are broken, and the agent never saw 2."
    )


def test_a_dismissed_finding_shows_its_reason_with_all_and_leaves_the_log(branch):
    def logged():
        return branch.json("log", "HEAD~2..HEAD~")["commits"][0]["verdict"]

    assert logged() == "1 blind spot, not reviewed"
    [error] = [f for f in branch.json("review", "HEAD~")["findings"] if f["kind"] == "new-error"]
    assert logged() == "1 problem"
    text = branch.cli(
        "review", "HEAD~", "--dismiss", error["id"], "--reason", "It is a demo"
    ).stdout
    assert "apart from those dismissed" in text and "It is a demo" not in text
    assert "Reason: It is a demo" in branch.cli("review", "HEAD~", "--all").stdout
    assert logged() == "1 blind spot"


def test_a_ranges_problem_is_logged_on_its_own_commit_and_dismissed_by_its_id_alone(branch):
    def problems():
        return [each["problems"] for each in branch.json("log", "main..HEAD")["commits"]]

    findings = branch.json("review", "main..HEAD")["findings"]
    assert problems() == [0, 1, 1]
    [error] = [each for each in findings if each["path"] == "shop/fee.py" and each["confirmed"]]
    branch.cli("review", "--dismiss", error["id"][:6], "--reason", "It is a demo")
    assert problems() == [0, 0, 1]
    assert [each["id"] for each in branch.json("review", "main..HEAD")["dismissed"]] == [
        error["id"]
    ]


def test_the_records_part_is_shown_before_the_server_is_asked(branch):
    waiting = branch.cli("review", "HEAD~").stderr
    assert (
        waiting.index("Add a fee") < waiting.index("No tests ran.") < waiting.index("Starting ty")
    )


def test_code_that_no_session_explains_is_in_the_verdict(project):
    Player(project).write("PLAN.md", "Add a fee.\n")
    project.write("shop/fee.py", "FEE = 1\n")
    project.commit()
    for command in ("report", "review"):
        assert "We did not see who changed 1 file." in verdict(project, command, "HEAD")


def test_a_clean_commit_is_short_states_facts_and_the_log_knows_it(project):
    agent = Player(project, "Add a fee")
    agent.write("shop/fee.py", "FEE = 1\n")
    agent.ran("pytest", PASSED)
    agent.commit()

    def logged():
        return project.cli("log", "-n1").stdout.splitlines()[1].split()[1:]

    assert logged() == ["Work", "passed", "Add", "a", "fee"]
    lines = project.cli("review").stdout.splitlines()
    assert lines[:2] == [
        "Tests passed on this code.",
        "The language server found no new errors and no missed callers.",
    ]
    assert len(lines) <= 14
    assert logged() == ["Work", "passed", "no", "findings", "Add", "a", "fee"]
    project.cli("forget", "HEAD")
    assert logged() == ["Work", "(no", "record)"]


def test_only_the_best_three_blind_spots_are_shown(world):
    names = "ABCDE"
    files = {"limits.py": "".join(f"{name} = 1\n" for name in names)}
    for count, name in enumerate(names, 1):
        files |= {f"{name}{n}.py": f"import limits\n\nprint(limits.{name})\n" for n in range(count)}
    project = world.project(files=files)
    agent = Player(project)
    agent.write("limits.py", files["limits.py"].replace("1", "2"))
    agent.ran("pytest", PASSED)
    agent.commit()

    text = project.cli("review").stdout
    assert text.startswith(
        "`E` is now 2, not 1: 5 uses are affected, and the agent never saw them.\nWorth"
    )
    assert [name for name in names if f"`{name}` is now 2" in text] == ["C", "D", "E"]
    assert "and 2 more blind spots (see --all)" in text


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ([], "No tests ran.\nWorth a look: see the blind spot below."),
        ([("pytest", PASSED)], "Tests passed on this code.\nTo check"),
        ([("pytest shop", PASSED)], "The tests in shop passed on this code."),
        ([("pytest -k fee", PASSED)], "Some tests ran on this code, and passed."),
        ([("pytest", FAILED, 1)], "`test_fee` failed on this code.\nNeeds a fix."),
        (
            [("pytest | tail -1", "1 failed in 0.1s")],
            "may not be the cause.\nWorth a look.\nTo check",
        ),
        ([("pytest | grep x", "")], "Tests ran, but their result is not known."),
        ([("./scripts/all", "")], "We could not tell whether tests ran."),
        ([("pytest", "pytest: command not found", 127)], "a run of `pytest` could not start"),
        (
            [("pytest", PASSED), ("ruff check", "shop/fee.py:1:1: N816 no\nFound 1 error.", 1)],
            "`ruff check` failed on this code.\nNeeds a fix, though tests passed",
        ),
        (
            [("pytest", PASSED), ("ruff check", "shop/cart.py:1:1: N816 no\nFound 1 error.", 1)],
            "Tests passed on this code, but a run of `ruff check` failed.\nTo check",
        ),
    ],
)
def test_the_verdict_says_whether_tests_ran(project, runs, words):
    agent = Player(project)
    agent.write("shop/fee.py", "FEE = 1\n")
    for run in runs:
        agent.ran(*run)
    agent.commit()
    assert words in verdict(project, "report", "HEAD")


@pytest.mark.parametrize("by_a_person", [True, False])
def test_tests_of_an_earlier_commit_do_not_speak_for_a_later_one(project, by_a_person):
    agent = Player(project)
    agent.write("shop/fee.py", "FEE = 1\n")
    agent.ran("pytest", PASSED)
    agent.commit()
    (project if by_a_person else agent).write("shop/fee.py", "FEE = 2\n")
    project.commit()

    for command in ("report", "review"):
        assert "The code changed after the last test run" in verdict(project, command, "HEAD~2..")
    kinds = [finding["kind"] for finding in project.json("review", "HEAD~2..")["findings"]]
    assert kinds == ([] if by_a_person else ["untested-edit"])


def test_a_commit_with_no_record_gets_the_advice_that_fits(world):
    def advice(project, commit="HEAD"):
        return project.cli("report", commit).stdout

    project = world.project(init=False)
    assert "Recording is not set up here" in advice(project)
    project.sh("GIT_COMMITTER_DATE='2020-01-01 12:00' git commit --allow-empty -qm Old")
    project.cli("init")
    assert "older than the recording" in advice(project)
    project.sh("git commit --allow-empty -qm Mine")
    assert "No recorded session wrote any of it" in advice(project)
    Player(project).write("a.py", "a = 1\n")
    project.commit()
    project.cli("forget", "HEAD")
    assert "removed with `lsp-recorder forget`" in advice(project)

    project.sh("git commit --allow-empty -qm 'Add a fee (#12)'")
    other = world.clone(project.root, "other")
    assert "lsp-recorder repair" in advice(other)
    assert "sync --fetch" in advice(other, "HEAD~")


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("Charge a fee for returns", "Charge a fee …"),
        ("Charge  a\nfee", "Charge a fee"),
        ("返品には手数料をかけるようにして、請求書にも載せる", "返品には手数料をかけるようにし…"),
    ],
)
def test_text_is_cut_between_words(text, cut):
    assert clipped(text, 16) == cut

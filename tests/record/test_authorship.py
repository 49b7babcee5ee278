"""Whose a change is, when several sessions or a person were at work."""

from contextlib import ExitStack

import pytest

from tests.support.player import Player
from tests.support.world import SHOP, asked_for, prompts, said, session_ids, steps

WRITE = "echo 'made = 1' > made.py"


@pytest.fixture
def generate(world):
    """A command that writes made.py, and does not say so."""
    world.script("generate", WRITE)
    return "generate"


def test_a_lone_agents_script_is_linked_with_its_words(project, generate):
    agent = Player(project, "Generate it")
    agent.bash(generate)
    project.commit()
    report = project.report("HEAD")
    assert (prompts(report), report["sessions"][0]["files"]) == (["Generate it"], ["made.py"])


@pytest.mark.parametrize("slow", ["make slow", "make slow && git commit -qm later"])
@pytest.mark.parametrize("is_over", [True, False])
def test_the_session_that_commits_wins_over_one_that_merely_ran(project, generate, slow, is_over):
    maker, other = Player(project, "Generate it"), Player(project, "PRIVATE")
    with other.call("Bash", command=slow):
        maker.bash(generate)
        if not is_over:
            maker.commit()
    if is_over:
        maker.commit()
    other.stop()
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    assert session_ids(project.report("HEAD")) == [maker.id]
    assert "PRIVATE" not in project.all_notes()
    assert project.json("status")["waiting"] == []


def test_the_much_shorter_call_wins_when_a_person_commits(project, generate):
    maker, other = Player(project, "Generate it"), Player(project, "PRIVATE")
    with other.call("Bash", command="make slow") as result:
        maker.bash(generate)
        result["duration_ms"] = 60_000
    project.commit()
    assert session_ids(project.report("HEAD")) == [maker.id]


def test_a_command_that_mentions_the_file_wins(project):
    maker, other = Player(project, "Generate it"), Player(project, "PRIVATE")
    with other.call("Bash", command="python3 made.py"):
        maker.bash("""python3 -c "open('made.py', 'w').write('made = 1')" """)
    other.commit()
    assert session_ids(project.report("HEAD")) == [maker.id]


def test_eight_scripts_at_once_give_a_stated_doubt_and_nobodys_words(project):
    agents = [Player(project, f"PRIVATE {n}") for n in range(8)]
    with ExitStack() as running:
        for agent in agents:
            running.enter_context(agent.call("Bash", command="make PRIVATE"))["duration_ms"] = 9000
        project.sh(WRITE)
    project.commit()
    for agent in agents:
        agent.stop("PRIVATE words")

    report = project.report("HEAD")
    assert [session["doubtful"] for session in report["sessions"]] == [True] * 8
    assert report["unexplained_files"] == ["made.py"]
    assert "in doubt" in project.cli("report", "HEAD").stdout
    assert "PRIVATE" not in project.all_notes()
    assert "PRIVATE" not in project.cli("why", "made.py:1").stdout


def test_a_call_that_is_still_running_at_the_commit_raises_the_doubt(project, generate):
    one, other = Player(project, "PRIVATE"), Player(project, "PRIVATE too")
    with other.call("Bash", command="make slow"):
        with one.call("Bash", command="make other") as result:
            project.sh(WRITE)
            result["duration_ms"] = 60_000
        project.commit()
    assert "PRIVATE" not in project.all_notes()


def test_a_file_that_a_person_saves_during_a_test_run_is_not_claimed(project):
    agent = Player(project, "Add it")
    agent.write("own.py", "own = 1\n")
    with agent.call("Bash", command="pytest tests/test_mine.py | tail"):
        project.write("tests/test_mine.py", "by_hand = 1\n")
        project.write("tests/__snapshots__/cart.ambr", "total: 3\n")
    project.commit()

    report = project.report("HEAD")
    assert report["sessions"][0]["files"] == ["own.py", "tests/__snapshots__/cart.ambr"]
    assert report["process"]["files_written"] == report["sessions"][0]["files"]
    assert (report["unexplained_files"], prompts(report)) == (["tests/test_mine.py"], ["Add it"])
    assert "in doubt: tests/test_mine.py" in steps(report, "gap")[0]["reason"]


def save_during(project, agent, command, output="", path="shop/cart.py"):
    with agent.call("Bash", command=command) as result:
        project.write(path, project.read(path) + "SAVED = 1\n")
        result["tool_response"] = {"stdout": output}


@pytest.mark.parametrize(
    ("command", "output", "later", "is_agents"),
    [
        ("python3 bench.py", "", "", False),
        ("python3 bench.py; git status", " M shop/cart.py", "", False),
        ("python3 bench.py", "", "git diff", False),
        ("python3 -u bench.py", "", "", False),
        ("pytest tests/test_update.py -k update", "", "", False),
        ("go generate ./...", "", "", False),
        ("npx vitest -u", "", "", True),
        ("python3 bench.py", "wrote shop/cart.py", "", True),
        ("python3 bench.py", "", "git add shop/cart.py", True),
        ("python3 bench.py shop", "", "", True),
        ("python3 gen.py", "", "", True),
        ("ruff format", "", "", True),
        ("git ls-files | xargs sed -i s/a/b/", "", "", True),
    ],
)
def test_a_change_during_a_script_is_the_agents_only_if_something_points_to_the_file(
    world, command, output, later, is_agents
):
    scripts = {"bench.py": "import shop.cart\n", "gen.py": "open('shop/cart.py', 'a')\n"}
    project = world.project(files=SHOP | scripts)
    agent = Player(project, "Measure it")
    save_during(project, agent, command, output)
    if later:
        agent.bash(later)
    project.commit()

    [session] = project.report("HEAD")["sessions"]
    assert session["doubtful"] != is_agents
    assert ("Measure it" in project.all_notes()) == is_agents


def test_a_persons_line_in_a_file_that_the_agent_edited_before_is_not_claimed(project):
    agent = Player(project, "Charge a fee")
    agent.edit("shop/cart.py", "def checkout", "FEE = 3\ndef checkout")
    save_during(project, agent, "python3 bench.py")
    project.commit()
    assert [asked_for(project, f"shop/cart.py:{n}") for n in (4, 7)] == ["Charge a fee", None]
    assert "in doubt: shop/cart.py" in project.report("HEAD")["gaps"][0]


def test_an_event_that_comes_twice_counts_once(project):
    agent = Player(project, prompt=None)
    agent.times = 2
    agent.prompt("Charge a fee")
    agent.edit("shop/cart.py", "def checkout", "FEE = 3\ndef checkout")
    for _ in range(2):
        agent.ran("pytest", "1 passed in 0.1s")
    agent.commit()
    agent.stop("Charged.")

    report = project.report("HEAD")
    assert (prompts(report), said(report)) == (["Charge a fee"], ["Charged."])
    assert (len(steps(report, "tool")), len(steps(report, "check"))) == (4, 2)
    assert asked_for(project, "shop/cart.py:4") == "Charge a fee"


def test_a_line_that_a_person_saves_while_an_edit_waits_for_permission_is_not_claimed(project):
    agent, path = Player(project), "shop/pricing.py"
    with agent.call("Edit", file_path=str(project.root / path)) as result:
        saved = f"{project.read(path)}BY_HAND = 1\n"
        project.write(path, saved.replace("sum", "max"))
        result["tool_response"] = {"originalFile": saved}
    project.commit()
    assert [project.json("why", f"{path}:{line}")["prompt"] for line in (2, 3)] == [
        "Do the work",
        None,
    ]

"""`insights summary`."""

import csv

from tests.support.player import Player
from tests.support.transcripts import Clock, OldClaude

FAILED = "FAILED test_fee.py::test_fee - assert 1 == 2\n1 failed in 0.1s"


def counts(summary, *keys):
    return [summary[key] for key in keys]


def test_it_counts_the_agents_commits_lines_tests_and_contradicted_claims(project):
    agent = Player(project, "Add a fee")
    agent.write("shop/fee.py", "FEE = 1\nMOST = 2\n")
    project.write("shop/fee.py", "FEE = 1\nMOST = 2\nBY_HAND = 3\n")
    project.commit("Fee")
    agent.stop()
    agent.prompt("Add a rate")
    agent.write("shop/rate.py", "RATE = 1\n")
    agent.ran("pytest", "1 passed in 0.1s")
    agent.commit("Rate")
    agent.stop()
    agent.prompt("Test the fee")
    agent.write("test_fee.py", "def test_fee():\n    assert 1 == 2\n")
    agent.ran("pytest", FAILED, status=1)
    agent.commit("Test")
    agent.stop("All tests pass.")

    summary = project.json("insights", "summary")
    assert counts(summary, "commits", "recorded_commits", "lines", "agent_lines") == [4, 3, 17, 5]
    assert counts(summary, "code_commits", "tested_commits", "contradicted_claims") == [3, 1, 1]
    assert [counts(each, "agent", "agent_lines") for each in summary["agents"]] == [
        ["claude-code", 5]
    ]
    assert sum(week["commits"] for week in summary["weeks"]) == 4

    text = project.cli("insights", "summary").stdout
    assert "1 commit has no record" in text and "██░░░░░░  29% of 17" in text
    assert "Dev" not in text and len(text.splitlines()) < 24
    rows = list(
        csv.DictReader(project.cli("insights", "summary", "--format", "csv").stdout.splitlines())
    )
    assert counts(rows[0], "group", "commits", "agent_lines") == ["total", "4", "5"]

    assert "no commit" in project.cli("insights", "summary", "--until", "2001-01-01").stdout
    assert "after" in project.cli("insights", "summary", "--since", "2999-01-01", status=2).stderr


def test_all_repos_covers_those_that_were_set_up_or_imported_and_a_clone_counts_once(world):
    live, imported = world.project("live"), world.project("old", {"a.py": "A = 1\n"}, init=False)
    world.project("never", {"b.py": ""}, init=False)
    agent = Player(live, "Take the dearest")
    agent.edit("shop/pricing.py", "sum", "max")
    agent.commit()
    world.clone(live.root, "clone").cli("init")
    old = OldClaude(imported, Clock(imported), "Count from two")
    old.edit("a.py", "1", "2")
    old.commit("Two")
    imported.cli("import")

    summary = live.at("..").json("insights", "summary", "--all-repos")
    assert counts(summary, "commits", "recorded_commits", "agent_lines") == [4, 2, 2]
    assert [each["repository"] for each in summary["repositories"]] == [
        str(live.root),
        str(imported.root),
    ]
    [model] = [each for each in summary["agents"] if each["model"] == "old-model"]
    assert model["tokens"]["input"] == 20


def test_a_false_claim_counts_against_the_agent_that_made_it(project):
    quiet = OldClaude(project, Clock(project), "Take the dearest")
    quiet.edit("shop/pricing.py", "sum", "max")
    agent = Player(project, "Test the fee")
    agent.write("test_fee.py", "def test_fee():\n    assert 1 == 2\n")
    agent.ran("pytest", FAILED, status=1)
    agent.commit("Test")
    agent.stop("All tests pass.")
    project.cli("import")

    agents = project.json("insights", "summary")["agents"]
    assert {each["model"]: each["contradicted_claims"] for each in agents} == {
        None: 1,
        "old-model": 0,
    }


def test_a_commit_is_of_the_model_that_made_its_edits(project):
    agent = OldClaude(project, Clock(project), "Take the dearest")
    for model, old, new in (("large", "sum", "max"), ("small", "max", "min")):
        agent.model = model
        agent.edit("shop/pricing.py", old, new)
        agent.commit(model)
    project.cli("import")

    assert project.report("HEAD~")["sessions"][0]["model"] == "large"
    agents = project.json("insights", "summary")["agents"]
    assert [counts(each, "model", "commits") for each in agents] == [["large", 1], ["small", 1]]

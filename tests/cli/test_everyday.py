"""`why` on a file, `status` and `recall`."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.player import Player

FEES = "def late(days):\n    if days:\n        days += 1\n        return round(days * 2, 'x')\n"
FORMATTED = FEES.replace("(days * 2, 'x')", '(\n            days * 2,\n            "x",\n        )')


def groups(project, place):
    return [(each["lines"], each["prompt"]) for each in project.json("why", place)["groups"]]


@pytest.fixture
def fees(project):
    agent = Player(project, "Charge late fees")
    agent.write("fées.py", FEES)
    agent.prompt("Cap them at some `CAP`")
    agent.stop("Is 9 right?")
    agent.prompt("yes")
    agent.write("fées.py", f"CAP = 9\n{FEES}")
    agent.commit("Fees")
    return project


def test_why_groups_a_files_lines_by_the_work_that_wrote_them(fees):
    fees.sh("echo 'x = 1' >> fées.py && git commit -qam Mine && echo 'y = 1' >> fées.py")
    assert groups(fees, "fées.py") == [
        ([[1, 1]], "Cap them at some `CAP`"),
        ([[2, 5]], "Charge late fees"),
        ([[6, 6]], None),
        ([[7, 7]], None),
    ]
    assert groups(fees, "fées.py:3-4") == [([[3, 4]], "Charge late fees")]

    text = fees.cli("why", "fées.py").stdout
    today, commit = f"{datetime.now(UTC):%Y-}", fees.head("HEAD~")[:7]
    assert (
        f"Lines 2-5\n  {today}" in text and f"claude-code  {commit}  Fees\n  Asked: Charge" in text
    )
    assert "No record." in text and "Line 7\n  Not committed yet." in text
    for place, cause in (("shop", "is a folder"), ("fées.py:4-2", "FROM-TO"), ("no.py", "no.py")):
        assert cause in fees.cli("why", place, status=2).stderr


def test_why_counts_a_long_history_with_no_record_in_one_row(fees):
    fees.sh("for n in 1 2 3 4 5 6; do echo x$n = 1 >> fées.py; git commit -qam Mine; done")
    text = fees.cli("why", "fées.py").stdout
    assert "6 lines come from 6 commits with no record." in text
    assert "Asked: Charge" in text and "Mine" not in text


def test_status_does_not_alarm_someone_who_only_reads(project):
    project.cli("uninstall")
    text = project.cli("status").stdout
    assert "not set up" in text and "Problem" not in text


def test_why_looks_through_commits_that_only_reformat(fees):
    written = fees.head()
    fees.write("fées.py", f"CAP = 9\n\n\n{FORMATTED}")
    fees.commit("Format")
    fees.sh("git mv fées.py rates.py && sed -i 's/$/\\r/' rates.py && git mv rates.py fées.py")
    fees.commit("Other line ends")

    origin = fees.json("why", "fées.py:8")
    assert (origin["commit"], origin["line"], origin["prompt"]) == (written, 5, "Charge late fees")
    assert origin["reformatted_by"] == [fees.head(), fees.head("HEAD~")]
    assert [lines for lines, _ in groups(fees, "fées.py")] == [[[1, 3]], [[4, 10]]]


def test_a_space_in_a_string_is_no_reformatting(project):
    for text in ('SEPARATOR = ", "\n', 'SEPARATOR = ","\n'):
        project.write("bank.py", text)
        project.commit()
    assert project.json("why", "bank.py:1")["commit"] == project.head()


def test_a_line_of_a_repository_within_this_one_is_not_called_uncommitted(project):
    project.sh("git init -q inner && echo 'A = 1' > inner/a.py")
    assert "in another repository" in project.cli("why", "inner/a.py:1", status=2).stderr


def test_an_indent_that_changes_the_meaning_is_no_reformatting(fees):
    fees.write("fées.py", fees.read("fées.py").replace("        return", "    return"))
    fees.commit("Always return")
    assert fees.json("why", "fées.py:5")["commit"] == fees.head()


def test_status_says_when_pushed_commits_have_unsent_records(world, fees):
    fees.sh(f"git remote add origin {world.bare().root}")
    fees.cli("sync")
    assert fees.json("status")["unsent"] == []
    fees.git("push", "-q", "origin", "main")
    assert "1 pushed commit has a record that was not sent" in fees.cli("status").stdout

    fees.cli("sync")
    other = world.clone(fees.git("remote", "get-url", "origin"), "other")
    other.cli("sync", "--fetch")
    assert fees.json("status")["unsent"] == other.json("status")["unsent"] == []


def test_status_is_not_on_while_nothing_arrives(world, project):
    world.offer("claude")
    project.cli("init", "--agent", "claude-code")
    assert "Recording  set up, but no event has arrived yet" in project.cli("status").stdout
    Player(project).write("a.py", "a = 1\n")
    assert "Recording  on; the last event came at" in project.cli("status").stdout

    row = {"type": "user", "sessionId": "unheard", "cwd": str(project.root), "uuid": "1"}
    row |= {
        "timestamp": datetime.now(UTC).isoformat(),
        "message": {"role": "user", "content": "Hi"},
    }
    transcript = world.home / ".claude/projects/shop/unheard.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text(json.dumps(row) + "\n")
    text = project.cli("status").stdout
    assert "needs attention" in text and "Claude Code has worked here, and no event" in text


def test_recall_finds_what_the_agent_searched_for_and_shows_the_prompt(project):
    agent = Player(project, "Charge late fees")
    agent.grep(r"\bcheckout\b")
    agent.write("a.py", "a = 1\n")
    agent.commit("Work")

    text = project.cli("recall", "checkouts").stdout
    assert "Asked: Charge late fees\n  Matched: the agent's search for “\\bcheckout\\b”" in text
    assert "Matched: fee in the prompt" in project.cli("recall", "fee").stdout


def test_insights_leave_out_rows_that_say_nothing(project):
    agent = Player(project, "Look around")
    agent.ran("make", status=2)
    agent.stop()
    for kind in ("activity", "hotspots", "episodes"):
        assert len(project.cli("insights", kind).stdout.splitlines()) == 1
    assert [spot["file"] for spot in project.json("insights", "hotspots")["hotspots"]] == [None]

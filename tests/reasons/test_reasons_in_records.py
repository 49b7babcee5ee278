"""Passages on their way from a session to a reader."""

import json

import pytest

from tests.support.mcp import McpClient
from tests.support.player import Player
from tests.support.released import SECOND, on_released
from tests.support.transcripts import Clock, OldClaude
from tests.support.world import everything_in, passages

FILES = {
    "bikes.py": "def rent(days):\n    return days * 3\n\n\ndef fine(days):\n    return days + 1\n"
}
NEED = "Renting for a day costs too little"
WAYS = "Two ways:\n1. Add a flat fee to fine().\n2. Charge four a day in rent().\nWhich one?"
INSURER = "The underwriter bills us four a day, so a lower rent would lose money."
TOWN = "The town caps late fees at two, so I add two instead of doubling."


def words(project, *command):
    return " ".join(project.cli(*command).stdout.split())


def session_in(project):
    agent = OldClaude(project, Clock(project), "Word a note to my dentist")
    agent.say("Dear dentist, I am sorry to have missed our appointment.")
    agent.row("user", NEED)
    agent.say(WAYS)
    agent.row("user", "let's do 2 pls")
    agent.say(INSURER)
    agent.edit("bikes.py", "days * 3", "days * 4")
    agent.choose("And late fees?", ["Double", "Add two"], "Add two")
    agent.say(TOWN)
    agent.edit("bikes.py", "days + 1", "days + 2")
    agent.commit("prices")
    agent.say("Both prices are raised.")
    return agent


@pytest.fixture
def priced(world):
    project = world.project(files=FILES)
    session_in(project)
    project.cli("import")
    return project


def test_why_leads_with_the_request_the_decision_and_the_words_before_the_edit(priced):
    lead = priced.cli("why", "bikes.py:2").stdout.split("\n\n")[1]
    assert [" ".join(row.split()) for row in lead.splitlines()] == [
        "Said in the session",
        f"Asked {NEED}",
        "Decided “let's do 2 pls”: Charge four a day in rent(). Not chosen: Add a flat fee to fine().",
        f"Agent {INSURER}",
    ]
    fine = words(priced, "why", "bikes.py:6")
    assert "And late fees? Answer: “Add two”. Not chosen: Double." in fine
    assert TOWN in fine and INSURER not in fine
    assert "Decided: " in words(priced, "why", "bikes.py")


def test_report_review_the_page_and_the_message_have_the_decisions(priced):
    for command in (["report", "HEAD"], ["review"]):
        text = words(priced, *command)
        assert NEED in text and "Not chosen: Double" in text and "these files bikes.py" in text
    assert (
        INSURER
        in priced.cli("report", "HEAD", "--format", "html").stdout.partition('class="said"')[2]
    )

    draft = priced.cli("report", "HEAD", "--format", "commit-message").stdout
    assert f"Task: {NEED}: Charge four a day" in draft
    assert "Alternatives: Add a flat fee to fine(); Double" in draft

    [town] = [
        each for each in priced.report("HEAD")["reasoning"]["passages"] if each["text"] == TOWN
    ]
    assert (town["speaker"], town["role"]) == ("agent", "said")
    assert town["places"] == [{"path": "bikes.py", "lines": [[6, 6]]}]


def test_they_follow_a_squash_onto_a_moved_file_and_reach_a_teammate(world, priced):
    priced.cli("import", "--share")
    priced.sh("sed -i '1i # Prices' bikes.py && git commit -qam Title")
    priced.sh("git reset -q --soft HEAD~2 && git commit -qm Squashed")
    remote = world.bare()
    priced.sh(f"git remote add origin {remote.root} && git push -q origin main")
    priced.cli("sync")

    teammate = world.clone(remote.root, "teammate")
    teammate.cli("sync", "--fetch")
    assert TOWN in words(teammate, "why", "bikes.py:7")
    assert "dentist" not in everything_in(remote)


def test_forget_takes_a_passage_with_its_copies_and_a_prompt_with_its_passages(priced):
    report = priced.report("HEAD")
    ids = {each["text"]: each["id"] for each in report["reasoning"]["passages"]}
    for name in (
        ids[INSURER],
        ids["Both prices are raised."],
        report["intent"]["prompts"][0]["id"],
    ):
        priced.cli("forget", name)
    priced.cli("import")

    kept = json.dumps([priced.report("HEAD"), priced.report()])
    assert [text for text in (INSURER, "Both prices", NEED, TOWN) if text in kept] == [TOWN]


def test_minimal_keeps_none_and_secrets_are_redacted(world):
    for level, wanted in (("minimal", 0), ("standard", 1), ("transcript", 1)):
        project = world.project(level, files=FILES)
        project.configure(f'privacy = "{level}"')
        agent = OldClaude(project, Clock(project), "Word a note to my dentist")
        agent.say("Dear dentist, I am sorry to have missed our appointment.")
        agent.row(
            "user", "Raise the daily rent to four, as the owner of the shop has asked us to do now"
        )
        agent.say("The price list needs password=hunter2hunter2, and it says four a day.")
        agent.edit("bikes.py", "days * 3", "days * 4")
        agent.commit("rent")
        project.cli("import")

        found = str(passages(project.report("HEAD")))
        assert (found.count("price list"), "hunter2" in found, "dentist" in found) == (
            wanted,
            False,
            False,
        )


def test_each_commit_of_a_turn_gets_its_end_when_it_comes(project):
    agent = Player(project, "Add two files, in two commits")
    for name in ("one", "two"):
        agent.write(f"{name}.py", f"{name} = 1\n")
        agent.commit(name)
    agent.stop("Each has a file of its own, since they ship apart.")
    assert "since they ship apart" in words(project, "report", "HEAD~")


def test_no_commit_gets_the_end_of_a_turn_that_also_changed_another_repository(world):
    api, web = world.project("api"), world.project("web")
    agent = Player(api, "Add two files, in two commits")
    agent.write(web.root / "page.py", "page = 1\n")
    for name in ("one", "two"):
        agent.write(f"{name}.py", f"{name} = 1\n")
    agent.stop("Each has a file of its own, since the secret launch needs them apart.")
    for name in ("one", "two"):
        api.git("add", f"{name}.py")
        api.git("commit", "-m", name)
        assert api.report("HEAD")["sessions"]
    assert "secret" not in api.all_notes()


def test_a_reply_brings_the_option_from_a_turn_that_an_earlier_commit_has(world):
    project = world.project(files=FILES)
    agent = Player(project, "Note the owner's name")
    agent.write("owner.txt", "The council\n")
    agent.commit()
    agent.stop(
        f"The owner is noted.\n\n{WAYS}".replace("Add a flat fee to fine()", "Sue the printer")
    )
    agent.prompt("2")
    agent.edit("bikes.py", "days * 3", "days * 4")
    agent.commit()
    assert "“2”: Charge four a day" in words(project, "report", "HEAD")
    assert "owner is noted" not in project.note() and "printer" not in project.note()


def test_why_looks_past_a_move_but_not_past_a_copy(project):
    code = "def surcharge(weekend_days):\n    return weekend_days * INSURANCE_RATE\n"
    agent = Player(project, "Charge more at weekends")
    agent.write("shop/rates.py", f"RATE = 1\n\n\n{code}")
    written = agent.commit()
    project.write("shop/cart.py", project.read("shop/cart.py") + code)
    copied = project.commit("Copy")
    project.write("shop/rates.py", "RATE = 1\n")
    project.write("shop/pricing.py", code + project.read("shop/pricing.py"))
    moved = project.commit("Move")

    origin = project.json("why", "shop/pricing.py:2")
    assert (origin["commit"], origin["path"], origin["line"]) == (written, "shop/rates.py", 5)
    assert (origin["prompt"], origin["moved_by"]) == ("Charge more at weekends", [moved])
    assert project.json("why", "shop/cart.py:7")["commit"] == copied
    assert origin["move"] is None

    agent.prompt("Give extras a file of their own")
    agent.edit("shop/pricing.py", code, "")
    agent.write("shop/extras.py", code)
    again = agent.commit()
    assert project.json("why", "shop/extras.py:2")["move"]["commit"] == again
    shown = words(project, "why", "shop/extras.py:2")
    assert "Asked Charge more at weekends" in shown
    assert f"Said when {again[:7]} moved it here Asked Give extras a file of their own" in shown


def test_the_next_agent_finds_a_reason_and_never_its_own_question(priced):
    priced.cli("init", "--recall")
    assert f"Agent: {INSURER}" in words(priced, "recall", "underwriter")

    agent = Player(priced, "What did the underwriter want of us?")
    agent.read("bikes.py")
    with McpClient(priced) as client:
        found = client.ask_as(agent, "recall", query="underwriter")
        assert INSURER in found and "want of us" not in found
        assert TOWN in client.ask_as(agent, "why", path="bikes.py:6")


def test_import_adds_them_to_an_earlier_releases_record_and_holds_them_back(world):
    project = world.project(files=FILES, init=False)
    session_in(project)
    on_released(project, SECOND).cli("import", "--share")
    assert NEED in words(project, "why", "bikes.py:2")
    assert INSURER not in words(project, "why", "bikes.py:2")

    assert "to 1 earlier record" in project.cli("import").stdout
    assert INSURER in words(project, "why", "bikes.py:2")
    assert "dentist" not in str(passages(project.report("HEAD")))
    assert "underwriter" not in project.all_notes()
    assert "earlier record" not in project.cli("import").stdout

    project.cli("import", "--share")
    assert "underwriter" in project.note()


def test_why_quotes_no_end_of_another_turn_and_no_bare_done(world):
    project = world.project(files=FILES)
    agent = Player(project, "Raise the rent")
    agent.edit("bikes.py", "days * 3", "days * 4")
    agent.stop("Done.")
    agent.prompt("Write up the opening hours")
    agent.write("hours.md", "Closed on Sunday\n" * 9)
    agent.stop("The opening hours are written up, with Sunday closed.")
    project.commit()

    said = words(project, "why", "bikes.py:2")
    assert "The line: return days * 4" in said
    assert "Sunday" not in said and "Agent Done" not in said
    assert "Sunday closed" in words(project, "why", "hours.md:1")
    assert "bikes.py Done" not in words(project, "report", "HEAD")


def test_what_would_be_shared_says_who_spoke(priced):
    rows = priced.cli("import", "--share", "--dry-run").stdout.splitlines()
    assert [row.split()[0] for row in rows if INSURER in row] == ["said"]
    assert [row.split()[0] for row in rows if row.endswith("Add two")] == ["prompt"]

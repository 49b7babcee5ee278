"""What real agents say and are told, live and from their transcripts."""

import re

import pytest

from tests.support.agents import AGENTS, Gemini, OpenCode2
from tests.support.both_ways import from_transcript
from tests.support.claude import bash, call, say
from tests.support.world import passages

HEAD = "def total(prices: list[int]) -> int:"
REASON = "The till counts in cents, so a comment spares the next reader a guess."
PLAN = "Add a comment, since a type would break callers."
OPTIONS = [
    {"label": "Cents", "description": "Integers never round"},
    {"label": "Euros", "description": "As on receipts"},
]
QUESTION = {"question": "Which unit?", "header": "Unit", "multiSelect": False, "options": OPTIONS}


@pytest.mark.parametrize("kind", [*AGENTS, Gemini, OpenCode2])
def test_words_before_an_edit(world, claude, kind):
    agent, project = kind(world, claude.model), world.project()
    agent.prepare(project)
    pricing = str(project.root / "shop/pricing.py")
    agent.run(
        project,
        "Name the unit",
        agent.read(pricing),
        agent.saying(REASON, agent.edit(pricing, HEAD, f"# cents\n{HEAD}")),
        agent.shell("git commit -qam unit"),
        agent.say("It is named."),
    )

    wanted = [("asked", "Name the unit"), ("said", REASON), ("closing", "It is named.")]
    assert passages(project.report("HEAD")) == wanted
    assert passages(from_transcript(project, "import")) == wanted
    assert "spares the next reader" in project.cli("why", "shop/pricing.py:1").stdout


@pytest.mark.whole_session
def test_an_answer_a_plan_a_refusal_and_words_in_mid_turn(world, claude):
    project = world.project()
    wrong = claude.write(project, "../notes.txt", "In cents")

    def permit(request):
        given = request["input"]
        if request["tool_name"] == "AskUserQuestion":
            given |= {"answers": {"Which unit?": "Cents"}}
            project.write(
                re.search(r"/[\w/-]+/.claude/plans/[\w-]+.md", claude.model.heard())[0], PLAN
            )
        elif request["tool_name"] == "Write":
            session.send("Keep it to one line")
            return {"behavior": "deny", "message": "No, put it in the code."}
        return {"behavior": "allow", "updatedInput": given}

    rest = [
        claude.read(project, "shop/pricing.py"),
        claude.edit(project, "shop/pricing.py", HEAD, f"# cents\n{HEAD}"),
        bash("git commit -qam unit"),
        say("It is named."),
    ]
    with claude.start(project, "--permission-prompt-tool", "stdio") as session:
        session.ask(
            "Name the unit",
            call("EnterPlanMode"),
            wrong,
            call("AskUserQuestion", questions=[QUESTION]),
            call("ExitPlanMode"),
            *rest,
            permit=permit,
        )

    live = project.report("HEAD")
    for report in (live, from_transcript(project, "import")):
        asked, *at_once, decided, plan, closing = passages(report)
        assert sorted(at_once) == [
            ("refused", "No, put it in the code."),
            ("steered", "Keep it to one line"),
        ]
        assert [asked, decided, plan, closing] == [
            ("asked", "Name the unit"),
            ("decided", "Cents"),
            ("plan", PLAN),
            ("closing", "It is named."),
        ]
        assert report["reasoning"]["passages"][3]["not_chosen"] == ["Euros"]

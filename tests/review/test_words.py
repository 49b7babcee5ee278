import pytest
from markdown_it import MarkdownIt

from lsp_recorder.render.markdown import escaped
from lsp_recorder.render.prose import as_prose, excerpt_of, gist_of
from tests.support.player import Player

PLAN = "# Plan: Late fees\n\n## Context\n\nReturns are **often** late.\n\n## Steps\n\n1. Add a fee"


def section(project, title):
    text = project.cli("report", "HEAD").stdout
    return [row.strip() for row in text.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()]


@pytest.mark.parametrize(
    ("markdown", "prose"),
    [
        (
            "## Summary\n\n- **Added** `fee()`\n- Fixed [it](x)\n\nDone.",
            "Summary: Added fee(); Fixed it. Done.",
        ),
        ("★ Insight ──────────\nIt is cached.\n──────────", "★ Insight It is cached."),
        ("| File | Change |\n|---|---|\n| a.py | new |\n| b.py | gone |", "a.py, new; b.py, gone."),
        (
            "Edited __init__.py, a * b and <b>C:\\_x</b>",
            "Edited __init__.py, a * b and <b>C:\\_x</b>",
        ),
    ],
)
def test_markdown_reads_as_text(markdown, prose):
    assert as_prose(markdown) == prose


@pytest.mark.parametrize("opening", ["Implement the following plan:\n\n", "Do this:\n", ""])
def test_a_pasted_plan_shows_its_title_and_gist(opening):
    assert gist_of(opening + PLAN) == "Plan: Late fees. Returns are often late."


def test_a_plans_gist_does_not_end_at_a_colon():
    plan = "# Fees\n\nIt crashes with:\n\n```\nKeyError\n```\n\nMore.\n\n## Steps\n"
    assert gist_of(plan) == "Plan: Fees. It crashes with: KeyError"


def test_a_long_prompt_keeps_the_request_at_its_end():
    prompt = "CI says: " + "step failed. " * 50 + "Please pin the version."
    excerpt = excerpt_of(prompt, 60)
    assert excerpt == "CI says: step failed. step failed. … Please pin the version."


def test_asked_and_stated_are_about_the_work(project):
    agent = Player(project, "hello")
    for prompt in ("what is in this repo?", "thanks", "Should late returns cost more?"):
        agent.stop("It is a shop.")
        agent.prompt(prompt)
    agent.stop("They could. Shall I add that as fee.py?")
    agent.prompt("Yes, do it")
    agent.write("fee.py", "fee = 1\n")
    agent.stop("**Late returns** now cost one more unit.")
    agent.prompt("commit")
    agent.commit()
    agent.stop("Committed.")

    assert section(project, "Asked") == [
        "Should late returns cost more?",
        "They could. Shall I add that as fee.py? Answer: “Yes, do it”",
        "and 1 more prompt (see --all)",
    ]
    assert section(project, "In the agent's own words (not checked)") == [
        "“Late returns now cost one more unit.”"
    ]


@pytest.mark.parametrize("text", ["See __init__.py and a_b", "10. Fix _it_", "___x___"])
def test_recorded_text_reads_the_same_as_markdown(text):
    assert MarkdownIt().render(escaped(text)) == f"<p>{text}</p>\n"

"""A turn that the user rewound is neither seen nor quoted."""

import json

import pytest

from lsp_recorder.agents.registry import ADAPTERS
from tests.support.claude import bash, say
from tests.support.world import prompts


def at(second, **row):
    return {"timestamp": f"2026-01-01T00:00:{second:02}Z", **row}


def claude_row(second, name, parent, kind="user", **more):
    return at(second, uuid=name, parentUuid=parent, type=kind, message={"content": name}, **more)


def qwen_row(*row, **more):
    return claude_row(*row, **more) | {"message": {"parts": [{"text": "Go"}]}}


def codex_row(second, kind, **fields):
    return at(second, type="event_msg", payload={"type": kind, **fields})


def codex_prompt(second):
    return codex_row(
        second, "item_completed", item={"type": "UserMessage", "content": [{"text": "Go"}]}
    )


TWO_TURNS = [
    claude_row(1, "one", None),
    claude_row(2, "first", "one", "assistant"),
    claude_row(3, "two", "first"),
    claude_row(4, "second", "two", "assistant"),
]
CASES = {
    "a dead branch": ("claude-code", [*TWO_TURNS, claude_row(9, "three", "first")], [3]),
    "the first prompt anew": ("claude-code", [*TWO_TURNS, claude_row(9, "three", None)], [1, 3]),
    "a cleared context": (
        "claude-code",
        [*TWO_TURNS, claude_row(8, "hook", None, "progress"), claude_row(9, "three", "hook")],
        [],
    ),
    "a branch that no prompt follows": (
        "claude-code",
        [*TWO_TURNS, claude_row(9, "more", "first", "assistant")],
        [],
    ),
    "back to the start": (
        "qwen",
        [
            qwen_row(1, "one", None),
            qwen_row(2, "back", None, "system", subtype="rewind"),
            qwen_row(3, "two", "back"),
        ],
        [1],
    ),
    "a damaged chain": ("claude-code", [*TWO_TURNS, claude_row(9, "three", "lost")], []),
    "a compaction": (
        "claude-code",
        [*TWO_TURNS, claude_row(9, "cut", None, "system", subtype="compact_boundary")],
        [],
    ),
    "two rollbacks": (
        "codex",
        [
            *map(codex_prompt, (1, 2, 3)),
            codex_row(4, "thread_rolled_back", num_turns=1),
            codex_prompt(5),
            codex_row(6, "thread_rolled_back", num_turns=2),
        ],
        [2, 3, 5],
    ),
    "a rewind to a message": (
        "gemini",
        [*(at(n, id=f"m{n}", type="user", content="Go") for n in (1, 2, 3)), {"$rewindTo": "m2"}],
        [2, 3],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_agents_transcript_tells_which_prompts_were_rewound(case):
    agent, rows, seconds = CASES[case]
    rewinds = ADAPTERS[agent].transcript("s").rewinds(rows)
    assert sorted(rewind.prompt % 60 for rewind in rewinds) == seconds


@pytest.mark.parametrize("is_live", [True, False])
def test_what_a_rewound_turn_read_and_said_is_gone(world, claude, is_live):
    project = world.project(init=is_live)
    pricing = "shop/pricing.py"
    session = claude.run(project, "Look at pricing.py", claude.read(project, pricing), say("Seen."))
    resume = ("--resume", session)
    reading = (
        claude.read(project, "shop/cart.py"),
        bash("sleep 1"),
        say("REWOUND: it uses total."),
    )
    claude.run(project, "REWOUND: who calls total() in pricing.py?", *reading, options=resume)

    [transcript] = world.home.glob(".claude/projects/*/*.jsonl")
    rows = map(json.loads, transcript.read_text().splitlines())
    kept = next(
        r["uuid"] for r in rows if r["type"] == "assistant" and "Seen." in str(r["message"])
    )
    edit = claude.edit(project, pricing, "list[int])", "list[int], rate: int)")
    options = (*resume, "--resume-session-at", kept)
    claude.run(
        project, "Add a rate", edit, bash("git commit -qam Rate"), say("Done."), options=options
    )
    if not is_live:
        project.configure("")
        project.cli("import")

    report = project.report("HEAD")
    assert prompts(report) == ["Look at pricing.py", "Add a rate"]
    assert report["process"]["files_read"] == [pricing]
    assert "REWOUND" not in json.dumps(report) + project.all_notes()

"""A prompt is what the person typed. The wrappers are as each program's source writes them."""

import pytest

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.model.steps import Prompt

WRAPPED = [
    "<ide_selection>The user selected the lines 1 to 2 from a.py:\nPRIVATE</ide_selection>\nfix it",
    "<ide_opened_file>The user opened the file PRIVATE.md</ide_opened_file>\nfix it",
    '<terminal name="zsh">PRIVATE</terminal>\n<browser tabGroupId="1">PRIVATE</browser>\nfix it',
    "<system-reminder>PRIVATE</system-reminder>fix it<hook_context>PRIVATE</hook_context>",
    "<system_instruction>\nPRIVATE\n</system_instruction>\n\n<system-instruction>PRIVATE</system-instruction>\nfix it",
    "fix it\n\n<terminal_context>\n- PRIVATE\n</terminal_context>",
    'fix it\n<context ref="file:///a.xml">\n</context>\nPRIVATE\n</context>',
    'fix it\n<file path="a.py">PRIVATE</file>',
    "fix it\n<attachments>PRIVATE</attachments>",
    "fix it\n<ide_selection>PRIVATE, and the rest was cut…",
    "<workspace_notes>PRIVATE</workspace_notes>\nfix it\n<open-tabs n='1'>\nPRIVATE\n</open-tabs>",
    "<additional_data>PRIVATE</additional_data>\n<user_query>\nfix it\n</user_query>",
    "# Context from my IDE setup:\n\n## Active selection of the file:\nPRIVATE\n## My request for Codex:\nPRIVATE\n## My request for Codex:\nfix it\n",
    "# Files mentioned by the user:\n\n## PRIVATE.png: /x/PRIVATE.png\n\n## My request:\nfix it",
    "fix it\n--- Content from referenced files ---\nContent from @.env:\nPRIVATE\n--- End of content ---\nPRIVATE",
    "fix it\n--- Content from referenced files ---\n## My request:\nPRIVATE",
    "fix it\n--- Content from referenced context ---\nPRIVATE",
    "fix it--- Content from MCP resource notes [1f] ---\nPRIVATE",
    "fix it\n[file:///x/a.py]\nPRIVATE",
    "fix it\n[/x/a.py:3]\nPRIVATE",
]
AS_TYPED = [
    "Make <b>this</b> bold, and close the <div>",
    "<div class='cart'>\n<p>total</p>\n</div>\nCentre this",
    "<context>The shop is slow</context>\n<task>Speed it up</task>",
    "<user_story>As a buyer I pay</user_story>\n<done_when>Tests pass</done_when>",
    "Why does <system-reminder> show in the log?",
    "Change Vec<String> to Vec<Cow<str>> if a < b",
    "Fix this:\n```\n<my-button>Buy</my-button>\n```",
    "--- a/cart.py\n+++ b/cart.py\napply this\n[x] done",
    'Add a page under\n<Route path="/shop">\n</Route>\nand keep the old URL',
    'Widen\n<div ref="box">\n<div ref={box}>total</div>\n</div>\nby half',
    "Replace\n<command-palette open>\nwith a dialog",
    "Add this section:\n[/srv/data]\nread only = yes",
]
NOT_TYPED = [
    "<task-notification>\n<task-id>1</task-id>\n</task-notification>",
    '<teammate-message teammate_id="a">PRIVATE</teammate-message>',
    "# Context from my IDE setup:\n\n## Active selection of the file:\nPRIVATE…",
]


@pytest.mark.parametrize("prompt", WRAPPED)
def test_only_the_typed_words_are_left(prompt):
    assert typed_in(prompt) == "fix it"


@pytest.mark.parametrize("prompt", AS_TYPED)
def test_a_persons_own_tags_and_rules_stay(prompt):
    assert typed_in(prompt) == prompt


def test_what_the_person_pasted_stays_without_its_tags():
    assert typed_in('fix\n<pasted_content id="b00a">it</pasted_content id="b00a">') == "fix\nit"


@pytest.mark.parametrize("agent", ADAPTERS)
@pytest.mark.parametrize("prompt", [WRAPPED[0], *NOT_TYPED])
def test_every_agents_hook_goes_by_it(agent, prompt, tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}

    [step] = [each for each in ADAPTERS[agent].events(payload, 1) if isinstance(each, Prompt)]

    wanted = ("system", None) if prompt in NOT_TYPED else ("user", "fix it")
    assert (step.origin, step.text) == wanted


def user_row(text):
    return {"id": text, "type": "user", "content": [{"text": text}]}


@pytest.mark.parametrize(
    ("agent", "row"),
    [
        ("gemini", user_row("Here is the user's editor context as a JSON object. PRIVATE")),
        ("gemini", user_row("I ran the following shell command:\n```sh\ncat PRIVATE\n```")),
        ("qwen", {"type": "user", "provenance": "system", "message": {"parts": [{"text": "x"}]}}),
        ("copilot", {"type": "user.message", "data": {"content": "x", "source": "skill-fix"}}),
    ],
)
def test_a_saved_row_that_only_stands_as_the_users_is_no_prompt(agent, row):
    assert list(ADAPTERS[agent].as_hooks([row])) == []

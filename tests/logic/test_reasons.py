"""Which words become passages, and which edits they are tied to. A story has one step a second."""

import pytest

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.model.places import Edit
from lsp_recorder.model.record import Record, Session
from lsp_recorder.model.steps import Message, Prompt, Statement, Tool, edits_in, in_order
from lsp_recorder.privacy.redact import Redactor
from lsp_recorder.reasons.keep import MAX_BYTES, Keeper
from lsp_recorder.reasons.rank import best_for
from lsp_recorder.reasons.replies import choice_in
from lsp_recorder.reasons.split import LONGEST, passages_in
from lsp_recorder.reasons.story import closing_of, leading_requests, reading_of
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.reasons.words import Work
from lsp_recorder.render.reasons import request_of

CODE = {
    "rent.py": "def rent(days): return weekend_rate(days)",
    "fine.py": "def fine(days): return LATE_FEE",
}
INSURER = "The insurer bills us four a day, so less would lose money."
TOWN = "The town has a cap of two, so doubling is not allowed."
WAYS = "Two ways:\n\n1. A flat charge in `fine()`.\n2. A weekend rate in `rent()`.\n\nWhich one?"
CHORES = "\n".join(f"{n}. Look at the weekend rate of `rent()`, part {n}." for n in (1, 2, 3))


def ask(text):
    return Prompt, {"text": text}


def say(text, **more):
    return Message, {"role": "assistant", "text": text, **more}


def close(text):
    return Statement, {"topic": "closing", "text": text}


def edit(path, **more):
    return Tool, {"tool": "Edit", "edits": [Edit(path=path, lines=[(1, 1)])], **more}


READ = Tool, {"tool": "Read"}


def work_of(steps):
    return Work(edits_in(steps), lambda edits: CODE[edits[0].path])


def record_of(*story):
    steps = [
        model(**{"id": f"step{time}", "session": "s", "time": time, **fields})
        for time, (model, fields) in enumerate(story, 1)
    ]
    passages = Keeper(steps, "s", work_of(steps), is_sifted=True).passages()
    sessions = [Session(id="s", agent="a"), Session(id="child", agent="a", parent="s")]
    return Record(sessions=sessions, steps=in_order([*steps, *passages]))


def told(*story):
    return Reasons(record_of(*story))


def ties(*story):
    reasons = told(*story)
    return {
        tie.passage.text: sorted(path for _, path in reasons.places(tie)) for tie in reasons.ties
    }


def test_words_lead_up_to_the_edits_before_the_next_words():
    assert ties(ask("Rework it"), say(INSURER), edit("rent.py"), say(TOWN), edit("fine.py")) == {
        "Rework it": ["fine.py", "rent.py"],
        INSURER: ["rent.py"],
        TOWN: ["fine.py"],
    }


def test_a_question_about_an_option_decides_nothing_and_the_later_pick_finds_the_offer():
    talk = [ask("Too cheap"), close(WAYS), ask("What does 1 cost?"), close("Little.")]
    reasons = told(*talk, ask("ok do 2"), edit("rent.py"))
    [decision] = [each for each in reasons.passages() if each.role == "decided"]
    assert (decision.reply, decision.text[:2]) == ("ok do 2", "2.")


def test_an_announcement_is_never_shown_and_parts_its_edit_from_the_words_before():
    reasons = told(
        say(INSURER),
        edit("rent.py"),
        say("Now the fine:"),
        edit("fine.py"),
        say("Let me look:"),
        READ,
    )
    shown = [best_for(reasons, tool, "") for tool, _ in reasons.edits]
    assert [[each.text for each in own] for own in shown] == [[INSURER], []]
    assert "Let me look:" not in [each.text for each in reasons.passages()]


def test_what_was_found_out_before_the_work_is_about_all_of_it():
    found = ties(say(INSURER), READ, say(WAYS), edit("rent.py"), say(TOWN), edit("fine.py"))
    assert found[INSURER] == ["fine.py", "rent.py"]


def test_words_after_the_last_edit_stay_only_if_they_name_one():
    named = "I left `weekend_rate` uncached, since it is cheap."
    assert ties(edit("rent.py"), edit("fine.py"), say(named), say(TOWN), READ) == {
        named: ["rent.py"]
    }


def test_a_request_is_not_tied_to_the_edits_of_the_next():
    second = "Now raise the late charge, which the council has voted on"
    found = ties(
        ask("Raise it"), edit("rent.py"), close("It is raised."), ask(second), edit("fine.py")
    )
    assert found == {"Raise it": ["rent.py"], "It is raised.": ["rent.py"], second: ["fine.py"]}


@pytest.mark.parametrize("reply", ["weiter", "continue", "続けて"])
def test_a_bare_reply_carries_the_request_on(reply):
    found = ties(
        ask("Raise them all"), edit("rent.py"), close("One is raised."), ask(reply), edit("fine.py")
    )
    assert found["Raise them all"] == ["fine.py", "rent.py"]


def requests(*story):
    record = record_of(*story)
    reasons = Reasons(record)
    leading = leading_requests(record, reasons)
    reading = reading_of(leading, reasons)
    return [each.text for each in leading], reading and reading.text


def test_a_long_talk_is_shown_by_its_opening_and_without_its_bare_replies():
    opening = "Should `rent()` cost more on some days?"
    aside = (
        "Leave the leaflet for next year, since the printer is away until the spring comes, I hear."
    )
    talk = [ask(opening), close("It could."), ask(aside), close("Fine."), ask("OK"), close("When?")]
    assert requests(*talk, ask("now"), edit("rent.py")) == ([opening, aside, "now"], None)


def test_a_request_that_only_points_elsewhere_comes_with_the_agents_words():
    found = "The reviewer wants `rent()` to charge more at the end of the week."
    work = [
        say(found),
        READ,
        say("Now the rate for `rent()` in rent.py, line one:"),
        edit("rent.py"),
    ]
    assert requests(ask("See to the review"), *work) == (["See to the review"], found)
    assert requests(ask("Raise `rent()`"), *work) == (["Raise `rent()`"], None)


def test_an_earlier_request_with_its_own_edits_opens_no_talk():
    first, second = "Raise `fine()`", "Now raise `rent()`, which the council has voted on"
    record = record_of(ask(first), edit("fine.py"), close("Raised."), ask(second), edit("rent.py"))
    assert [each.text for each in Reasons(record).behind(record.requests()[1])] == [second]


def test_a_prompt_about_the_line_is_shown_besides_the_request():
    wish = (
        "Make the weekend rate the default, whatever else we do about the prices this year or next."
    )
    last = "And stop with an error if the price list has two entries for one bike, when the shop opens."
    talk = [ask("Should `rent()` change?"), close("Yes."), ask(wish), close("Noted."), ask(last)]
    reasons = told(*talk, edit("rent.py"))
    assert wish in [each.text for each in best_for(reasons, reasons.edits[0][0], CODE["rent.py"])]


def test_closing_words_are_never_from_before_the_first_edit():
    story = ask("Look at `rent()`"), close("It is too low."), ask("Raise it"), edit("rent.py")
    assert closing_of(record_of(*story)) is None


def test_a_question_in_reply_decides_nothing():
    proposal = [ask("Look at `rent()`"), close("It is low. Shall I raise it?")]
    for reply, roles in (("Should you?", []), ("Please", ["decided"])):
        reasons = told(*proposal, ask(reply), edit("rent.py"))
        assert [each.role for each in reasons.passages() if each.question] == roles


def test_a_subagent_counts_only_if_it_edits():
    words = say(INSURER, session="child")
    assert ties(words, edit("rent.py")) == {}
    assert ties(words, edit("rent.py", session="child")) == {INSURER: ["rent.py"]}


def test_a_plan_that_was_replaced_before_any_edit_is_dropped():
    assert list(ties(say(TOWN, act="plan"), say(INSURER, act="plan"), edit("rent.py"))) == [INSURER]


def test_the_same_reply_twice_still_leads_back_to_the_request():
    turn = [edit("rent.py"), close("One more is raised."), ask("ok")]
    assert ties(ask("Raise them all"), *turn, *turn, edit("fine.py"))["Raise them all"] == [
        "fine.py",
        "rent.py",
    ]


def test_naming_a_file_ties_no_words_to_a_later_request():
    named = "In fine.py nothing needs to change for this."
    second = ask("Now raise the late charge, which the council has voted on")
    assert ties(say(named), edit("rent.py"), close("Raised."), second, edit("fine.py"))[named] == [
        "rent.py"
    ]


def test_of_a_long_list_only_the_items_about_the_work_are_kept():
    chores = [
        f"{number}. Write to the printer about page {number} of the leaflet."
        for number in range(1, 60)
    ]
    chores[40] = "41. Give `rent()` a weekend rate."
    story = ask("\n".join(chores)), edit("rent.py")
    assert list(ties(*story)) == [chores[40]]
    assert request_of(record_of(*story).requests()[0], told(*story), 300) == f"… {chores[40]}"


def test_an_answer_is_redacted_by_its_question():
    answer = Message(id="m", session="s", time=1, role="user", text="Tr0ub4dor&3xyz")
    answer.question = "What is the database password?"
    Redactor([], []).step(answer)
    assert answer.text == "[REDACTED]"


def test_past_the_limit_the_users_words_and_those_before_an_edit_stay():
    chatter = [say(f"Remark {number}. " + "It goes on and on. " * 20) for number in range(200)]
    story = [
        ask("Rework it"),
        *chatter,
        *[READ] * 70,
        say(INSURER),
        edit("rent.py"),
        close("Raised."),
    ]
    kept = list(ties(*story))
    assert {"Rework it", INSURER} <= set(kept)
    assert MAX_BYTES / 2 < sum(map(len, kept)) <= MAX_BYTES


def test_a_passage_about_the_line_beats_the_others_and_they_stay_in_order():
    filler = [
        say(f"There is a folder number {number} here, with some files in it.")
        for number in range(5)
    ]
    reason = "A weekend costs more, because few bikes are left then."
    reasons = told(say(reason), READ, *filler, READ, say(TOWN), edit("rent.py"))
    best = best_for(reasons, reasons.edits[0][0], CODE["rent.py"], most=2)
    assert [each.text for each in best] == [reason, TOWN]


@pytest.mark.parametrize(
    ("reply", "closing", "chosen", "not_chosen"),
    [
        ("let's do 2 pls", WAYS, ["2."], ["1."]),
        ("la 2, merci", WAYS, ["2."], ["1."]),
        ("2でお願いします", WAYS, ["2."], ["1."]),
        (
            "2",
            f"{WAYS}\n\nAfter that:\n1. Run the tests.\n2. Tell the printer.",
            ["2. A weekend"],
            ["1. A flat"],
        ),
        ("A and B", "A) Fee\nB) Rate\nWhich?", ["A)", "B)"], []),
        ("not 1", WAYS, None, None),
        ("all except 2", WAYS, None, None),
        ("tout sauf 1", CHORES, None, None),
        ("fix 10", "9. Tell the printer.\n10. A weekend rate in `rent()`.", ["10."], ["9."]),
        ("no flat charge", WAYS, ["2."], []),  # the edits tell
        ("don't do 2", WAYS, None, None),
        ("anything but the second", WAYS, None, None),
        ("neither 1 nor 2", WAYS, None, None),
        ("not 1, 2 or 3", CHORES, None, None),
        ("2 instead of 1", WAYS, ["2."], ["1."]),
        ("nicht 1, sondern 2", WAYS, ["2."], ["1."]),
        ("no, 2", WAYS, ["2."], ["1."]),
        ("no let's do 2", WAYS, ["2."], ["1."]),
        ("skip tests and do 2", WAYS, ["2."], ["1."]),
        ("go with second", WAYS, ["2."], ["1."]),
        ("no, do 2", WAYS, ["2."], ["1."]),
        ("1 no, 2 yes", WAYS, ["2."], ["1."]),
        ("the second, but test first", WAYS, ["2."], ["1."]),
        ("the second one please", "- Fee\n- Rate\n\nWhich one?", ["- Rate"], ["- Fee"]),
        ("B", "| A | Fee |\n| B | Rate |\n\nWhich one?", ["B: Rate"], ["A: Fee"]),
        ("1 yes", "1. Weekends too?\n2. Students too?", ["1."], []),
        ("the second", WAYS, ["2."], ["1."]),
        ("1 and 2", WAYS, ["1.", "2."], []),
        ("weekend rate", WAYS, ["2."], ["1."]),
        ("la deuxième", WAYS, ["2."], []),  # only the edits tell
        (
            "B",
            "### Option A: fee\nCheap.\n### Option B: rate\nFair.",
            ["### Option B"],
            ["### Option A"],
        ),
        ("make it a bit faster", "**A)** Fee\n\n**B)** Rate", None, None),
        ("use v1.2", WAYS.replace("`rent()`", "town").replace("weekend rate", "tax"), None, None),
        ("go on", "Done:\n1. Read `fine()`.\n2. A weekend rate in `rent()`.", None, None),
    ],
)
def test_the_option_that_a_reply_picks(reply, closing, chosen, not_chosen):
    model, fields = edit("rent.py")
    choice = choice_in(reply, closing, work_of([model(id="e", session="s", time=1, **fields)]))
    if chosen is None:
        assert choice is None
    else:
        for found, starts in ((choice.options, chosen), (choice.not_chosen, not_chosen)):
            assert [text[: len(start)] for text, start in zip(found, starts, strict=True)] == starts


@pytest.mark.parametrize(
    ("markdown", "wanted"),
    [
        ("Before.\n```py\nsecret = 1\n```\nAfter.", ["Before.\nAfter."]),
        ("Before.\n- ````\n  ```\n  code\n  ````\nAfter.", ["Before.\nAfter."]),
        ("Before.\n~~~\nnever closed", ["Before."]),
        ("## One\nFirst.\n## Two\nSecond.", ["## One\nFirst.", "## Two\nSecond."]),
        ("```\nonly code\n```", []),
        ("Before.\n\n    secret = 1\n\nAfter.", ["Before.\nAfter."]),
    ],
)
def test_passages_have_no_code(markdown, wanted):
    assert passages_in(markdown) == wanted


@pytest.mark.parametrize("piece", ["A short sentence. ", "word ", "x", "文です。"])
def test_a_long_text_is_cut_and_nothing_is_lost(piece):
    passages = passages_in(piece * 2000)
    assert max(map(len, passages)) <= LONGEST
    assert "".join("".join(passages).split()) == "".join((piece * 2000).split())


OPTIONS = [{"label": "Cents", "description": "Integers"}, {"label": "Euros"}]
ASKED = {
    "questions": [{"id": "unit", "header": "Unit", "question": "Which unit?", "options": OPTIONS}]
}


def messages_in(agent, **payload):
    payload = {"session_id": "s", "hook_event_name": "PostToolUse", "tool_use_id": "c"} | payload
    return [each for each in ADAPTERS[agent].events(payload, 1) if isinstance(each, Message)]


@pytest.mark.parametrize(
    ("agent", "tool", "response"),
    [
        ("codex", "request_user_input", '{"answers":{"unit":{"answers":["Cents"]}}}'),
        ("opencode", "question", {"output": "", "metadata": {"answers": [["Cents"]]}}),
        ("gemini", "ask_user", {"llmContent": '{"answers":{"0":"Cents"}}'}),
        (
            "qwen",
            "ask_user_question",
            {"llmContent": "User has provided the following answers:\n\n**Unit**: Cents"},
        ),
    ],
)
def test_an_answer_as_each_agents_hook_has_it(agent, tool, response):
    [found] = messages_in(agent, tool_name=tool, tool_input=ASKED, tool_response=response)
    assert (found.act, found.question, found.text) == ("decided", "Which unit?", "Cents")
    assert (found.about, found.not_chosen) == ("Integers", ["Euros"])


FAILED = {
    "hook_event_name": "PostToolUseFailure",
    "tool_name": "bash",
    "tool_input": {"command": "rm x"},
}
REJECTED = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)
ANSWERED = '<send_user_message_question_reply>\n[{"answer":"Use y","question":"Which?"}]\n</send_user_message_question_reply>'


@pytest.mark.parametrize(
    ("agent", "payload", "act"),
    [
        ("opencode", FAILED | {"error": f"{REJECTED}Use y"}, "refused"),
        (
            "opencode",
            FAILED | {"error": "Unable to execute command", "feedback": "Use y"},
            "refused",
        ),
        ("opencode", FAILED | {"error": f"Exit code 1\nassert text == '{REJECTED}Use y'"}, None),
        ("qwen", {"tool_name": "exit_plan_mode", "tool_input": {"plan": "Use y"}}, "plan"),
        ("qwen", {"tool_name": "mcp__billing__update_plan", "tool_input": {"plan": "Use y"}}, None),
        (
            "gemini",
            {
                "tool_name": "exit_plan_mode",
                "tool_response": {
                    "llmContent": "Plan rejected. User feedback: Use y\n\nThe plan is stored at: /p"
                },
            },
            "refused",
        ),
        ("codex", {"hook_event_name": "UserPromptSubmit", "prompt": ANSWERED}, "decided"),
    ],
)
def test_refusals_and_plans_as_hooks_have_them(agent, payload, act):
    assert [(each.act, each.text) for each in messages_in(agent, **payload)] == [
        (act, "Use y")
    ] * bool(act)


FORM = {
    "properties": {
        "unit": {"oneOf": [{"const": "y", "title": "Use y"}, {"const": "z", "title": "Use z"}]}
    }
}


@pytest.mark.parametrize(
    ("kind", "data", "act"),
    [
        ("user.message", {"content": "Use y", "delivery": "steering"}, "steered"),
        ("permission.completed", {"toolCallId": "c", "result": {"feedback": "Use y"}}, "refused"),
        (
            "human_response.recorded",
            {"response": {"content": {"unit": "y"}, "requestedSchema": FORM}},
            "decided",
        ),
        (
            "human_response.recorded",
            {"response": {"responseKind": "exit_plan_mode", "approved": True, "summary": "Use y"}},
            "plan",
        ),
    ],
)
def test_what_only_copilots_transcript_has(kind, data, act):
    [found] = ADAPTERS["copilot"].transcript("s").read({"id": "r", "type": kind, "data": data})
    assert (found.act, found.text) == (act, "Use y")


@pytest.mark.parametrize(
    ("operation", "is_steering"), [("remove", True), ("dequeue", False), ("popAll", False)]
)
def test_only_a_queued_message_that_reaches_the_running_turn_steers_it(operation, is_steering):
    reader = ADAPTERS["claude-code"].transcript("s")
    row = {"type": "queue-operation", "timestamp": "2026-01-01T00:00:00Z"}
    notice = "<task-notification>done</task-notification>"
    rows = [row | {"operation": "enqueue", "content": text} for text in (notice, "Use y")]
    rows += [row | {"operation": operation}] * 2
    assert [each.text for one in rows for each in reader.read(one)] == ["Use y"] * is_steering


def typed_to_codex(text, turn):
    item = {"type": "UserMessage", "id": text, "content": [{"text": text}]}
    return {"type": "event_msg", "payload": {"turn_id": turn, "item": item}}


def typed_to_qwen(text, **more):
    return {"type": "user", "uuid": text, "message": {"parts": [{"text": text}]}, **more}


@pytest.mark.parametrize(
    ("agent", "rows"),
    [
        (
            "codex",
            [
                typed_to_codex("Begin", "1"),
                typed_to_codex("Use y", "1"),
                typed_to_codex("Next", "2"),
            ],
        ),
        ("qwen", [typed_to_qwen("Begin"), typed_to_qwen("Use y", subtype="mid_turn_user_message")]),
    ],
)
def test_a_transcript_tells_which_prompt_came_in_mid_turn(agent, rows):
    reader = ADAPTERS[agent].transcript("s")
    found = [each for row in rows for each in reader.read(row) if isinstance(each, Message)]
    assert [(each.act, each.text) for each in found] == [("steered", "Use y")]

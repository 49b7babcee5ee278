"""Single rows of transcripts, and single edits."""

import pytest

from lsp_recorder.agents.file_writes import writes_of
from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.model.events import Call


def user(content, **more):
    return {"type": "user", "message": {"content": content}, **more}


def assistant(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def words(agent, rows):
    payloads = [payload for _, payload in ADAPTERS[agent].as_hooks(rows)]
    return [payload.get("prompt") or payload["last_assistant_message"] for payload in payloads]


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        ([user("<command-name>/clear</command-name>\n<command-args></command-args>")], []),
        ([user("<local-command-stdout></local-command-stdout>"), user("A fee")], ["A fee"]),
        ([user("<bash-input>ls</bash-input>"), user("<bash-stdout>a</bash-stdout>")], []),
        (
            [
                user(
                    "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
                    "<command-args>the late fee</command-args>"
                ),
                user("The command's own text", isMeta=True),
            ],
            ["/fix the late fee"],
        ),
        ([user("A recap", isCompactSummary=True)], []),
        ([user([{"type": "text", "text": "[Request interrupted by user]"}])], []),
        ([user([{"type": "text", "text": "Match this"}, {"type": "image"}])], ["Match this"]),
        ([user("Why is <command-name> here?")], ["Why is <command-name> here?"]),
        (
            [user("A fee"), assistant("Let me see."), assistant("All tests pass."), user("Good")],
            ["A fee", "All tests pass.", "Good"],
        ),
    ],
)
def test_claude_codes_prompts_and_closing_words(rows, wanted):
    assert words("claude-code", rows) == wanted


def test_a_codex_fork_leaves_out_the_turns_that_it_copied():
    payloads = [
        {"id": "02", "forked_from_id": "00"},
        {"type": "task_started", "turn_id": "01"},
        {"type": "user_message", "message": "Copied"},
        {"type": "task_started", "turn_id": "03"},
        {"type": "user_message", "message": "Its own"},
    ]
    assert words("codex", [{"payload": payload} for payload in payloads]) == ["Its own"]


PATCH = "*** Begin Patch\n*** Update File: f\n@@ def f\n a\n-b\n+c\n*** End Patch"
SECOND_B = {"f": {"type": "update", "unified_diff": "@@ -3 +3 @@\n-b\n+c\n"}}


@pytest.mark.parametrize(
    ("path", "arguments", "before", "after"),
    [
        ("/f", {"old_string": "b", "new_string": "c"}, "b b", "c b"),
        ("/f", {"oldString": "b", "newString": "c", "replaceAll": True}, "b b", "c c"),
        ("/f", {"old_str": "a\nb", "new_str": "c"}, "a\r\nb\r\n", "c\n"),
        ("/f", {"old_string": "", "new_string": "c"}, "", "c"),
        ("/f", {"old_string": "x", "new_string": "c"}, "a", None),
        ("/f", {"edits": [{"old_string": c, "new_string": "x"} for c in "ab"]}, "a b", "x x"),
        ("/f", {"file_text": "new"}, "old", "new"),
        ("/f", {"new_source": "a notebook's cell"}, "{}", None),
        (None, {"patchText": PATCH}, "b\na\nb\n", "b\na\nc\n"),
        (None, {"command": "*** Add File: f\n+one\n+two\n"}, "", "one\ntwo\n"),
        (None, {"changes": SECOND_B}, "b\na\nb\n", "b\na\nc\n"),
    ],
)
def test_an_edits_arguments_give_the_new_text(path, arguments, before, after):
    [write] = writes_of(Call("c", "s", "tool", "edit", "/", path=path), {"tool_input": arguments})
    assert (write.path, write.applied_to(before)) == ("/f", after)

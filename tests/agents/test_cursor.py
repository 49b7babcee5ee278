"""Cursor needs an account, so its events are played. They follow `@cursor/sdk` 1.5.3 and its docs."""

import json
import time
import uuid
from datetime import UTC, datetime

import pytest

from tests.support.world import asked_for, prompts, said, steps

KNOWN_EVENTS = {
    *("sessionStart", "sessionEnd", "beforeSubmitPrompt", "preToolUse", "postToolUse"),
    *("postToolUseFailure", "afterAgentResponse", "stop"),
}
AS_CLAUDE_NAMES_THEM = {
    "sessionStart": "SessionStart",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "preToolUse": "PreToolUse",
    "postToolUse": "PostToolUse",
    "stop": "Stop",
}


class Cursor:
    """It runs the commands of a hooks file, each with the event as a here-document."""

    def __init__(self, project, folder, claude_hooks=None):
        self.project, self.folder, self.id = project, folder, str(uuid.uuid4())
        self.claude_hooks = claude_hooks or {}
        settings = json.loads((folder / "hooks.json").read_text())
        assert settings["version"] == 1 and settings["hooks"].keys() <= KNOWN_EVENTS
        self.hooks = settings["hooks"]

    def send(self, event, **fields):
        common = {
            **dict.fromkeys(("conversation_id", "session_id"), self.id),
            "generation_id": "turn",
            "model": "composer",
            "hook_event_name": event,
            "cursor_version": "2026.11.1",
            "workspace_roots": [str(self.project.root)],
            "user_email": "PRIVATE@example.com",
            "transcript_path": None,
        }
        groups = self.claude_hooks.get(AS_CLAUDE_NAMES_THEM.get(event), [])
        printed = []
        for entry in [*self.hooks.get(event, []), *(h for group in groups for h in group["hooks"])]:
            line = f"{entry['command']} <<'CURSOR_HOOK_EOF'\n{json.dumps(common | fields)}\nCURSOR_HOOK_EOF"
            done = self.project.at(self.folder).run("sh", "-c", line)
            assert not done.stderr
            printed += [json.loads(done.stdout)] if done.stdout else []
        return printed

    def call(self, tool, arguments, output=None, during=None, name=None, **failure):
        call = {"tool_name": tool, "tool_input": arguments, "cwd": ""}
        call["tool_use_id"] = name or f"call_{uuid.uuid4().hex}\nctc_1"
        self.send("preToolUse", **call)
        if during:
            during()
        if failure:
            self.send("postToolUseFailure", **call, **failure, duration=5.5, is_interrupt=False)
        else:
            self.send("postToolUse", **call, tool_output=json.dumps(output), duration=5.5)

    def read(self, path, length=None, name=None):
        full, text = str(self.project.root / path), self.project.read(path)
        output = {"file_path": full, "content_length": length or len(text)}
        self.call("Read", {"file_path": full}, output, name=name)

    def edit(self, path, old, new):
        """An edit is a read and a write with one id."""
        name, text = uuid.uuid4().hex, self.project.read(path).replace(old, new)
        self.read(path, name=name)
        arguments = {"file_path": str(self.project.root / path), "content": text}
        self.call(
            "Write", arguments, {"success": True}, lambda: self.project.write(path, text), name
        )

    def charge_a_fee(self):
        self.send("sessionStart")
        self.send("beforeSubmitPrompt", prompt="Charge a fee")
        self.read("shop/pricing.py")
        self.edit("shop/cart.py", "def checkout", "FEE = 3\ndef checkout")
        failure = "FAILED test_a.py::test_a\n1 failed in 0.1s"
        self.call(
            "Shell", {"command": "pytest", "cwd": ""}, error_message=failure, failure_type="error"
        )
        self.call("Shell", {"command": "pytest"}, {"output": "1 passed in 0.1s", "exitCode": 0})
        commit = {"command": "git commit -am Fee"}
        self.call("Shell", commit, {"output": "", "exitCode": 0}, self.project.commit)
        self.send("afterAgentResponse", text="It is charged.")
        self.send("stop", status="completed", loop_count=0)


def assert_recorded_once(project):
    report = project.report("HEAD")
    assert [(each["agent"], each["model"]) for each in report["sessions"]] == [
        ("cursor", "composer")
    ]
    assert (prompts(report), said(report)) == (["Charge a fee"], ["It is charged."])
    assert [step["tool"] for step in steps(report, "tool")] == ["Read", "Write", *["Shell"] * 3]
    assert report["process"]["files_read"] == ["shop/pricing.py"]
    assert [check["outcome"] for check in steps(report, "check")] == ["failed", "ok"]
    assert (report["gaps"], asked_for(project, "shop/cart.py:4")) == ([], "Charge a fee")
    assert "PRIVATE" not in project.all_notes()


@pytest.fixture
def cursor(project):
    project.cli("init", "--agent", "cursor")
    return Cursor(project, project.root / ".cursor")


def test_a_session_is_recorded_and_uninstall_leaves_nothing(project, cursor):
    assert "find_uses" in cursor.send("sessionStart")[0]["additional_context"]
    cursor.charge_a_fee()
    assert_recorded_once(project)
    project.cli("uninstall")
    assert not cursor.folder.exists()


def test_the_users_hooks_run_in_their_own_folder(world):
    world.set_up_globally("--agent", "cursor")
    project = world.project(init=False)
    Cursor(project, world.home / ".cursor").charge_a_fee()
    assert_recorded_once(project)


def test_claude_codes_hooks_do_not_double_it_or_run_its_event_as_a_command(world, claude):
    project = world.project()
    project.cli("init", "--agent", "cursor")
    plugin = json.loads(
        project.read(".git/lsp-recorder/agents/claude-code/plugin/hooks/hooks.json")
    )
    Cursor(project, project.root / ".cursor", plugin["hooks"]).charge_a_fee()
    assert_recorded_once(project)


@pytest.mark.parametrize("tool", ["Grep", "Read"])
def test_what_it_does_not_tell_is_a_gap(project, cursor, tool):
    cursor.send("beforeSubmitPrompt", prompt="Look")
    if tool == "Grep":
        cursor.call("Grep", {"pattern": "total"}, {"pattern": "total", "success": True})
    else:
        cursor.read("shop/cart.py", length=10)
    report = project.report()
    [call] = steps(report, "tool")
    assert [gap["hides"] for gap in steps(report, "gap")] == ["reading"]
    assert not any(span["lines"] for span in (*call["reads"], *call["hits"]))


def test_its_transcript_is_imported_and_one_with_no_times_is_named(world):
    project = world.project(init=False)
    project.configure("")
    cart = str(project.root / "shop/cart.py")
    stamp = f"{datetime.fromtimestamp(time.time() - 60, UTC):%A, %b %d, %Y, %I:%M %p} (UTC+0)"
    attached = "<attached_files>\n<user_query>{q}</user_query> PRIVATE\n</attached_files>"
    query = f"{attached}\n<user_query>\nCharge a fee\n</user_query>"
    edit = {"path": cart, "old_string": "def checkout", "new_string": "FEE = 3\ndef checkout"}
    rows = [
        ("user", {"type": "text", "text": f"<timestamp>{stamp}</timestamp>\n{query}"}),
        ("assistant", {"type": "tool_use", "name": "StrReplace", "input": edit}),
        ("assistant", {"type": "text", "text": "It is charged.\n\n[REDACTED]"}),
    ]
    slug = "-".join(
        filter(None, "".join(c if c.isalnum() else " " for c in str(project.root)).split())
    )
    folder = project.at(world.home / ".cursor/projects" / slug / "agent-transcripts")
    for name, own in (("new/new", rows), ("old", [("user", {"type": "text", "text": query})])):
        lines = (json.dumps({"role": role, "message": {"content": [block]}}) for role, block in own)
        folder.write(f"{name}.jsonl", "\n".join(lines) + "\n")
    project.write(cart, project.read(cart).replace(edit["old_string"], edit["new_string"]))
    project.commit()

    assert "old.jsonl cannot be read" in project.cli("import").stderr
    report = project.report("HEAD")
    assert ([each["agent"] for each in report["sessions"]], said(report)) == (
        ["cursor"],
        ["It is charged."],
    )
    assert asked_for(project, "shop/cart.py:4") == "Charge a fee"


def test_it_is_told_nothing_when_the_user_stops_it(project, cursor):
    project.cli("init", "--agent", "cursor", "--tell-agent")
    cursor.send("beforeSubmitPrompt", prompt="Add a rate")
    cursor.edit("shop/pricing.py", "list[int])", "list[int], rate: int)")
    assert cursor.send("stop", status="aborted", loop_count=0) == []
    [told] = cursor.send("stop", status="completed", loop_count=0)
    assert "shop/cart.py:5" in told["followup_message"]

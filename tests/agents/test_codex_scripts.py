"""What Codex's scripts ran, and how each command ended."""

import json

import pytest

from lsp_recorder.agents.codex.older_rollout import OlderRollout
from lsp_recorder.agents.codex.scripts import Started, calls_in

RUN = 'const r = await tools.exec_command({cmd:"pytest"}); text(r.output);'
POLL = 'const r = await tools.write_stdin({session_id:4711,chars:""}); text(r.output);'
BOTH = 'await Promise.all([tools.exec_command({cmd:"ls"}), tools.exec_command({cmd:"pytest"})])'
LISTED = 'const all = ["ls -l", "pytest -q"]; all.map(cmd => tools.exec_command({cmd, yield_time_ms: 9}))'
GOING = json.dumps({"session_id": 4711, "output": "a\n"})
DONE = json.dumps({"exit_code": 0, "output": "b\n"})


def told(*scripts):
    rollout, last = OlderRollout(), {}
    for number, (source, *printed) in enumerate(scripts):
        name, state = str(number), "running with cell ID 7" if printed == ["…"] else "completed"
        asked = {"type": "custom_tool_call", "name": "exec", "call_id": name, "input": source}
        if source == "wait":
            asked = {
                "type": "function_call",
                "name": "wait",
                "call_id": name,
                "arguments": '{"cell_id":"7"}',
            }
        pieces = [
            f"Script {state}\nWall time 1.0 seconds\nOutput:\n",
            *printed * (printed != ["…"]),
        ]
        output = [{"text": piece} for piece in pieces]
        for payload in (
            asked,
            {"type": "custom_tool_call_output", "call_id": name, "output": output},
        ):
            last |= {each["tool_use_id"]: each for each in rollout.read(payload, number)}
    return [(e["tool_input"]["command"], e["tool_response"], e["exit_code"]) for e in last.values()]


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ([(RUN, "a\n", "id=4711"), (POLL, "b")], [("pytest", "a\nid=4711\nb", None)]),
        ([(RUN, GOING), (POLL, ""), (POLL, DONE)], [("pytest", "a\nb\n", 0)]),
        ([(RUN, "a\n"), (POLL, "b")], [("pytest", "a\n", None)]),
        ([(RUN, '{"exit_code":1}', "b")], [("pytest", "b", 1)]),
        ([(BOTH, DONE, GOING), (POLL, DONE)], [("ls", "b\n", 0), ("pytest", "a\nb\n", 0)]),
        ([(BOTH, f"[{DONE}, {DONE}]")], [("ls", "b\n", 0), ("pytest", "b\n", 0)]),
        ([(BOTH, "a", "exit=0", "b", "exit=1")], [("ls", "a", 0), ("pytest", "b", 1)]),
        ([(BOTH, "a and b")], [("ls\npytest", "a and b", None)]),
        ([(BOTH, "…"), ("wait", "a", "b")], [("ls", "a", None), ("pytest", "b", None)]),
        ([(LISTED, "a", "b")], [("ls -l", "a", None), ("pytest -q", "b", None)]),
    ],
)
def test_each_command_gets_its_own_output_and_status(scripts, expected):
    assert told(*scripts) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("tools.exec_command({cmd:'pytest -k \\'a\\''})", [Started("pytest -k 'a'")]),
        ('const cmd = "pytest"; tools.exec_command({cmd})', [Started("pytest")]),
        ("tools.exec_command({cmd: words.join(' ')})", [Started("$cmd")]),
        ('tools.apply_patch("+const job = {cmd: `ssh somewhere`}") // it\'s {cmd: "no"}', []),
        (
            '[run({cmd:"ls", workdir:"/a"}), run({"workdir": "/b", "cmd": "pytest"}), run({cmd:"id"})]',
            [Started("ls", "/a"), Started("pytest", "/b"), Started("id")],
        ),
    ],
)
def test_the_commands_of_a_script(source, expected):
    assert calls_in(source) == expected


@pytest.mark.parametrize(("printing", "count"), [("text(a); text(b)", 2), ("text(b); text(a)", 1)])
def test_results_that_are_printed_in_another_order_are_not_told_apart(printing, count):
    assert len(told((f"const [a, b] = {BOTH}; {printing}", DONE, DONE))) == count

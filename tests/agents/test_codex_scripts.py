"""What Codex's scripts ran, and how each command ended."""

import json

import pytest

from lsp_recorder.agents.codex.older_rollout import OlderRollout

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

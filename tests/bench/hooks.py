"""What an agent's hooks cost, started as the agent starts them."""

import json

from tests.bench.measure import in_turns, python_start, row, run_time
from tests.support.player import Player

ROUNDS = 60


def hook_time(agent, event, tool, **arguments):
    payload = {"session_id": agent.id, "cwd": str(agent.project.root), "hook_event_name": event}
    call = {
        "tool_name": tool,
        "tool_input": arguments,
        "tool_use_id": "t",
        "tool_response": {"stdout": "x" * 5000},
    }
    command = f"set -- hook claude-code; [ ! -r {agent.launcher} ] || . {agent.launcher}"
    return run_time(
        agent.project, "sh", "-c", command, stdin=json.dumps(payload | call).encode(), env=agent.env
    )


def run(world, project=None, label=""):
    project = project or world.project()
    agent = Player(project)
    agent.edit("README.md", "shop", "store")
    times = in_turns(
        ROUNDS,
        python=lambda: python_start(project),
        status=lambda: run_time(project, "git", "--no-optional-locks", "status", "--porcelain"),
        tool=lambda: hook_time(agent, "PostToolUse", "Read", file_path="shop/cart.py"),
        shell=lambda: hook_time(agent, "PostToolUse", "Bash", command="cat shop/cart.py"),
    )
    assert not project.json("status")["missed"]
    row(f"Tool hook{label} / python -c pass", times["tool"], times["python"], 1.5)
    row(
        f"Shell hook{label} / 3 starts + git status",
        times["shell"],
        3 * times["python"] + times["status"],
        1,
    )

"""What an agent's hooks cost, started as the agent starts them."""

import json
import uuid

from tests.bench.measure import in_turns, python_start, row, run_time
from tests.support.player import Player

ROUNDS = 60


def hook_time(agent, event, tool, **arguments):
    payload = {"session_id": agent.id, "cwd": str(agent.project.root), "hook_event_name": event}
    call = {
        "tool_name": tool,
        "tool_input": arguments,
        "tool_use_id": uuid.uuid4().hex,
        "tool_response": {"stdout": "x" * 5000},
    }
    command = f"set -- hook claude-code; [ ! -r {agent.launcher} ] || . {agent.launcher}"
    return run_time(
        agent.project, "sh", "-c", command, stdin=json.dumps(payload | call).encode(), env=agent.env
    )


def run(world, project=None, label=""):
    if project is None:
        project = world.project()
        run_globally(world, project)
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


def run_globally(world, own):
    """In a repository with no `init`, and outside any, where the hook of an `init` is the bar."""
    above = world.set_up_globally(settings='exclude = ["~/private"]')
    inside = Player(world.project("other", init=False), launcher=world.launcher)
    outside = Player(above, launcher=world.launcher)
    before = Player(above, launcher=own.store / "launcher")

    def read_by(agent):
        return lambda: hook_time(
            agent, "PostToolUse", "Read", file_path="shop/cart.py" if agent is inside else "notes"
        )

    times = in_turns(
        ROUNDS,
        python=lambda: python_start(own),
        inside=read_by(inside),
        outside=read_by(outside),
        before=read_by(before),
    )
    row("Global tool hook / python -c pass", times["inside"], times["python"], 1.5)
    row("Global hook outside a repository / that of `init`", times["outside"], times["before"], 1)
    above.cli("uninstall", "--global")

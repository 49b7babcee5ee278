"""What an agent is given in place of the old chat."""

from lsp_recorder.agents.setup import own_command
from lsp_recorder.tasks.contract import TaskContract
from lsp_recorder.tasks.state import Checkpoint


def brief(contract: TaskContract, point: Checkpoint) -> str:
    parts = {
        "The goal": [contract.goal] if contract.goal else [],
        "You may change": contract.allow or ["anything"],
        "You may not change": contract.deny,
        "These must pass": [command for _, command in contract.acceptance],
        "Stop when": contract.stop_when,
        "Evidence to give with `checkpoint --evidence NAME=VALUE`": contract.evidence,
        "Completed": point.completed,
        "Next": point.next,
    }
    listed = "".join(
        f"{title}:\n" + "".join(f"- {item}\n" for item in items)
        for title, items in parts.items()
        if items
    )
    task = f"{own_command()} task"
    return (
        f"You are working on task {contract.id}, on branch "
        f"{contract.branch}, from {point.baseCommit}.\n{listed}"
        f"Commit as you go, and note progress with `{task} checkpoint --done '…' --next '…'`.\n"
        f"If you must stop or leave the scope, run `{task} block --reason '…'` and end your turn.\n"
        f"When the work is committed, run `{task} check`.\n"
    )

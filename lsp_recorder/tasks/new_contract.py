"""Writes a new contract, with comments that tell how to fill it in."""

import json
from pathlib import Path

from lsp_recorder.model.base import RecorderError
from lsp_recorder.tasks.contract import UI_EVIDENCE, TaskContract, parse_contract


def write_contract(root: Path, contract: TaskContract) -> None:
    """One with no acceptance command is a template, which need not be valid yet."""
    path = root / contract.folder / "task.yaml"
    if path.exists() or path.resolve() != path:
        raise RecorderError(
            f"{contract.folder} exists already. Edit its task.yaml, or choose another id."
        )

    text = _as_yaml(contract)
    if contract.acceptance:
        parse_contract(text.encode(errors="replace"), "The new contract", contract.id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def _as_yaml(contract: TaskContract) -> str:
    commands = [command for _, command in contract.acceptance]
    lines = [
        f'id: "{contract.id}"',
        "# What the task is for. The agent is told.",
        f"goal: {_quoted(contract.goal)}" if contract.goal else "# goal: Cap the cart at ten items",
        f'base_commit: "{contract.base_commit}"',
        f'branch: "{contract.branch}"',
        "# Globs, as in .gitignore. Deny wins. With nothing under allow, all else is allowed.",
        "scope:",
        *_listed("  allow", contract.allow, "src/**"),
        *_listed("  deny", contract.deny, "migrations/**"),
        "# Commands that prepare a new checkout, which has no ignored files.",
        *(_listed("setup", contract.setup, "") if contract.setup else ["# setup: npm ci"]),
        "# Commands that must pass on the committed head. At least one.",
        *_listed("acceptance", commands, "make test"),
        "# When the agent should stop and ask, in any language.",
        *_listed("stop_when", contract.stop_when, "The database schema would have to change"),
        f"# What must be there before it is accepted. ui stands for {', '.join(UI_EVIDENCE)}.",
        *_listed("evidence", contract.evidence, "ui"),
        "# Kinds of review findings that fail the gate.",
        *_listed("fail_on", contract.fail_on, "unseen-caller"),
    ]
    return "".join(f"{line}\n" for line in lines)


def _listed(key: str, values: list[str], example: str) -> list[str]:
    indent = " " * (key.count(" ") + 2)
    rows = [f"{indent}- {_quoted(value)}" for value in values]
    return [f"{key}:", *(rows or [f"{indent}# - {example}"])]


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)

import json
import math
import sys
from pathlib import Path

import click

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.capture import layout, programs
from lsp_recorder.cli.output import say
from lsp_recorder.importing.find_sessions import find_sessions, stamp_file
from lsp_recorder.model.base import Json, RecorderError
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.settings import TEAM_FILE, Settings, proposals
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import for_user
from lsp_recorder.setup.install import install
from lsp_recorder.setup.settings_files import save_settings, write_team_file
from lsp_recorder.store.store import team_settings, user_settings


@click.command()
@click.option("--global", "is_global", is_flag=True, help="Do it once, for all your repositories.")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice(list(ADAPTERS)),
    help="Connect this agent, not all that are found.",
)
@click.option(
    "--hint/--no-hint", default=None, help="Tell the agent to prefer lookups to grep (the default)."
)
@click.option(
    "--mcp/--no-mcp", default=None, help="Give our MCP server also to agents with an LSP tool."
)
@click.option(
    "--sync-on-push/--no-sync-on-push", default=None, help="Send records after each push."
)
@click.option(
    "--trailers/--no-trailers",
    default=None,
    help="End commit messages with the agent, its time and its counts of files.",
)
@click.option(
    "--evidence-gate",
    type=click.Choice(["off", "remind", "require"]),
    help="Remind or require the agent to state its evidence and reasons before it commits.",
)
@click.option(
    "--tell-agent/--no-tell-agent",
    default=None,
    help="Tell the agent of its unseen callers before it stops.",
)
@click.option(
    "--recall/--no-recall", default=None, help="Offer the agent past work at each prompt."
)
@click.option(
    "--symbols/--no-symbols",
    default=None,
    help="After a commit, ask the language server about it in the background (the default).",
)
@click.option("--team", is_flag=True, help=f"Also write {TEAM_FILE}, for you to commit.")
def init(
    agents: tuple[str, ...], is_global: bool, team: bool, **choices: bool | str | None
) -> None:
    """Connect your agents and language servers, here or everywhere.

    It changes no tracked file, and can be run again at any time.
    """
    asked = {key: on for key, on in choices.items() if on is not None}
    if is_global:
        _init_for_user(list(agents), asked, team)
    else:
        _init_here(list(agents), asked, team)


def _init_for_user(agents: list[str], asked: Json, team: bool) -> None:
    needs_gate = asked.get("evidence_gate") == "require"
    if team or needs_gate or asked.get("trailers") or asked.get("sync_on_push"):
        raise RecorderError(
            "--team, --trailers, --sync-on-push and --evidence-gate require are for one "
            "repository. Run init there, without --global."
        )
    user_settings()
    save_settings(Path(layout.user_settings()), asked)
    for line in for_user.install(agents):
        say(line)
    if count := sum(1 for adapter in ADAPTERS.values() for _ in adapter.saved_sessions()):
        say(
            f"The agents' transcripts have {counted(count, 'session')}. "
            "`lsp-recorder import --global` makes records for their commits that have none."
        )


def _init_here(agents: list[str], asked: Json, team: bool) -> None:
    if layout.find_worktree(".") is None:
        raise RecorderError(
            f"{Path.cwd()} is not in a git repository. Run this inside your project, or run "
            "`git init` there first. `lsp-recorder init --global` records every repository."
        )
    workspace = Workspace.at()
    if cause := workspace.repo.why_too_old():
        raise RecorderError(f"{cause}. Upgrade git, and run init again.")
    store, root = workspace.store, workspace.repo.root
    store.settings(root)
    for_user.refuse_if_excluded(workspace)
    save_settings(store.settings_file, asked)
    _settle_proposals(workspace)
    if team:
        write_team_file(root / TEAM_FILE, store.local_settings())
        say(f"Wrote {TEAM_FILE}. Commit it, and each teammate's `lsp-recorder init` picks it up.")
    for line in install(workspace, agents):
        say(line)
    _offer_import(workspace)
    if workspace.settings.recall:
        programs.start_work("rest", str(store.path))  # it builds the index


def _settle_proposals(workspace: Workspace) -> None:
    store = workspace.store
    for key, value in proposals(
        team_settings(workspace.repo.root), store.personal_settings()
    ).items():
        proposal = f"{TEAM_FILE} proposes {key} = {json.dumps(value)}."
        if sys.stdin.isatty() and sys.stdout.isatty():
            say(proposal)
            chosen = value if click.confirm("Use it?") else Settings().model_dump()[key]
            save_settings(store.settings_file, {key: chosen})
        else:
            say(
                f"{proposal} It stays off until you accept it: "
                f"run init in a terminal, or put it in {store.settings_file}."
            )


def _offer_import(workspace: Workspace) -> None:
    sessions = find_sessions(workspace, visitors_since=math.inf).sessions
    unread = [
        found for found in sessions if not stamp_file(workspace.store, found.saved.id).exists()
    ]
    if unread:
        say(
            f"The agents' transcripts have {counted(len(unread), 'earlier session')} in this "
            "repository. `lsp-recorder import` makes records for their commits."
        )

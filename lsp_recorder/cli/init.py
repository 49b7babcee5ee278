import json
import sys

import click

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.capture import programs
from lsp_recorder.cli.output import say
from lsp_recorder.importing.find_sessions import find_sessions, stamp_file
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.settings import TEAM_FILE, Settings, proposals
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup.install import install
from lsp_recorder.setup.settings_files import save_settings, write_team_file
from lsp_recorder.store.store import team_settings


@click.command()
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
def init(agents: tuple[str, ...], team: bool, **choices: bool | str | None) -> None:
    """Connect this repository's agents, language servers and git.

    It changes no tracked file, and can be run again at any time.
    """
    workspace = Workspace.at()
    if cause := workspace.repo.why_too_old():
        raise RecorderError(f"{cause}. Upgrade git, and run init again.")
    store, root = workspace.store, workspace.repo.root
    store.settings(root)
    asked = {key: on for key, on in choices.items() if on is not None}
    save_settings(store.settings_file, asked)
    _settle_proposals(workspace)
    if team:
        write_team_file(root / TEAM_FILE, store.local_settings())
        say(f"Wrote {TEAM_FILE}. Commit it, and each teammate's `lsp-recorder init` picks it up.")
    for line in install(workspace, list(agents)):
        say(line)
    _offer_import(workspace)
    if workspace.settings.recall:
        programs.start_work("rest", str(store.path))  # it builds the index


def _settle_proposals(workspace: Workspace) -> None:
    store = workspace.store
    for key, value in proposals(team_settings(workspace.repo.root), store.local_settings()).items():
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
    sessions = find_sessions(workspace).sessions
    unread = [
        found for found in sessions if not stamp_file(workspace.store, found.saved.id).exists()
    ]
    if unread:
        say(
            f"The agents' transcripts have {counted(len(unread), 'earlier session')} in this "
            "repository. `lsp-recorder import` makes records for their commits."
        )

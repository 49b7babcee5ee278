from dataclasses import asdict

import click

from lsp_recorder.cli.output import current_workspace, emit, format_option, terminal_width
from lsp_recorder.model.phrases import counted
from lsp_recorder.record.query.listing import recent_sessions
from lsp_recorder.render.as_json import dumps
from lsp_recorder.render.text import wrapped
from lsp_recorder.setup import health, install
from lsp_recorder.setup.suggestions import UnknownCommand, unknown_commands

_RECENT = 10


@click.command()
@format_option()
def status(form: str) -> None:
    """Say whether recording works here, and what it has seen lately."""
    workspace = current_workspace()
    problems, missed = health.problems(workspace), health.recent_misses(workspace)
    failures = health.recent_failures(workspace)
    agents = [adapter.name for adapter in install.connected(workspace)]
    servers = [server.name for server in install.servers_here(workspace)]
    recent = recent_sessions(workspace, _RECENT)
    lookups = sum(session.totals.lookups for session in recent)
    searches = sum(session.totals.searches for session in recent)
    waiting = workspace.store.waiting()
    unknown = unknown_commands(recent, workspace.settings)
    if form == "json":
        facts = {
            "recording": not problems,
            "problems": list(map(asdict, problems)),
            "missed": missed,
            "failures": failures,
        }
        counts = {
            "sessions": len(recent),
            "lookups": lookups,
            "searches": searches,
            "waiting": waiting,
            "unknown_commands": list(map(asdict, unknown)),
        }
        used = {"agents": agents, "servers": servers, "privacy": workspace.settings.privacy}
        return emit(dumps({**facts, **used, **counts}))
    rows = [
        ("Recording", "needs attention" if problems else "on"),
        *(("Problem", f"{problem.cause}. Fix: {problem.fix}") for problem in problems),
        *(("Missed", cause) for cause in missed),
        *([("Failures", failures)] if failures else []),
        ("Agents", ", ".join(agents) or "none connected"),
        ("Servers", ", ".join(servers) or "none found"),
        ("Privacy", workspace.settings.privacy),
        (
            "Lately",
            f"{counted(lookups, 'lookup')} and "
            f"{counted(searches, 'text search', 'text searches')}, "
            f"in {counted(len(recent), 'session')}",
        ),
        ("Waiting", f"{counted(len(waiting), 'session')} with uncommitted work"),
    ]
    lines = [wrapped([f"{label:11}", text], terminal_width(), hanging=11) for label, text in rows]
    for each in unknown:
        lines.append(wrapped([f"{'Unknown':11}", _suggestion(each)], terminal_width(), hanging=11))
        lines.append(wrapped([each.setting], width=None, indent=13))
    return emit("\n".join(lines) + "\n")


def _suggestion(unknown: UnknownCommand) -> str:
    return (
        f"`{unknown.command}` ran {unknown.runs} times. If it runs your tests, put this under "
        "[checks] in .lsp-recorder.toml:"
    )

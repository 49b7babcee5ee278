import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime

import click

from lsp_recorder.agents.setup import Problem
from lsp_recorder.cli.output import current_workspace, emit, format_option, terminal_width
from lsp_recorder.model.phrases import counted
from lsp_recorder.record.notes.unsent import unsent
from lsp_recorder.record.query.listing import recent_sessions
from lsp_recorder.render.as_json import dumps, timestamp
from lsp_recorder.render.text import wrapped
from lsp_recorder.setup import health, install, launcher
from lsp_recorder.setup.arrivals import last_event, unheard_agents
from lsp_recorder.setup.suggestions import UnknownCommand, unknown_commands

_OFF = "not set up. `lsp-recorder init` turns it on; reading records needs no set-up."
_RECENT = 10
_QUIET_SECONDS = 7 * 86400


@dataclass
class _Status:
    """Its fields are the keys of the JSON."""

    recording: bool
    problems: list[Problem]
    missed: list[str]
    failures: str | None
    agents: list[str]
    servers: list[str]
    privacy: str
    sessions: int
    lookups: int
    searches: int
    waiting: list[str]
    unknown_commands: list[UnknownCommand]
    last_event: str | None
    unsent: list[str]


@click.command()
@format_option()
def status(form: str) -> None:
    """Say whether recording works here, and what it has seen lately."""
    workspace = current_workspace()
    recent = recent_sessions(workspace, _RECENT)
    problems = [*health.problems(workspace), *unheard_agents(workspace, recent)]
    heard = last_event(workspace, recent)
    facts = _Status(
        recording=not problems,
        problems=problems,
        missed=health.recent_misses(workspace),
        failures=health.recent_failures(workspace),
        agents=[adapter.name for adapter in install.connected(workspace)],
        servers=[server.name for server in install.servers_here(workspace)],
        privacy=workspace.settings.privacy,
        sessions=len(recent),
        lookups=sum(session.totals.lookups for session in recent),
        searches=sum(session.totals.searches for session in recent),
        waiting=workspace.store.waiting(),
        unknown_commands=unknown_commands(recent, workspace.settings),
        last_event=timestamp(heard) if heard else None,
        unsent=[] if any(each.link == "notes" for each in problems) else unsent(workspace),
    )
    is_set_up = launcher.is_written(workspace.store.path)
    emit(dumps(asdict(facts)) if form == "json" else _as_text(facts, heard, is_set_up))


def _as_text(facts: _Status, heard: float | None, is_set_up: bool) -> str:
    rows = [("Recording", _state(facts, heard) if is_set_up else _OFF)]
    if is_set_up:
        rows += [("Problem", f"{each.cause}. Fix: {each.fix}") for each in facts.problems]
    rows += [*_troubles(facts), *_activity(facts)]
    lines = [wrapped([f"{label:11}", text], terminal_width(), hanging=11) for label, text in rows]
    for each in facts.unknown_commands:
        lines.append(wrapped([f"{'Unknown':11}", _suggestion(each)], terminal_width(), hanging=11))
        lines.append(wrapped([each.setting], width=None, indent=13))
    return "\n".join(lines) + "\n"


def _state(facts: _Status, heard: float | None) -> str:
    if facts.problems:
        return "needs attention"
    if heard is None:
        return "set up, but no event has arrived yet. Start a new session of your agent."
    when = f"{datetime.fromtimestamp(heard):%Y-%m-%d %H:%M}"
    if time.time() - heard > _QUIET_SECONDS:
        return f"set up, but no event has arrived since {when}"
    return f"on; the last event came at {when}"


def _troubles(facts: _Status) -> Iterator[tuple[str, str]]:
    yield from (("Missed", cause) for cause in facts.missed)
    if facts.failures:
        yield "Failures", facts.failures
    if facts.unsent:
        commits = counted(len(facts.unsent), "pushed commit has", "pushed commits have")
        yield "Unsent", f"{commits} a record that was not sent. Run `lsp-recorder sync`."


def _activity(facts: _Status) -> Iterator[tuple[str, str]]:
    yield "Agents", ", ".join(facts.agents) or "none connected"
    yield "Servers", ", ".join(facts.servers) or "none found"
    yield "Privacy", facts.privacy
    lookups, sessions = counted(facts.lookups, "lookup"), counted(facts.sessions, "session")
    searches = counted(facts.searches, "text search", "text searches")
    yield "Lately", f"{lookups} and {searches}, in {sessions}"
    yield "Waiting", f"{counted(len(facts.waiting), 'session')} with uncommitted work"


def _suggestion(unknown: UnknownCommand) -> str:
    return (
        f"`{unknown.command}` ran {unknown.runs} times. If it runs your tests, put this under "
        "[checks] in .lsp-recorder.toml:"
    )

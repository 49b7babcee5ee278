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
from lsp_recorder.setup import for_user, health, install
from lsp_recorder.setup.arrivals import last_event, unheard_agents
from lsp_recorder.setup.suggestions import UnknownCommand, unknown_commands

_OFF = "not set up. `lsp-recorder init --global` turns it on; reading records needs no set-up."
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
    set_up: list[str]  # "repository", "global", both or neither


@click.command()
@format_option()
def status(form: str) -> None:
    """Say whether recording works here, and what it has seen lately."""
    if for_user.is_all_there_is():
        _tell_of_user(form)
        return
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
        set_up=install.kinds(workspace),
    )
    emit(dumps(asdict(facts)) if form == "json" else _as_text(facts, heard))


def _tell_of_user(form: str) -> None:
    problems = health.problems_for_user()
    agents = [adapter.name for adapter, _ in for_user.setups()]
    if form == "json":
        facts = {"problems": list(map(asdict, problems)), "agents": agents, "set_up": ["global"]}
        emit(dumps({"recording": not problems, **facts}))
        return
    state = (
        "needs attention" if problems else "on, in every git repository. This folder is in none."
    )
    rows = [("Recording", state), *_problem_rows(problems), ("Agents", ", ".join(agents) or "none")]
    emit("".join(f"{_line(*row)}\n" for row in rows))


def _problem_rows(problems: list[Problem]) -> list[tuple[str, str]]:
    return [("Problem", f"{each.cause}. Fix: {each.fix}") for each in problems]


def _line(label: str, text: str) -> str:
    return wrapped([f"{label:11}", text], terminal_width(), hanging=11)


def _as_text(facts: _Status, heard: float | None) -> str:
    rows = [("Recording", _OFF)]
    if facts.set_up:
        rows = [("Recording", _state(facts, heard)), *_problem_rows(facts.problems)]
    elif for_user.is_set_up():
        rows = [("Recording", f"off: {each.cause}. Fix: {each.fix}") for each in facts.problems]
    if "global" in facts.set_up:
        rows.append(("Set-up", " and ".join(facts.set_up)))
    rows += [*_troubles(facts), *_activity(facts)]
    lines = [_line(*row) for row in rows]
    for each in facts.unknown_commands:
        lines.append(_line("Unknown", _suggestion(each)))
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

"""The evidence gate: asks the agent for six answers, or holds its commit until it gives them."""

import time
from collections.abc import Iterable

from lsp_recorder.agents.setup import own_command
from lsp_recorder.capture.agent_habits import calling_sessions
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.gate import QUESTIONS, flag
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Told, Tool, Topic
from lsp_recorder.record.query.uncommitted import record_of_link, waiting_record
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.journal import HOOKS

MAX_HOLDS = 3  # then the commit goes through, so that an agent that cannot answer does not loop


def hold(workspace: Workspace, staged: Record) -> str | None:
    """What to tell an agent whose commit must wait. A person has no call running."""
    for session in calling_sessions(str(workspace.store.path)):
        running = workspace.store.session(session).state().running()
        is_own = any(isinstance(step, Tool) and step.command for step in running)
        if is_own and any(linked.id == session for linked in staged.sessions):
            holds = sum(told.topic == "hold" for told in staged.of(Told))
            if (command := _command(staged)) and holds < MAX_HOLDS:
                text = (
                    f"lsp-recorder: this commit waits for your answers. "
                    f"Run this, then commit again:\n{command}"
                )
                return tell(workspace, session, "hold", text)
    return None


def reminder(workspace: Workspace, session: str) -> str | None:
    """Once for each commit's worth of work, at the end of a turn that did some."""
    record = turn_record(workspace, session)
    is_due = record.sessions and all(told.topic != "reminder" for told in record.of(Told))
    if command := is_due and _command(record):
        return tell(
            workspace, session, "reminder", f"Before you finish, record your reasons:\n{command}"
        )
    return None


def turn_record(workspace: Workspace, session: str) -> Record:
    """The work that waits or, if none does, the last commit; empty if this turn changed nothing."""
    timeline = load_timeline(workspace, workspace.store.session(session))
    turns = Turns(timeline)
    this_turn = turns.at(time.time())
    if not any(
        isinstance(s, Tool) and s.edits and turns.at(s.time) == this_turn for s in timeline.steps
    ):
        return Record()
    is_waiting = workspace.store.waiting_marker(timeline.folder.name).exists()
    record = waiting_record(workspace, [timeline.folder.name] * is_waiting)
    links = [link for link in timeline.state.links if turns.at(link.time) == this_turn]
    return record_of_link(timeline, links[-1]) if links and not record.sessions else record


def tell(
    workspace: Workspace, session: str, topic: Topic, text: str, findings: Iterable[str] = ()
) -> str:
    now = time.time()
    shared = workspace.redactor.text(text)
    told = Told(
        id=stable_id(session, topic, now),
        session=session,
        time=now,
        topic=topic,
        text=shared,
        findings=list(findings),
    )
    workspace.store.session(session).append(HOOKS, [told])
    return text


def _command(record: Record) -> str | None:
    missing = [question for question in QUESTIONS if question not in record.answers()]
    flags = "".join(f" \\\n  {flag(question)} '<{QUESTIONS[question]}>'" for question in missing)
    words = " --summary '<one sentence>' --subject '<keyword>'" * (not record.summary())
    return f"{own_command()} annotate{words}{flags}" if missing else None

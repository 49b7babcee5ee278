"""The worker's jobs that may say something to the agent. Each is opt-in, and fails silently."""

import sys
from pathlib import Path

from lsp_recorder.agents.registry import READERS
from lsp_recorder.capture import layout, programs
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import parse_line
from lsp_recorder.model.events import CallBegan
from lsp_recorder.model.steps import Prompt
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.ingest.tool_calls import may_write_in
from lsp_recorder.record.notes.read import combined, records_of
from lsp_recorder.record.query.uncommitted import staged_record
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.speak import evidence_gate
from lsp_recorder.speak.trailers import add_trailers
from lsp_recorder.store.locks import BusyError


def before_commit(store: str, hook: str, index: str, message: str, *source: str) -> None:
    """Printing holds the commit back."""
    workspace = Workspace(Repo.of_store(store))
    settings = workspace.settings
    with caught_up(workspace):
        record = staged_record(workspace, index)
        gated = settings.evidence_gate == "require" and hook == "prepare-commit-msg"
        if text := gated and evidence_gate.hold(workspace, record):
            print(text)
            return
    if settings.trailers and record.sessions:
        amended = workspace.repo.commit_id("HEAD") if source == ("commit", "HEAD") else None
        earlier = records_of(workspace, [amended]) if amended else []
        add_trailers(workspace.repo, Path(message), combined([*earlier, record]))


def before_stop(store: str, agent: str, session: str) -> None:
    workspace = Workspace(Repo.of_store(store))
    with caught_up(workspace):
        asks = workspace.settings.evidence_gate == "remind"
        texts = [evidence_gate.reminder(workspace, session) if asks else None]
    if workspace.settings.tell_agent:
        from lsp_recorder.speak.findings import findings_to_tell

        texts.append(findings_to_tell(workspace, session))
    if any(texts):
        print(READERS[agent].keep_going("\n\n".join(filter(None, texts))))


def before_prompt(store: str, agent: str, session: str) -> None:
    from lsp_recorder.insights.refresh import BehindError
    from lsp_recorder.speak.recall import offer

    events = READERS[agent].events(parse_line(sys.stdin.buffer.read()) or {}, 0)
    workspace = Workspace(Repo.of_store(store))
    for prompt in (e for e in events if isinstance(e, Prompt) and e.origin == "user"):
        try:
            if text := workspace.settings.recall and offer(workspace, session, prompt.text or ""):
                print(READERS[agent].answer("UserPromptSubmit", additionalContext=text))
        except (BehindError, BusyError):
            programs.start_work("rest", store)


def before_session(store: str, agent: str, git_dir: str) -> None:
    brief = layout.read_text(f"{git_dir}/{layout.TASK_FILE}").partition("\n")[2]
    print(READERS[agent].answer("SessionStart", additionalContext=brief))


def before_edit(store: str, agent: str) -> None:
    from lsp_recorder.tasks.work import refusal

    events = READERS[agent].events(parse_line(sys.stdin.buffer.read()) or {}, 0)
    for call in (event.call for event in events if isinstance(event, CallBegan)):
        if reason := refusal(Workspace(Repo.of_store(store)), may_write_in(call).targets):
            print(
                READERS[agent].answer(
                    "PreToolUse", permissionDecision="deny", permissionDecisionReason=reason
                )
            )

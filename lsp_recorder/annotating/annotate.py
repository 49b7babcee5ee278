"""Adds what an agent or a person states to a session's journal, or to a commit's note."""

from lsp_recorder.annotating.stated import Stated
from lsp_recorder.capture.agent_habits import calling_sessions
from lsp_recorder.git.history import describe
from lsp_recorder.model.base import RecorderError, stable_id
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.record import PERSON
from lsp_recorder.model.steps import Annotation, Prompt, Step, Verdict
from lsp_recorder.privacy.levels import strip_for_sharing
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.commits.attach import Attacher
from lsp_recorder.record.notes.read import record_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.write import Draft, change_notes
from lsp_recorder.record.query.by_name import session_named
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.workspace import LockedWorkspace, Workspace
from lsp_recorder.store.journal import HOOKS


def annotate_session(
    workspace: Workspace, stated: Stated, name: str | None, asking: str | None = None
) -> Timeline:
    """`asking` is the folder of the session that asks, where the environment does not tell."""
    with caught_up(workspace) as held:
        calling = calling_sessions(str(workspace.store.path))
        timeline = Attacher(held).timeline(asking or _folder(workspace, name, calling))
        _sign(stated, timeline.root.id, timeline if asking or calling else None)
        timeline.folder.append(HOOKS, stated.steps())
        attacher = Attacher(held)
        timeline = attacher.timeline(timeline.folder.name)
        attacher.complete(timeline, stated.annotation.time)
    return timeline


def annotate_commit(workspace: Workspace, stated: Stated, commit: str) -> None:
    with caught_up(workspace) as held:
        calling = calling_sessions(str(workspace.store.path))
        timeline = (
            Attacher(held).timeline(workspace.store.session(calling[0]).name) if calling else None
        )
        _sign(stated, "", timeline)
        add_to_commit(held, stated.steps(), commit)


def add_to_commit(workspace: LockedWorkspace, steps: list[Step], commit: str) -> None:
    def change(draft: Draft, _: StoredNotes) -> None:
        known = {session.id: session for session in record_of(draft.process, draft.info).sessions}
        host = next((name for name, session in known.items() if not session.parent), None)
        if host is None:
            host = stable_id(PERSON, commit)
            draft.put(Linked(id=host, agent=PERSON, reason="added outside any session"))
        for step in steps:
            step.session = step.session if step.session in known else host
            step.commit, step.after_commit = commit, True
            if strip_for_sharing(step, workspace.settings.privacy, workspace.redactor):
                draft.put(step)

    change_notes(workspace, list(describe(workspace.repo, [commit]).values()), change)


def _folder(workspace: Workspace, name: str | None, calling: list[str]) -> str:
    if name:
        return session_named(workspace, name).name
    if calling:
        return workspace.store.session(calling[0]).name
    waiting = set(workspace.store.waiting())
    if latest := next((f.name for f in workspace.store.sessions() if f.name in waiting), None):
        return latest
    raise RecorderError(
        "No session is running here or has uncommitted work. "
        "Say what to add to: --commit HEAD, or --session ID."
    )


def _sign(stated: Stated, session: str, timeline: Timeline | None) -> None:
    """A subagent's environment does not name it, but the call that is running this command does."""
    callers = _callers(timeline) if timeline else {}
    if timeline and not session:
        session = timeline.root.id

    steps: list[Annotation | Verdict] = [stated.annotation, *stated.verdicts]
    for step in steps:
        step.session = _only_caller(callers, getattr(step, "reviewer", "")) or session
        step.by = "agent" if callers else "person"

    for verdict in stated.verdicts:
        if timeline:
            is_child = verdict.session != timeline.root.id
            verdict.child = (
                verdict.session if is_child else _reviewer_named(verdict.reviewer, timeline)
            )


def _callers(timeline: Timeline) -> dict[str, str]:
    """The sessions with a call running, and its command: those that annotate, if any does."""
    running = timeline.state.running()
    commands = {s.session: getattr(s, "command", None) or s.tool or "" for s in running}
    annotating = {name: command for name, command in commands.items() if "annotate" in command}
    return annotating or commands


def _only_caller(callers: dict[str, str], word: str) -> str | None:
    possible = [name for name, command in callers.items() if word in command] or list(callers)
    return possible[0] if len(possible) == 1 else None


def _reviewer_named(reviewer: str, timeline: Timeline) -> str | None:
    """The one subagent whose type, or else whose brief, names this reviewer."""
    roles = {s.id: s.role for s in timeline.sessions.values() if s.parent}
    briefs = {}
    for step in timeline.steps:
        if isinstance(step, Prompt) and step.origin == "agent":
            briefs[step.session] = step.text
    return _only_one_with(reviewer, roles) or _only_one_with(reviewer, briefs)


def _only_one_with(word: str, texts: dict[str, str | None]) -> str | None:
    found = [name for name, text in texts.items() if word.lower() in (text or "").lower()]
    return found[0] if len(found) == 1 else None

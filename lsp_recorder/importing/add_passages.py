"""Adds passages to records that were made without them, while the agent's transcript is there."""

import tempfile
from collections import defaultdict

from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.git.notes import PROCESS, SUMMARY
from lsp_recorder.importing.find_sessions import Found
from lsp_recorder.importing.past_commits import PastCommits
from lsp_recorder.importing.read_session import read_session
from lsp_recorder.model.notes import Note
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Message, Passage, Prompt, Step, Tool, in_order
from lsp_recorder.privacy.levels import strip_for_sharing
from lsp_recorder.record.commits.own_turns import only_own_words
from lsp_recorder.record.commits.passages import passages_for
from lsp_recorder.record.notes.read import record_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.notes.write import Draft, change_notes
from lsp_recorder.record.timeline.load import Timeline, load_timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.store import Store

_SAME_PROMPT = 30  # seconds between a hook's time for it and the transcript's


def lacking_passages(workspace: Workspace, sessions: set[str]) -> dict[str, list[str]]:
    """The commits of each of these sessions. One with a forgotten step is left as it is."""
    notes, commits = StoredNotes(workspace.repo), defaultdict(list)
    has_forgotten: set[str] = set()
    for commit, content in notes.each(SUMMARY) if sessions else ():
        summaries = Note.parse(content, commit=commit).of_kind("summary")
        own = {line["id"] for line in summaries} & sessions
        note = notes.note(PROCESS, commit) if own else Note()
        has_forgotten |= own if note.forgotten else set()

        asked = {line["id"] for line in summaries if line.get("request")} & own
        for session in asked - {line["session"] for line in note.of_kind("passage")}:
            commits[session].append(commit)
    return {session: own for session, own in commits.items() if session not in has_forgotten}


def add_passages(
    workspace: Workspace, found: Found, commits: list[str], dry_run: bool
) -> list[str]:
    """Gives the commits that got some. They are held back from `sync`."""
    timeline = _read_apart(workspace, found)
    notes, infos = StoredNotes(workspace.repo), describe(workspace.repo, commits)
    passages = {}
    for info in infos.values():
        family = record_of(notes.note(PROCESS, info.id), info).family(found.saved.id)
        if new := _passages_of(workspace, family, timeline, info):
            passages[info.id] = new

    def change(draft: Draft, _: StoredNotes) -> None:
        for passage in passages[draft.info.id]:
            draft.held.add(passage.id)
            draft.put(passage)

    if not dry_run:
        with workspace.locked() as held:
            change_notes(held, [infos[commit] for commit in passages], change)
    return list(passages)


def _read_apart(workspace: Workspace, found: Found) -> Timeline:
    """In a store of its own, since the hooks' journal of the session must stay as it is."""
    with tempfile.TemporaryDirectory(prefix="lsp-recorder-") as folder:
        scratch = Workspace(workspace.repo, Store(folder))
        with scratch.locked() as held:
            read_session(held, found, PastCommits(workspace, found.saved.began))
            timeline = load_timeline(held, held.store.session(found.saved.id))

    forgotten = workspace.store.forgotten()
    timeline.steps = [step for step in timeline.steps if step.id not in forgotten]
    return timeline


def _passages_of(
    workspace: Workspace, family: Record, timeline: Timeline, info: CommitInfo
) -> list[Passage]:
    if not family.roots():
        return []
    root = family.roots()[0]
    steps = in_order([*family.steps, *_talk_of(family, timeline, info.id)])
    own = only_own_words(steps, root, info, workspace.texts)

    passages = passages_for(own, timeline, root, info, workspace.texts)
    level = workspace.settings.privacy
    return list(
        filter(None, (strip_for_sharing(each, level, workspace.redactor) for each in passages))
    )


def _talk_of(family: Record, timeline: Timeline, commit: str) -> list[Step]:
    """The messages of the turns whose prompts the record has. It completes a cut prompt too."""
    turns, own = Turns(timeline), set()
    for prompt in family.requests():
        for number, twin in enumerate(turns.prompts, 1):
            if _is_the_same(prompt, twin) and number not in turns.spanning:
                prompt.whole, prompt.in_mid_turn = twin.whole, twin.in_mid_turn
                own.add(number)

    made = max((step.time for step in family.steps if not step.after_commit), default=0)
    # An earlier commit of the same turn has the words up to its own last call.
    first_call = min((tool.time for tool in family.of(Tool)), default=0)
    earlier = (s.time for s in timeline.steps if isinstance(s, Tool) and s.time < first_call - 1)
    opens = max(earlier, default=0)
    sessions = {session.id for session in family.sessions}
    return [
        step.clone(commit=commit, after_commit=step.time > made)
        for step in timeline.steps
        if isinstance(step, Message) and step.session in sessions
        if step.time > opens and turns.at(step.time) in own
    ]


def _is_the_same(prompt: Prompt, twin: Prompt) -> bool:
    is_near = abs(prompt.time - twin.time) < _SAME_PROMPT
    return (
        is_near
        and bool(prompt.text and twin.text)
        and (twin.text or "")[:100] in (prompt.text or "")
    )

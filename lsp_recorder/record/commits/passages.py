"""Gives a commit the passages of one session, also from the parts of its turns that others have."""

from collections.abc import Iterator
from itertools import pairwise

from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.git.history import CommitInfo
from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.record import Session
from lsp_recorder.model.split_turns import Turn, split_turns
from lsp_recorder.model.steps import Message, Passage, Prompt, Step, edits_in, in_order
from lsp_recorder.reasons.keep import Keeper
from lsp_recorder.reasons.speech import Speech, closing_of
from lsp_recorder.reasons.words import Work
from lsp_recorder.record.commits.commit_words import CommitWords
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import turn_start
from lsp_recorder.text.blobs import Blobs

_MAX_EARLIER = 50  # messages of a turn, from before its previous commit


def passages_for(
    own: list[Step], timeline: Timeline, root: Session, info: CommitInfo, texts: Blobs
) -> list[Passage]:
    """`own` are the commit's steps, with only the words of its own turns."""
    edits = [
        (tool, edit)
        for tool, edit in edits_in(own)
        if edit.is_own and not tool.after_commit and edit.path_in_commit in root.files
    ]
    if not edits:
        return []
    work = Work(edits, CommitWords(info, set(root.files), texts).written_by)
    turns = split_turns([turn_start(step) or step for step in timeline.steps], root.id)

    made = max(step.time for step in own if not step.after_commit)
    steps = {step.id: _as_typed(step) for step in own}
    for turn in turns:
        if not _has_work(turn, work) or turn.is_of_another_repository():
            continue
        for step in _for_each_commit(turn, work, made, steps):
            steps.setdefault(step.id, step.clone(commit=info.id, after_commit=step.time > made))

    keeper = Keeper(in_order(list(steps.values())), root.id, work, is_sifted=True)
    return keeper.passages(_proposals(turns, steps))


def _as_typed(step: Step) -> Step:
    """An earlier release kept in its journal what an editor had put round a prompt."""
    if isinstance(step, Prompt) and step.origin == "user" and step.text:
        return step.clone(text=typed_in(step.text))
    return step


def _has_work(turn: Turn, work: Work) -> bool:
    return any(step.id in work.calls for step in turn.steps)


def _for_each_commit(turn: Turn, work: Work, made: float, known: dict[str, Step]) -> Iterator[Step]:
    """A turn's plan and end are for each commit that it made, and its other words if about it."""
    earlier = [
        s for s in turn.steps if isinstance(s, Message) and s.time <= made and s.id not in known
    ]
    yield from (step for step in earlier if step.act == "plan")
    for step in earlier[-_MAX_EARLIER:]:
        text = " ".join(free_texts(step))
        if work.is_about(text) if step.act else work.calls_named_in(text):
            yield step
    if closing := closing_of(turn):
        yield from closing.steps


def _proposals(turns: list[Turn], own: dict[str, Step]) -> dict[str, Speech]:
    """By a prompt's id, the words that it may answer."""
    found = {}
    for before, turn in pairwise(turns):
        is_wanted = turn.prompt and turn.prompt.id in own and not before.is_of_another_repository()
        if turn.prompt and is_wanted and (closing := closing_of(before)):
            found[turn.prompt.id] = closing
    return found

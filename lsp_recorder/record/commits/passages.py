"""Gives a commit the passages of one session, also from the parts of its turns that others have."""

from lsp_recorder.git.history import CommitInfo
from lsp_recorder.model.record import Session
from lsp_recorder.model.split_turns import Turn
from lsp_recorder.model.steps import Message, Passage, Prompt, Statement, Step, edits_in, in_order
from lsp_recorder.reasons.keep import Keeper, Speech, closing_of, closings_of
from lsp_recorder.reasons.words import Work
from lsp_recorder.record.commits.commit_words import CommitWords
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.text.blobs import Blobs

_EARLIER_TALK = 50_000  # characters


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

    talk = _Talk(timeline, root.id)
    known = {step.id for step in own}
    made = max(step.time for step in own if not step.after_commit)
    shared = [
        step.clone(commit=info.id, after_commit=step.time > made)
        for step in talk.of_whole_turns({tool.time for tool, _ in edits}, made)
        if step.id not in known
    ]

    work = Work(edits, CommitWords(info, set(root.files), texts).written_by)
    proposals = talk.before([step for step in own if isinstance(step, Prompt) and step.text])
    keeper = Keeper(work, is_sifted=True, proposals=proposals)
    steps = in_order([*own, *shared])
    told = {step.id for step in steps if getattr(step, "text", None)}
    earlier = talk.earlier({tool.time for tool, _ in edits}, told)
    return keeper.passages(steps, root.id, [step.clone(commit=info.id) for step in earlier])


class _Talk:
    """A session's words, by turn. Those of a turn that also worked elsewhere are left out."""

    def __init__(self, timeline: Timeline, root: str) -> None:
        self._root, self._turns = root, Turns(timeline)
        self._by_turn = [Turn() for _ in range(len(self._turns.prompts) + 1)]
        for step in timeline.steps:
            if isinstance(step, Prompt | Message | Statement) and step.session == root:
                number = self._turns.at(step.time)
                if number not in self._turns.spanning:
                    self._by_turn[number].steps.append(step)
        self._editing = {self._turns.at(tool.time) for tool, _ in edits_in(timeline.steps)}
        self._editing |= {self._turns.at(link.time) for link in timeline.state.links if link.call}

    def earlier(self, times: set[float], told: set[str]) -> list[Step]:
        """The latest words before the edits, of their turns or those that changed nothing."""
        own, last = set(map(self._turns.at, times)), max(times)
        steps: list[Step] = []
        room = _EARLIER_TALK
        for number in reversed(range(1, max(own) + 1)):
            is_others = number in self._editing and number not in own
            if is_others or self._turns.prompts[number - 1].withheld:
                continue
            for step in reversed(self._by_turn[number].steps):
                if isinstance(step, Prompt | Message) and step.id not in told and step.time < last:
                    room -= len(step.text or "")
                    if room < 0:
                        return steps
                    steps.append(step)
        return steps

    def of_whole_turns(self, times: set[float], made: float) -> list[Step]:
        """A turn's plan, decisions and end are for each commit that it made."""
        steps: list[Step] = []
        for turn in (self._by_turn[number] for number in set(map(self._turns.at, times))):
            steps += [s for s in turn.steps if isinstance(s, Message) and s.act and s.time <= made]
            for closing in closings_of(turn, self._root)[-1:]:
                steps += closing.steps
        return steps

    def before(self, prompts: list[Prompt]) -> dict[str, Speech]:
        """By each prompt's id, the words that it may answer."""
        found = {}
        for prompt in (each for each in prompts if each.origin == "user"):
            turn = self._by_turn[max(self._turns.at(prompt.time) - 1, 0)]
            if closing := closing_of(turn, self._root):
                found[prompt.id] = closing
        return found

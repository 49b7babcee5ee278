"""Which edits each passage of a record is about.

    asked   said   read   said   EDIT   EDIT   said   EDIT   closing
    └─ all  └─ all        └──────┴──────┘      └──────┘      └─ all

Words lead up to the edits that follow them, until the agent speaks again. What was asked, decided
or found out before the first edit leads up to all of the turn's. A passage is also tied to each
edit that it names. The edits' lines follow rewrites, and so the ties do too.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from lsp_recorder.model.places import Edit
from lsp_recorder.model.ranges import Ranges, joined
from lsp_recorder.model.record import Record
from lsp_recorder.model.split_turns import Turn, split_turns
from lsp_recorder.model.steps import Passage, Prompt, Tool, in_order
from lsp_recorder.reasons.keep import Keeper
from lsp_recorder.reasons.prompts import BARE
from lsp_recorder.reasons.words import FEWEST_IN_COMMON, Work, length_of

_LONGEST_REMARK = 250  # characters. Longer words before the first edit are about all the work.
_MAX_BEHIND, _LONGEST_TALK = 3, 20  # prompts


@dataclass
class Tie:
    passage: Passage
    leads_to: set[str]  # ids of calls
    just_before: set[str]  # those with no other words between
    named: set[str]

    def holds(self, call: Tool) -> bool:
        return call.id in self.leads_to or call.id in self.named


def is_about_the_work(passage: Passage) -> bool:
    return bool(passage.calls) or passage.common >= FEWEST_IN_COMMON


def work_of(record: Record) -> list[tuple[Tool, Edit]]:
    """The edits that its commits hold. Of a session, all."""
    files = record.explained()
    return [
        (tool, edit)
        for tool, edit in record.edits()
        if record.of_session or not tool.commit or edit.path_in_commit in files
    ]


class Reasons:
    """A record with no passages, as of a session or an earlier release, gets some here."""

    def __init__(self, record: Record) -> None:
        self.edits = work_of(record)
        self._calls = {tool.id: tool for tool, _ in self.edits}
        self.ties: list[Tie] = []
        self._before: dict[str, Prompt] = {}  # by a prompt's id
        self._prompts: dict[str, Prompt | None] = {}  # by a call's id
        self._with_edits: set[str] = set()  # ids of prompts
        self._by_source: dict[str, list[Passage]] = defaultdict(list)

        for root in record.roots():
            steps = record.family(root.id).steps
            if not any(isinstance(step, Passage) for step in steps):
                own = [
                    (tool, edit)
                    for tool, edit in self.edits
                    if root.id == record.root_ids().get(tool.session)
                ]
                steps = in_order(
                    [*steps, *Keeper(steps, root.id, Work(own), is_sifted=False).passages()]
                )
            self._add(split_turns([step for step in steps if step.is_of_a_turn], root.id))
        self.ties.sort(key=lambda tie: (tie.passage.time, tie.passage.id))

    def passages(self) -> list[Passage]:
        return [tie.passage for tie in self.ties]

    def tied_to(self, call: Tool) -> list[Tie]:
        return [tie for tie in self.ties if tie.holds(call)]

    def places(self, tie: Tie) -> dict[tuple[str | None, str], Ranges]:
        """By commit and path."""
        places: dict[tuple[str | None, str], Ranges] = defaultdict(list)
        for tool, edit in self.edits:
            if tie.holds(tool):
                places[tool.commit, edit.path_in_commit] += (
                    edit.commit_lines if tool.commit else edit.lines
                )
        return {place: joined(lines) for place, lines in places.items()}

    def requested(self, call: Tool) -> list[Passage]:
        """The first passage of each prompt that stands as this call's request."""
        prompt = self._prompts.get(call.id)
        return [
            each
            for one in (self.behind(prompt) if prompt else ())
            for each in self.taken_from(one)[:1]
        ]

    def taken_from(self, prompt: Prompt) -> list[Passage]:
        return self._by_source.get(prompt.id, [])

    def behind(self, prompt: Prompt) -> list[Prompt]:
        """The earlier prompts that one needs to be understood, and then itself."""
        first, *later = self.chain_to(prompt)
        telling = [each for each in later if each is prompt or not self._is_bare(each)]
        chain = [*self._opening(first), first, *telling[-_MAX_BEHIND:]]
        return list({each.text: each for each in chain}.values())

    def opening_of(self, prompt: Prompt) -> Prompt:
        """The one prompt to show for it. A short reply gives way to the request behind it."""
        return self.chain_to(prompt, only_if_short=True)[0]

    def chain_to(self, prompt: Prompt, only_if_short: bool = False) -> list[Prompt]:
        """Each of these follows on from the one before."""
        chain = [prompt]
        while len(chain) < _LONGEST_TALK and self._leans_back(chain[0], only_if_short):
            before = self._before.get(chain[0].id)
            if before is None or not before.text:
                break
            chain.insert(0, before)
        return chain

    def tells_of_the_work(self, prompt: Prompt) -> bool:
        return any(map(is_about_the_work, self.taken_from(prompt)))

    def _opening(self, prompt: Prompt) -> list[Prompt]:
        """The first prompt about the work in the talk, with no edit, that led up to this one."""
        talk = [prompt]
        while len(talk) < _LONGEST_TALK and (before := self._before.get(talk[0].id)):
            if before.id in self._with_edits or not self.taken_from(before):
                break
            talk.insert(0, before)
        return list(filter(self.tells_of_the_work, talk[:-1]))[:1]

    def _is_bare(self, prompt: Prompt) -> bool:
        decides = any(each.role == "decided" for each in self.taken_from(prompt))
        return length_of(prompt.text or "") <= BARE and not decides

    def _leans_back(self, prompt: Prompt | None, only_if_short: bool = False) -> bool:
        own = self.taken_from(prompt) if prompt else []
        return any(
            each.follows_on or (each.role == "steered" and not only_if_short) for each in own
        )

    def _link_prompts(self, turns: list[Turn]) -> None:
        """Each to the one before it. One in mid-turn follows the prompt that began its turn."""
        for before, turn in pairwise(turns):
            if turn.prompt and before.prompt:
                self._before[turn.prompt.id] = before.prompt
        for turn in turns:
            later = (s for s in turn.steps if isinstance(s, Prompt) and s is not turn.prompt)
            self._before |= {each.id: turn.prompt for each in later if turn.prompt}

    def _add(self, turns: list[Turn]) -> None:
        self._link_prompts(turns)
        for step in (step for turn in turns for step in turn.steps):
            if isinstance(step, Passage) and step.text:
                self._by_source[step.sources[0] if step.sources else step.id].append(step)

        ahead: list[Tool] = []  # the edits of later turns that this one leads up to
        is_continued = False
        for turn in reversed(turns):
            own = [tool for tool in turn.tools() if tool.id in self._calls]
            self._prompts |= dict.fromkeys((tool.id for tool in own), turn.prompt)
            if own and turn.prompt:
                self._with_edits.add(turn.prompt.id)
            if own and not is_continued:
                ahead = []
            self._add_turn(turn, own, ahead)
            ahead, is_continued = own + ahead, self._leans_back(turn.prompt)

    def _add_turn(self, turn: Turn, own: list[Tool], ahead: list[Tool]) -> None:
        runs, known = _runs_in(turn, own), _ids(own + ahead)
        for passage in (step for step in turn.steps if isinstance(step, Passage) and step.text):
            run, is_last = runs.get(passage.id, ([], False))
            if passage.role == "closing":
                led_to = own + ahead
            elif passage.role == "said" and self._is_a_remark(passage, own, is_last):
                led_to = run
            else:
                led_to = [tool for tool in own if tool.time >= passage.time] + ahead

            # It cannot mean the edits of a later request, which nobody had made yet.
            named = {
                c
                for c in passage.calls
                if c in known or (c in self._calls and self._calls[c].time < passage.time)
            }
            self.ties.append(Tie(passage, _ids(led_to), _ids(run if is_last else []), named))

    def _is_a_remark(self, said: Passage, own: list[Tool], is_last: bool) -> bool:
        """Whether it is about the next edits alone."""
        if not own or said.time > own[0].time:
            return bool(own)
        whole = self._by_source[said.sources[0] if said.sources else said.id]
        return is_last and sum(len(each.text or "") for each in whole) <= _LONGEST_REMARK


def _ids(calls: list[Tool]) -> set[str]:
    return {call.id for call in calls}


def _runs_in(turn: Turn, edits: list[Tool]) -> dict[str, tuple[list[Tool], bool]]:
    """For each passage that the agent said: the next run of edits, and whether it was said last."""
    runs: dict[str, tuple[list[Tool], bool]] = {}
    ids = _ids(edits)
    said: list[Passage] = []
    run: list[Tool] = []
    for step in turn.steps:
        if isinstance(step, Passage) and step.role == "said":
            if run:
                said, run = [], []
            said.append(step)
        elif isinstance(step, Tool) and step.id in ids:
            if not run:
                runs |= {each.id: (run, each.time == said[-1].time) for each in said}
            run.append(step)
    return runs

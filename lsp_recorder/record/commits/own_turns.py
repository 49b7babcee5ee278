"""Decides which turns of a session belong to a commit. Only those give its note any free text.

    1  "Word a note to my dentist"     changes nothing, touches nothing          other work
    2  "Why do uploads time out?"      reads retry.py                            belongs
    3  "Use backoff"                   edits retry.py, which is committed        belongs
    4  "Try a new logo"                reads retry.py, edits logo.svg, not here  other work
    5  "Commit the retry fix"          runs git commit                           belongs

A turn belongs if it made one of the commit's edits, or the commit. If it changed nothing, it also
belongs if it checked those edits, read or named the commit's files or definitions, or proposed what
the next edits wrote. Nearness in time is no evidence.

The rule uses only what a note has. So it gives the same answer for a journal, for a record that a
rewrite has carried, and for a note that an earlier release wrote.
"""

import math
import re
from bisect import bisect
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Literal

from lsp_recorder.git.history import CommitInfo
from lsp_recorder.model.fates import drop_free_text
from lsp_recorder.model.places import Edit
from lsp_recorder.model.record import ATTACHED, Record, Session
from lsp_recorder.model.split_turns import Turn, split_turns
from lsp_recorder.model.steps import (
    Annotation,
    Check,
    Diagnostics,
    Lookup,
    Message,
    Passage,
    Prompt,
    Statement,
    Step,
    Tool,
    Verdict,
    in_order,
)
from lsp_recorder.record.commits.commit_words import CommitWords
from lsp_recorder.record.commits.committed_edits import edits_in_commit
from lsp_recorder.record.commits.proposals import (
    Written,
    is_carried_out,
    led_up_to,
    talk_since_the_offer,
)
from lsp_recorder.text.blobs import Blobs

Tie = Literal["edit", "commit", "check", "read", "named", "proposal"]
_PRINTS_HISTORY = re.compile(r"\bgit (?:-\S+ )*(?:log|show)\b")


def ties_of(
    steps: list[Step], root: Session, info: CommitInfo, texts: Blobs
) -> list[tuple[Turn, Tie | None]]:
    """Each turn with what ties it to the commit. The steps are in the commit's lines."""
    turns = split_turns([step for step in steps if _is_of_a_turn(step)], root.id)
    judge = _Judge(turns, root, info, texts)
    proposals = judge.proposals_among(turns)
    return [(turn, judge.tie(turn, id(turn) in proposals)) for turn in turns]


def only_own_words(steps: list[Step], root: Session, info: CommitInfo, texts: Blobs) -> list[Step]:
    """The steps of one session and its subagents. Those of other work keep paths and lines."""
    other: set[str] = set()
    before_work: set[str] = set()
    ties = ties_of(steps, root, info, texts)
    for turn, tie in takewhile(lambda pair: pair[1] != "edit", ties):
        if turn.prompt and tie in ("named", "proposal"):
            before_work.add(turn.prompt.id)
    for turn, tie in ties:
        if tie is None:
            other.update(step.id for step in turn.steps)

    kept = []
    for step in steps:
        if step.id in before_work:
            kept.append(step.clone(before_work=True))
        elif step.id not in other:
            kept.append(step)
        elif not step.is_only_words:
            kept.append(_without_words(step))
    return kept


def only_own_words_in_record(record: Record, info: CommitInfo, texts: Blobs) -> list[Step]:
    """For all the sessions of one commit. What `annotate --commit` added is of no turn."""
    kept = {step.id: step for step in record.steps}
    for root in record.roots():
        steps = [kept.pop(step.id) for step in record.family(root.id).steps]
        kept |= {step.id: step for step in only_own_words(steps, root, info, texts)}

    for step in record.steps:
        if isinstance(step, Annotation | Verdict) and step.after_commit:
            kept[step.id] = step
    return in_order(list(kept.values()))


def _is_of_a_turn(step: Step) -> bool:
    is_by_a_person = isinstance(step, Annotation | Verdict) and step.by == "person"
    return step.is_of_a_turn and not is_by_a_person


def _changes_a_file(turn: Turn) -> bool:
    return any(edit.is_own for tool in turn.tools() for edit in tool.edits)


def _without_words(step: Step) -> Step:
    """A server's word on a line that the commit has is about the commit, whenever it came."""
    bare = step.clone()
    drop_free_text(bare)
    for place in bare.places():
        if not isinstance(bare, Diagnostics) or place.mapping != "exact":
            drop_free_text(place)

    if isinstance(bare, Prompt):
        bare.skill, bare.withheld = None, bare.withheld or "other-work"
    elif isinstance(bare, Tool):
        bare.skill = None
    elif isinstance(bare, Check):
        bare.scope = [path.partition("::")[0] for path in bare.scope]
    return bare


class _Judge:
    def __init__(self, turns: list[Turn], root: Session, info: CommitInfo, texts: Blobs) -> None:
        self._paths = set(root.files)
        for change in info.changes:
            self._paths |= {change.path, change.old_path}
        self._words = CommitWords(info, self._paths, texts)

        tools = sorted((tool for turn in turns for tool in turn.tools()), key=lambda t: t.time)
        edits = [edit for tool in tools if not tool.after_commit for edit in tool.edits]
        self._made = set(map(id, edits_in_commit(edits, root.files, info, texts)))
        self._editing = [tool for tool in tools if any(edit.is_own for edit in tool.edits)]
        times = (tool.time for tool in self._editing if self._edits_commit(tool))
        self._first_edit = min(times, default=math.inf)

    def tie(self, turn: Turn, is_proposal: bool) -> Tie | None:
        tools = turn.tools()
        if self._edits_of(turn):
            return "edit"
        if any(tool.made_commit for tool in tools):
            return "commit"
        if _changes_a_file(turn):
            return None  # what it checked, read and said was for that other work
        if turn.prompt and turn.prompt.withheld == "other-work":
            return None  # the journal told so, and it knows more than a note

        if any(map(self._checks_edits, turn.steps)):
            return "check"
        if any(map(self._reads_commit, turn.steps)):
            return "read"
        if any(map(self._words.is_named_in, self._texts_in(turn))):
            return "named"
        return "proposal" if is_proposal else None

    def proposals_among(self, turns: list[Turn]) -> set[int]:
        """The ids of the turns that the next edits carry out."""
        found: set[int] = set()
        talk: list[Turn] = []
        for turn in turns:
            if talk and self._edits_of(turn):
                found.update(map(id, self._proposals_of(turn, talk)))
            talk.append(turn)
            if _changes_a_file(turn):
                talk.clear()
        return found

    def _proposals_of(self, work: Turn, talk: list[Turn]) -> Iterator[Turn]:
        edits = self._edits_of(work)
        written = Written(self._words.written_by(edits), partial(self._words.before, edits))
        *earlier, last = talk
        yield from talk_since_the_offer(talk, work, written)
        yield from (turn for turn in earlier if led_up_to(turn, written))

        work_was_under_way = not self._is_before_work(last, work.steps[0].time)
        if is_carried_out(last, work, written, work_was_under_way):
            yield last

    def _edits_of(self, turn: Turn) -> list[Edit]:
        return [edit for tool in turn.tools() for edit in tool.edits if id(edit) in self._made]

    def _edits_commit(self, tool: Tool) -> bool:
        return not self._made.isdisjoint(map(id, tool.edits))

    def _is_before_work(self, turn: Turn, time: float) -> bool:
        return time <= self._first_edit or bool(turn.prompt and turn.prompt.before_work)

    def _checks_edits(self, step: Step) -> bool:
        """A test anywhere may run the commit's code, but after other work it is run for that."""
        if step.time < self._first_edit:
            return False
        if not isinstance(step, Check):
            return isinstance(step, Verdict) or (
                isinstance(step, Annotation) and bool(step.answers)
            )
        folders = [f"{path}/".lstrip("/") for path in step.scope if not path.startswith("<")]
        if step.category == "test":
            latest = self._editing[bisect(self._editing, step.time, key=lambda t: t.time) - 1]
            return bool(folders) and self._edits_commit(latest)
        return any(f"{path}/".startswith(tuple(folders)) for path in self._paths)

    def _reads_commit(self, step: Step) -> bool:
        """Not what the agent's program attaches by itself, a wide search's hits, or history."""
        if isinstance(step, Lookup):
            return not step.by_client and step.file in self._paths
        if not isinstance(step, Tool) or step.tool == ATTACHED:
            return False
        if _PRINTS_HISTORY.search(step.command or ""):
            return False  # it counts if the command names the file
        return not self._paths.isdisjoint([step.path, *(s.path_in_commit for s in step.reads)])

    def _texts_in(self, turn: Turn) -> Iterator[str]:
        """Once the work is done, an agent may mention it at the end of any other talk."""
        for step in turn.steps:
            match step:
                case Prompt():
                    yield step.text or ""
                case Statement() | Message() | Passage() if self._is_before_work(turn, step.time):
                    yield step.text or ""
                case Tool():
                    yield f"{step.command or ''} {step.pattern or ''}"
                case Lookup(by_client=False, symbol=str(name)):
                    yield f"`{name}`"

"""Merges a session's journals into one timeline, in which each thing that happened is one step."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import chain

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.phrases import counted
from lsp_recorder.model.steps import (
    Change,
    Gap,
    Mark,
    Message,
    Prompt,
    Statement,
    Step,
    Tool,
    edits_in,
    in_order,
)
from lsp_recorder.record.timeline.compaction import with_compaction_tokens
from lsp_recorder.record.timeline.diagnostic_history import give_keys
from lsp_recorder.record.timeline.disputes import apply_disputes, doubt_edits_without_sign
from lsp_recorder.record.timeline.inheritance import inherited
from lsp_recorder.record.timeline.join_wire_to_calls import join_diagnostics, join_lookups
from lsp_recorder.record.timeline.resolve_locations import resolve_texts
from lsp_recorder.record.timeline.rewinds import rewinds_in, without_rewound
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.journal import Contents, SessionFolder
from lsp_recorder.store.state import SessionState
from lsp_recorder.text.blobs import Blobs, measure

_LONGEST_QUESTION, _WORDS_OF_AN_ANSWER = 200, 4
_SAME_MOMENT = 30  # seconds
_MAX_ORIGINS = 4  # sessions in a chain, each going on from the one before


@dataclass
class Timeline:
    folder: SessionFolder
    state: SessionState
    root: Linked
    sessions: dict[str, Linked]
    steps: list[Step] = field(default_factory=list)
    imported_until: float = -math.inf  # the steps up to then were read from a transcript
    with_rewound: list[Step] = field(default_factory=list)  # all steps, if some were rewound

    def as_of(self, time: float) -> "Timeline":
        """A turn that was rewound after a commit still led to that commit."""
        if not self.with_rewound:
            return self
        rewinds = rewinds_in(self.with_rewound, time)
        return replace(self, steps=without_rewound(self.with_rewound, rewinds))


def load_timeline(workspace: Workspace, folder: SessionFolder, depth: int = 0) -> Timeline:
    contents = folder.read()
    unnamed = Linked(id=folder.name, agent="unknown")
    root = next((s for s in contents.sessions.values() if s.parent is None), unnamed)
    sessions = {root.id: root, **contents.sessions}

    steps: list[Step] = []
    changes: dict[str, list[Change]] = defaultdict(list)
    for step in in_order(_with_refusals(contents)):
        if step.session not in sessions:
            step.session = root.id
        if isinstance(step, Change):
            changes[step.path].append(step)
        else:
            steps.append(step)

    state = folder.state()
    doubt_edits_without_sign(steps)
    apply_disputes(steps, state.disputed)
    _mark_prompts_in_mid_turn(steps)
    _redact_bare_answers(steps, workspace)
    _complete_edits(steps, changes, workspace.texts)
    resolve_texts(steps, changes, workspace.texts)
    give_keys(steps, workspace.texts)
    steps = with_compaction_tokens(join_diagnostics(join_lookups(steps)))
    steps += _inherited(workspace, steps, depth)
    steps += _gaps_in(contents, root.id)
    timeline = Timeline(folder, state, root, sessions, in_order(steps), contents.imported_until)
    if rewinds_in(steps):
        timeline.with_rewound = timeline.steps
    return timeline.as_of(math.inf)


def _inherited(workspace: Workspace, steps: list[Step], depth: int) -> list[Step]:
    found: dict[str, Step] = {}
    for mark in steps:
        if not isinstance(mark, Mark) or mark.event != "continued":
            continue
        origin = workspace.store.session(mark.origin) if mark.origin else None
        earlier = None
        if origin and origin.last_active() and depth < _MAX_ORIGINS:
            earlier = load_timeline(workspace, origin, depth + 1).steps
        found |= {step.id: step for step in inherited(mark, earlier)}
    return list(found.values())


def _redact_bare_answers(steps: list[Step], workspace: Workspace) -> None:
    """As a password that is typed by itself, after the agent has asked for it."""
    last_words: dict[str, str] = {}
    for step in steps:
        if isinstance(step, Statement | Message) and step.text and not step.text.endswith("…"):
            last_words[step.session] = step.text[-_LONGEST_QUESTION:]
        elif isinstance(step, Prompt):
            question = last_words.pop(step.session, None)
            if question and step.text and len(step.text.split()) <= _WORDS_OF_AN_ANSWER:
                step.text = workspace.redactor.answer(question, step.text)


def _mark_prompts_in_mid_turn(steps: list[Step]) -> None:
    """A hook tells of such a prompt as of any other. Only the transcript knows."""
    steered = {s.text: s.time for s in steps if isinstance(s, Message) and s.act == "steered"}
    for step in steps if steered else ():
        if isinstance(step, Prompt) and step.text in steered:
            step.in_mid_turn = abs(step.time - steered[step.text]) < _SAME_MOMENT


def _gaps_in(contents: Contents, session: str) -> list[Step]:
    gaps: list[Step] = []
    for count, what, advice in (
        (contents.unreadable, "damaged", ""),
        (contents.newer, "newer-format", "; upgrade lsp-recorder"),
    ):
        if count:
            reason = f"{counted(count, f'{what} journal line')} had to be left out{advice}"
            gaps.append(Gap(id=stable_id(session, what), session=session, time=0, reason=reason))
    return gaps


def _complete_edits(steps: list[Step], changes: dict[str, list[Change]], texts: Blobs) -> None:
    """Measure the proxy's edits, and mark those that only put back a person's uncommitted text."""
    first: dict[tuple[str, str | None], Change] = {}
    for change in chain.from_iterable(changes.values()):
        first.setdefault((change.path, change.after), change)

    for _, edit in edits_in(steps):
        if edit.how == "wire":
            measure(edit, texts)
        origin = first.get((edit.path, edit.blob))
        # One change can be reported twice, the second time when its call is over.
        if edit.blob and origin and origin.by_others and origin.time != edit.time:
            edit.how = "restored"


def _with_refusals(contents: Contents) -> list[Step]:
    """The transcript's word on a failed call counts where the hooks had none."""
    merged = dict(contents.steps)
    for refusal in contents.refusals.values():
        step = merged.setdefault(refusal.id, refusal)
        if isinstance(step, Tool) and step.duration_ms is None:
            step.outcome, step.failure, step.path = "failed", refusal.failure, refusal.path
    return list(merged.values())

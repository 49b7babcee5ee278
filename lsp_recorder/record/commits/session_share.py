"""Makes one session's share of a commit's record."""

from dataclasses import dataclass

from lsp_recorder.git.history import CommitInfo
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.places import Edit, is_outside
from lsp_recorder.model.step_base import Privacy
from lsp_recorder.model.steps import (
    Activity,
    Diagnostics,
    Gap,
    Message,
    Prompt,
    Seen,
    Step,
    Tool,
    in_order,
)
from lsp_recorder.privacy.levels import strip_for_sharing
from lsp_recorder.record.commits.line_map import LineMap
from lsp_recorder.record.commits.own_turns import only_own_words
from lsp_recorder.record.commits.passages import passages_for
from lsp_recorder.record.commits.select_steps import steps_for, window_of
from lsp_recorder.record.notes.write import Draft
from lsp_recorder.record.timeline.activity import entries_of
from lsp_recorder.record.timeline.diagnostic_history import judge_lives
from lsp_recorder.record.timeline.inheritance import fold_oldest
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.state import Link
from lsp_recorder.text.blobs import Blobs

MAX_NOTED = 200_000  # places, with three for each step: about 35 MB


@dataclass
class Share:
    sessions: list[Linked]  # the first is the root
    steps: list[Step]
    imported_until: float

    def put_into(self, draft: Draft) -> None:
        """A session that was shared stays so, but new words from a transcript are held back."""
        root = self.sessions[0]
        if known := draft.process.lines.get(root.id):
            root.local = known.get("local") is True

        for session in self.sessions:
            draft.put(session)
        for step in self.steps:
            if step.time <= self.imported_until and draft.adds_words(step):
                draft.held.add(step.id)
            draft.put(step)


def mapped_steps(workspace: Workspace, timeline: Timeline, commit: str) -> list[Step]:
    links = _links_to(timeline, commit)
    timeline = timeline.as_of(max((link.time for link in links), default=0))
    renames: dict[str, str] = {}
    files: set[str] = set()
    for link in links:
        renames |= link.renames
        files.update(link.files)
    line_map = LineMap(workspace, commit, renames)

    steps = []
    for step in steps_for(timeline, links, Turns(timeline)):
        # Diagnostics are slow, and those for the committed text can come after the commit.
        if step.after_commit and isinstance(step, Diagnostics) and not line_map.has_text(step):
            continue
        if isinstance(step, Seen):
            fold_oldest(step, workspace.texts)
        steps.append(step)

    judge_lives(steps, line_map.has_text, workspace.texts)
    line_map.map_steps(steps, sorted(files))
    return steps


def share_of(workspace: Workspace, timeline: Timeline, info: CommitInfo) -> Share:
    """The sessions and steps, stripped to the privacy level and redacted once more."""
    links = _links_to(timeline, info.id)
    timeline = timeline.as_of(max(link.time for link in links))
    level, turns = workspace.settings.privacy, Turns(timeline)
    steps = mapped_steps(workspace, timeline, info.id)
    steps += [*_as_messages(steps), *_activity(timeline, turns, steps, info.id)]
    root = _root_for(timeline, info, level)
    if not root.doubtful:
        steps += _take_out_doubtful_edits(steps, root, links, workspace.texts)

    later = _edits_after(timeline, turns, info.id)
    own = only_own_words(in_order([*steps, *later.values()]), root, info, workspace.texts)
    own = [step for step in own if step.id not in later]
    steps = steps if level == "transcript" else own
    if level != "minimal":
        steps = [*steps, *passages_for(own, timeline, root, info, workspace.texts)]

    ignored = _ignored_files(workspace, steps, info.id)
    shared = []
    for step in steps:
        withholds = root.doubtful or turns.at(step.time) in turns.spanning
        if stripped := strip_for_sharing(step, level, workspace.redactor, ignored, withholds):
            shared.append(stripped)

    subagents = sorted({step.session for step in steps} - {root.id})
    sessions = [root, *(timeline.sessions[name].clone() for name in subagents)]
    for session in sessions:
        workspace.redactor.step(session)
    return Share(sessions, _fitting(shared), timeline.imported_until)


def _links_to(timeline: Timeline, commit: str) -> list[Link]:
    return [link for link in timeline.state.links if link.commit == commit]


def _root_for(timeline: Timeline, info: CommitInfo, level: Privacy) -> Linked:
    links = _links_to(timeline, info.id)
    sure = [link for link in links if not link.is_doubtful]
    made: set[str] = set()
    for link in sure:
        made.update(link.renames.get(path, path) for path in set(link.files) - set(link.doubted))

    root = timeline.root.model_copy()
    root.reason, root.privacy = (sure or links)[0].reason, level
    root.files = sorted(made & {change.path for change in info.changes})
    root.doubtful = not sure
    root.local = any(link.first_edit <= timeline.imported_until for link in links)
    return root


def _edits_after(timeline: Timeline, turns: Turns, commit: str) -> dict[str, Step]:
    """If a person commits as a turn begins, only its rest shows that it is about other work."""
    made = max(link.time for link in _links_to(timeline, commit))
    return {
        step.id: step.clone(after_commit=True)
        for step in timeline.steps
        if isinstance(step, Tool) and step.edits and made < step.time < turns.end_after(made)
    }


def _take_out_doubtful_edits(
    steps: list[Step], root: Linked, links: list[Link], texts: Blobs
) -> list[Gap]:
    """They are not claimed. A gap stands in for those that the commit holds."""
    made = set(root.files)

    def only_formats_its_work(edit: Edit) -> bool:
        diff = texts.diff(edit.before, edit.blob) if edit.path in made else None
        return diff is not None and diff.is_only_formatting

    doubted = {path for link in links for path in link.doubted} - made
    for tool in (step for step in steps if isinstance(step, Tool)):
        kept = [edit for edit in tool.edits if not edit.doubtful or only_formats_its_work(edit)]
        doubted.update(e.path for e in tool.edits if e.path in made and e not in kept)
        tool.edits = kept
    if not doubted:
        return []

    files = first_few(sorted(doubted))
    reason = f"in doubt: {files} changed while a command ran, perhaps by another hand"
    link = links[0]
    name = stable_id(root.id, "doubt", link.time)
    return [Gap(id=name, session=root.id, time=link.time, commit=link.commit, reason=reason)]


def _as_messages(steps: list[Step]) -> list[Message]:
    """The user's side of the conversation."""
    return [step.as_message() for step in steps if isinstance(step, Prompt) and step.text]


def _activity(timeline: Timeline, turns: Turns, steps: list[Step], commit: str) -> list[Activity]:
    """The entries of the turns that these steps are from."""
    windows = [window_of(link, timeline.state.links, turns) for link in _links_to(timeline, commit)]
    until = max(window.tail_ends for window in windows)

    prompts = set()
    for step in steps:
        if isinstance(step, Prompt):
            prompts.add(step.id)
        elif isinstance(step, Tool) and turns.at(step.time) == 0:
            prompts.add("")  # work that no recorded prompt began
    return [e.model_copy(update={"commit": commit}) for e in entries_of(timeline, until, prompts)]


def _ignored_files(workspace: Workspace, steps: list[Step], commit: str) -> set[str]:
    """Only a file that the commit lacks can be ignored."""
    paths: set[str] = set()
    for step in steps:
        paths.update(place.path for place in step.places() if place.mapping == "outside")
        if isinstance(step, Diagnostics) and not workspace.texts.blob_at(commit, step.path):
            paths.add(step.path)
    return workspace.repo.ignored({path for path in paths if not is_outside(path)})


def _fitting(steps: list[Step]) -> list[Step]:
    """The latest steps that a note has room for. Git must be able to give it back."""
    room, ordered = MAX_NOTED, in_order(steps)
    for index in reversed(range(len(ordered))):
        step = ordered[index]
        room -= 3 + sum(1 for _ in step.places()) + len(getattr(step, "text", None) or "") // 50
        if room < 0:
            reason = f"the first {index + 1} steps were left out, to keep the note within its limit"
            gap = Gap(
                id=stable_id(step.session, "room"),
                session=step.session,
                time=0,
                reason=reason,
                commit=step.commit,
            )
            return [gap, *ordered[index + 1 :]]
    return steps

"""Makes one session's share of a commit's record."""

from lsp_recorder.git.history import CommitInfo
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.notes import Linked
from lsp_recorder.model.steps import Diagnostics, Gap, Message, Prompt, Step, Tool, in_order
from lsp_recorder.record.commits.line_map import LineMap
from lsp_recorder.record.commits.select_steps import steps_for, window_of
from lsp_recorder.record.privacy.levels import shareable
from lsp_recorder.record.timeline.activity import entries_of
from lsp_recorder.record.timeline.diagnostic_history import judge_lives
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.record.workspace import Workspace

MAX_NOTED = 200_000  # places, with three for each step: about 35 MB


def mapped_steps(workspace: Workspace, timeline: Timeline, commit: str) -> list[Step]:
    links = [link for link in timeline.state.links if link.commit == commit]
    renames = {old: new for link in links for old, new in link.renames.items()}
    line_map = LineMap(workspace, commit, renames)
    steps = [
        step
        for step in steps_for(timeline, links, Turns(timeline))
        # Diagnostics are slow, and those for the committed text can come after the commit.
        if not (step.after_commit and isinstance(step, Diagnostics) and not line_map.has_text(step))
    ]
    judge_lives(steps, line_map.has_text)
    line_map.map_steps(steps, sorted({path for link in links for path in link.files}))
    return steps


def share_of(workspace: Workspace, timeline: Timeline, info: CommitInfo) -> list[Linked | Step]:
    """The sessions and steps, stripped to the privacy level and redacted once more."""
    level, commit = workspace.settings.privacy, info.id
    steps = mapped_steps(workspace, timeline, commit)
    steps += [
        Message(
            **step.model_dump(include={"session", "time", "commit", "text"}),
            id=f"{step.id}m",
            role="user",
        )
        for step in steps
        if isinstance(step, Prompt) and step.text
    ]
    turns = Turns(timeline)
    links = [link for link in timeline.state.links if link.commit == commit]
    until = max(window_of(link, timeline.state.links, turns).tail_ends for link in links)
    prompts = {step.id for step in steps if isinstance(step, Prompt)}
    if any(isinstance(step, Tool) and turns.at(step.time) == 0 for step in steps):
        prompts.add("")  # work that no recorded prompt began
    steps += [e.model_copy(update={"commit": commit}) for e in entries_of(timeline, until, prompts)]
    outside = {
        p.path for s in steps for p in s.places() if p.mapping == "outside" and not p.is_outside
    }
    clean = {s.path for s in steps if isinstance(s, Diagnostics) and not s.path.startswith("<")}
    untracked = {path for path in clean if not workspace.texts.blob_at(commit, path)}
    ignored = workspace.repo.ignored(outside | untracked)
    shared = [
        step
        for step in steps
        if shareable(
            step, level, turns.at(step.time) in turns.spanning, ignored, workspace.redactor
        )
    ]
    made = {link.renames.get(path, path) for link in links for path in link.files}
    files = sorted(change.path for change in info.changes if change.path in made)
    root = timeline.root.model_copy(
        update={"reason": links[0].reason, "files": files, "privacy": level}
    )
    root.local = any(link.local for link in links)
    active = {step.session for step in steps} - {root.id}
    return [root, *(timeline.sessions[name] for name in sorted(active)), *_fitting(shared)]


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

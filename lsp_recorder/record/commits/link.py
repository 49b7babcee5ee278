"""Decides which of a session's edits a commit contains.

Say an edit turned `a` into `a b c`, and the commit turns `a` into `x a b`. The edit wrote `b` and
`c`. Followed into the commit's text, `b` lands on a line that the commit adds, so the commit holds
the edit. It lacks `c`, so the edit is not finished, and waits for another commit too.

An edit also counts if the commit takes out a line that it took out, or has one of its lines as a
formatter wrapped it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from lsp_recorder.git.history import CommitInfo, FileChange
from lsp_recorder.git.patches import TELLING
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Prompt, Statement, Step, Tool
from lsp_recorder.store.state import Link
from lsp_recorder.text.blobs import Blobs
from lsp_recorder.text.diff import Diff, Hunk, Lines

# What a formatter leaves alone: names and operators, without spaces, quotes, commas or brackets.
_TOKEN = re.compile(rb"[\w\x80-\xff]+|[-+*/%=<>!&|^~.:?@#]")
_IN_DOUBT = "in doubt: files changed while its command ran, but someone else may have written them"
# An alias or a script may commit, and so may the end of a command that was cut.
_MAY_COMMIT = re.compile(
    r"\bgit\b(?! (?:log|show|diff|status|blame|grep|shortlog)\b)|\bjj\b|commit|…$"
)
_SAME_INSTANT = 0.002  # seconds; times are rounded
_MIN_TOKENS = 3
_MAX_SEARCHED = 200  # lines of one edit that are looked for by their tokens


def link_to(
    commit: CommitInfo, edits: list[tuple[Tool, Edit]], time: float, texts: Blobs
) -> Link | None:
    renames = renames_in(commit, [edit for _, edit in edits], texts)
    changes = {change.path: change for change in commit.changes if not change.is_submodule}

    steps: set[str] = set()
    files: set[str] = set()
    sure: set[str] = set()
    kinds: set[str] = set()
    first_edit = math.inf
    for tool, edit in edits:
        change = changes.get(renames.get(edit.path, edit.path))
        if change is None:
            continue
        kind = held_of(edit, change, texts)
        if not kind and is_stored_otherwise(edit, commit.id, change.path, texts):
            kind = "file"
        if kind:
            steps.add(tool.id)
            held = {path for path in (change.path, edit.old_path) if path and path in changes}
            files |= held
            if not edit.doubtful:
                sure |= held
            kinds.add(kind)
            first_edit = min(first_edit, edit.time or tool.time)
    if not steps:
        return None

    return Link(
        commit=commit.id,
        time=time,
        first_edit=first_edit,
        steps=sorted(steps),
        files=sorted(files),
        doubted=sorted(files - sure),
        reason=f"the commit contains its {' and '.join(sorted(kinds))}" if sure else _IN_DOUBT,
        renames=renames,
    )


def committing_call(steps: list[Step], time: float) -> str | None:
    """The call that was running git when a commit was made. A commit's date has whole seconds."""
    earliest = time - (1 if time == int(time) else _SAME_INSTANT)
    for step in reversed([step for step in steps if step.time <= time]):
        if isinstance(step, Prompt) and step.origin == "user":
            break
        if isinstance(step, Statement) and step.topic == "closing" and step.time < earliest:
            break  # a call that was refused or interrupted never reports its end
        if isinstance(step, Tool) and _MAY_COMMIT.search(f"{step.tool} {step.command}"):
            ended = math.inf if step.duration_ms is None else step.time + step.duration_ms / 1000
            if ended >= earliest:
                return step.id
    return None


def renames_in(commit: CommitInfo, edits: list[Edit], texts: Blobs) -> dict[str, str]:
    """Where the commit has each file that the session knew under another name."""
    renames: dict[str, str] = {}
    earlier_names: dict[str, list[str]] = defaultdict(list)
    for old, new in _moves(commit, edits):
        moving = earlier_names.pop(old, [])
        if old not in renames:
            moving.append(old)
        earlier_names[new] += moving
        renames.update(dict.fromkeys(moving, new))

    return {
        old: new
        for old, new in renames.items()
        if texts.blob_at(commit.id, new) and not texts.blob_at(commit.id, old)
    }


def _moves(commit: CommitInfo, edits: list[Edit]) -> Iterator[tuple[str, str]]:
    """Old and new names, in the order in which they were given."""
    for edit in edits:
        if edit.old_path:
            yield edit.old_path, edit.path

    added = {}
    for change in commit.changes:
        if change.old_path != change.path:
            yield change.old_path, change.path
        if not change.before:
            added[change.after] = change.path

    # A new file that someone else renamed before its first commit is known by its content alone.
    for edit in edits:
        if edit.blob in added and edit.added:
            yield edit.path, added[edit.blob]


def is_finished(chain: list[Edit], blob: str | None, texts: Blobs) -> bool:
    """Whether a commit's text has all that these edits to one file came to."""
    last = chain[-1].blob
    if last == blob:
        return True
    made, left_out = texts.diff(chain[0].before, last), texts.diff(last, blob)
    if made is None or left_out is None:
        return False
    removed = {made.old[index] for hunk in made.hunks for index in hunk.old}
    back = {left_out.new[index] for index in left_out.added}
    return made.added <= left_out.kept.keys() and not removed & back


def is_stored_otherwise(edit: Edit, commit: str, path: str, texts: Blobs) -> bool:
    """The commit has the very file that the edit left, in a form with no line in common."""
    stored = texts.blob_at(commit, path)
    if not edit.blob or not stored or edit.blob == stored:
        return False
    onward = texts.diff(edit.blob, stored)
    return not (onward and onward.kept) and texts.is_checked_out_as(commit, path, edit.blob)


def held_of(edit: Edit, change: FileChange, texts: Blobs) -> str | None:
    """What of the edit the change has, in a word for the link's reason."""
    if edit.change == "renamed":
        is_new_name = change.old_path != change.path or not change.before
        return "rename" if is_new_name else None

    made = texts.diff(edit.before, edit.blob)
    committed = texts.diff(change.before, change.after)
    if made and committed and (made.old or made.new):
        return "lines" if _lines_held(edit, change, made, committed, texts) else None

    if not _is_same_file(edit, change):
        return None
    return "new file" if made else "binary file"


def _is_same_file(edit: Edit, change: FileChange) -> bool:
    """For a file with no lines to compare. An edit with no blob may only be an unknown one."""
    is_known = edit.blob is not None or edit.change == "deleted"
    return is_known and edit.blob == change.after and change.before != change.after


def _lines_held(edit: Edit, change: FileChange, made: Diff, committed: Diff, texts: Blobs) -> bool:
    onward = texts.diff(edit.blob, change.after)
    if onward is None:
        return False
    written = [index for index in sorted(made.added) if TELLING.search(made.new[index])]
    if any(onward.kept.get(index) in committed.added for index in written):
        return True

    back = texts.diff(edit.before, change.before)
    if back and any(_removal_held(hunk, made, back, committed) for hunk in made.hunks):
        return True

    return _reformatted(_unplaced(written, onward), committed)


def _unplaced(written: list[int], onward: Diff) -> list[bytes]:
    lines = [onward.old[index] for index in written if index not in onward.kept]
    return lines[:_MAX_SEARCHED]


def _removal_held(hunk: Hunk, made: Diff, back: Diff, committed: Diff) -> bool:
    """A line that the edit took out is out of the commit too, and not for someone else's text."""
    brought = _words(made.new, hunk.new) - _words(made.old, hunk.old)
    for index in hunk.old:
        in_parent = back.kept.get(index)
        if in_parent is None or in_parent in committed.kept or not TELLING.search(made.old[index]):
            continue
        theirs = committed.hunk_of(in_parent)
        if not brought:
            # Either the line went altogether, or it lost the same words.
            lost = _words(made.old, hunk.old) - _words(made.new, hunk.new)
            return not theirs.new or bool(lost - _words(committed.new, theirs.new))
        return 2 * len(brought & _words(committed.new, theirs.new)) > len(brought)
    return False


def _reformatted(lines: list[bytes], committed: Diff) -> bool:
    @cache
    def side(is_new: bool) -> bytes:
        text = committed.new if is_new else committed.old
        return tokens_of(
            text[i] for hunk in committed.hunks for i in (hunk.new if is_new else hunk.old)
        )

    spelled = (tokens_of([line]) for line in lines)
    return any(
        tokens.count(b" ") > _MIN_TOKENS and side(True).count(tokens) > side(False).count(tokens)
        for tokens in spelled
    )


def tokens_of(lines: Iterable[bytes]) -> bytes:
    return b" %b " % b" ".join(token for line in lines for token in _TOKEN.findall(line))


def _words(lines: Lines, among: range) -> set[bytes]:
    return {token for index in among for token in _TOKEN.findall(lines[index])}

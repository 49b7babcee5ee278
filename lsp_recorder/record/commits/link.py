"""Decides which of a session's edits a commit contains."""

import re
from collections.abc import Iterable
from functools import cache

from lsp_recorder.git.history import CommitInfo, FileChange
from lsp_recorder.git.patches import TELLING
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Tool
from lsp_recorder.record.blobs import Texts
from lsp_recorder.record.diff import Diff, Hunk, Lines
from lsp_recorder.store.state import Link

# What a formatter leaves alone: names and operators, without spaces, quotes, commas or brackets.
_TOKEN = re.compile(rb"[\w\x80-\xff]+|[-+*/%=<>!&|^~.:?@#]")
_MIN_TOKENS = 3
_MAX_SEARCHED = 200  # lines of one edit that are looked for by their tokens


def link_to(
    commit: CommitInfo, edits: list[tuple[Tool, Edit]], time: float, texts: Texts
) -> Link | None:
    renames = renames_in(commit, [edit for _, edit in edits], texts)
    changes = {change.path: change for change in commit.changes if not change.is_submodule}
    found: dict[str, set[str]] = {}
    held = []
    for tool, edit in edits:
        change = changes.get(renames.get(edit.path, edit.path))
        if change and (what := _contained(edit, change, texts)):
            held.append((tool, edit))
            found.setdefault(change.path, set()).add(what)
            if edit.old_path in changes:
                found.setdefault(edit.old_path, set()).add(what)
    if not held:
        return None
    kinds = sorted({what for kinds in found.values() for what in kinds})
    return Link(
        commit=commit.id,
        time=time,
        first_edit=min(edit.time or tool.time for tool, edit in held),
        steps=sorted({tool.id for tool, _ in held}),
        files=sorted(found),
        reason=f"the commit contains its {' and '.join(kinds)}",
        renames=renames,
    )


def renames_in(commit: CommitInfo, edits: list[Edit], texts: Texts) -> dict[str, str]:
    """Where the commit has each file that the session knew under another name."""
    moves = [(edit.old_path, edit.path) for edit in edits if edit.old_path]
    moves += [(c.old_path, c.path) for c in commit.changes if c.old_path != c.path]
    # A new file that someone else renamed before its first commit is known by its content alone.
    added = {change.after: change.path for change in commit.changes if not change.before}
    moves += [(e.path, added[e.blob]) for e in edits if e.blob in added and e.added]
    renames: dict[str, str] = {}
    for old, new in moves:
        renames = {first: new if last == old else last for first, last in renames.items()}
        renames.setdefault(old, new)
    return {
        old: new
        for old, new in renames.items()
        if texts.blob_at(commit.id, new) and not texts.blob_at(commit.id, old)
    }


def is_finished(chain: list[Edit], blob: str | None, texts: Texts) -> bool:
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


def _contained(edit: Edit, change: FileChange, texts: Texts) -> str | None:
    if edit.change == "renamed":
        return "rename" if change.old_path != change.path or not change.before else None
    made, committed = texts.diff(edit.before, edit.blob), texts.diff(change.before, change.after)
    if made is None or committed is None or not (made.old or made.new):
        same = edit.blob == change.after and (edit.blob or edit.change == "deleted")
        return (
            ("new file" if made else "binary file")
            if same and change.before != change.after
            else None
        )
    onward, back = texts.diff(edit.blob, change.after), texts.diff(edit.before, change.before)
    if onward is None or back is None:
        return None
    written = [index for index in sorted(made.added) if TELLING.search(made.new[index])]
    if any(onward.kept.get(index) in committed.added for index in written):
        return "lines"
    if any(_removal_held(hunk, made, back, committed) for hunk in made.hunks):
        return "lines"
    unplaced = [made.new[index] for index in written if index not in onward.kept]
    return "lines" if _reformatted(unplaced[:_MAX_SEARCHED], committed) else None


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

"""Tells whether a past commit is where an edit ended up, or only has a line in common with it.

A hook sees which edits are still uncommitted. An import does not, and tries each edit against weeks
of commits to its file. Some commit among those adds a `return nil` at about the same place. So an
edit counts only for a commit that newly has most of what is left of it.
"""

from lsp_recorder.git.history import FileChange
from lsp_recorder.git.patches import TELLING
from lsp_recorder.model.places import Edit
from lsp_recorder.record.commits.link import tokens_of
from lsp_recorder.text.blobs import Blobs
from lsp_recorder.text.diff import Diff

MOST = 0.5


def share_in(change: FileChange, edit: Edit, last: str | None, texts: Blobs) -> float | None:
    """How much of an edit this change makes, from 0 to 1.

    None if there is nothing to make: the parent has it already, or later edits wrote over it.
    `last` is the file's text after the session's last edit before the commit.
    """
    if edit.change == "renamed":
        return 1
    made, committed = texts.diff(edit.before, edit.blob), texts.diff(change.before, change.after)
    if not (made and committed and made.hunks):  # binary, empty, or not known
        return float(edit.before != edit.blob == change.after)

    if edit.before == change.after:
        return 0  # the edit began from this commit's text, and may only have moved its lines

    written = [index for index in made.added if TELLING.search(made.new[index])]
    if not written:
        return _share_of_removal(made, texts.diff(edit.before, change.before), committed)

    onward, from_parent = texts.diff(edit.blob, last), texts.diff(change.before, edit.blob)
    if onward is None or from_parent is None:
        return 0
    return _share_of_lines(written, onward, from_parent, committed)


def _share_of_lines(
    written: list[int], onward: Diff, from_parent: Diff, committed: Diff
) -> float | None:
    """`written` are indexes into the text after the edit.

    Both diffs from the parent run the same way, and so agree on which of two swapped lines is new.
    """
    added = tokens_of(committed.new[index] for index in sorted(committed.added))
    left = [index for index in written if index in onward.kept]
    fresh = [onward.old[index] for index in left if index in from_parent.added]
    found = [line for line in fresh if tokens_of([line]) in added]
    return _share([onward.old[index] for index in left], fresh, found)


def _share_of_removal(made: Diff, to_parent: Diff | None, committed: Diff) -> float | None:
    in_parent = to_parent.kept if to_parent else {}
    removed = [index for hunk in made.hunks for index in hunk.old]
    still_there = [index for index in removed if index in in_parent]
    gone = [index for index in still_there if in_parent[index] not in committed.kept]
    whole, fresh, found = ([made.old[i] for i in each] for each in (removed, still_there, gone))
    return _share(whole, fresh, found)


def _share(whole: list[bytes], fresh: list[bytes], found: list[bytes]) -> float | None:
    """Of an edit's lines, the parent lacks `fresh`, and the commit has `found`."""
    if not _weight(whole) or _weight(fresh) < MOST * _weight(whole):
        return None
    return _weight(found) / _weight(whole)


def _weight(lines: list[bytes]) -> int:
    """By tokens, which a formatter leaves alone. A long line weighs more than a short one."""
    return len(tokens_of(lines).strip())

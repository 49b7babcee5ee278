"""Which edits of a record went into its commit, also if later ones wrote over them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from lsp_recorder.git.history import CommitInfo, FileChange
from lsp_recorder.git.patches import TELLING
from lsp_recorder.model.places import Edit
from lsp_recorder.model.ranges import each_line
from lsp_recorder.record.commits.link import held_of
from lsp_recorder.text.blobs import Blobs


def edits_in_commit(
    edits: list[Edit], files: list[str], info: CommitInfo, texts: Blobs
) -> Iterator[Edit]:
    """The edits are in the order of time. `files` are those that hold the session's work.

    A session with no such file was attached by hand, so its edits to the commit's files count.
    """
    by_file: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        if edit.is_own:
            by_file[edit.path_in_commit].append(edit)

    changes = {change.path: change for change in info.changes}
    for path in by_file.keys() & (files or changes):
        if path in changes and len(by_file[path]) > 1:
            yield from _unless_left_out(by_file[path], changes[path], texts)
        else:
            yield from by_file[path]


def _unless_left_out(edits: list[Edit], change: FileChange, texts: Blobs) -> list[Edit]:
    """If the commit took only a part of the file, as by `git add -p`, only that part counts.

    Nor does work count that was stashed or thrown away before the next edit began.
    """
    held: list[Edit] = []
    others: list[Edit] = []
    for edit, following in zip_longest(edits, edits[1:]):
        if _has_lines_in(change, edit, texts) or held_of(edit, change, texts):
            held.append(edit)
        elif following and _stands_in(following.before, edit, texts) is False:
            others.clear()
        else:
            others.append(edit)

    is_partial = held and any(_stands_in(edits[-1].blob, edit, texts) for edit in others)
    return held if is_partial else held + others


def _has_lines_in(change: FileChange, edit: Edit, texts: Blobs) -> bool:
    """This needs none of the texts that the edit worked on, which another clone lacks."""
    committed = texts.diff(change.before, change.after)
    if committed is None:
        return False
    indexes = (line - 1 for line in each_line(edit.commit_lines, len(committed.new)))
    return any(i in committed.added and TELLING.search(committed.new[i]) for i in indexes)


def _stands_in(later_text: str | None, edit: Edit, texts: Blobs) -> bool | None:
    """Whether a later text of the file has something of this edit. None if we cannot tell."""
    made = texts.diff(edit.before, edit.blob)
    onward = texts.diff(edit.blob, later_text)
    if made is None or onward is None or not made.hunks:
        return None
    if not made.added:
        return later_text != edit.before
    written = [index for index in made.added if TELLING.search(made.new[index])]
    return any(index in onward.kept for index in written) if written else None

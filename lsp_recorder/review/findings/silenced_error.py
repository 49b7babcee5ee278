"""Errors that a change only hides. Each added ignore comment is blanked, to see what comes back."""

import re
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

from lsp_recorder.code.remembered import Remembered
from lsp_recorder.code.sources import Error, Spot
from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.finding_kinds import SILENCED_ERROR
from lsp_recorder.model.findings import Finding
from lsp_recorder.review.error_sieve import ErrorSieve, headline
from lsp_recorder.review.subject import Subject
from lsp_recorder.text.diff import Diff

if TYPE_CHECKING:
    from lsp_recorder.code.tree import Tree


async def silenced_errors(
    subject: Subject, tip: Remembered, sieve: ErrorSieve
) -> AsyncIterator[Finding]:
    for change in subject.changes:
        diff = subject.diff_of(change) if change.path in tip.files else None
        mark = re.compile(language_of(change.path).ignore_comment.encode())
        comments = _added_comments(diff, mark) if diff else []
        if not diff or not comments:
            continue

        hidden = await _hidden_by(tip, sieve, change.path, comments, mark)
        hidden = sieve.without_missing_packages(hidden)
        for index, end in zip(comments, [*comments[1:], len(diff.new) + 1], strict=True):
            own = [error for error in hidden if index < error.at.line <= end]
            if own := own or (hidden if len(comments) == 1 else []):
                yield _finding(subject, change.path, index + 1, own[0])


def _added_comments(diff: Diff, mark: re.Pattern[bytes]) -> list[int]:
    """A line that had the comment before, and was only moved or edited, silences nothing new."""
    removed = [index for hunk in diff.hunks for index in hunk.old if mark.search(diff.old[index])]
    moved = Counter(diff.old[index].strip() for index in removed)
    added = [index for index in sorted(diff.added) if mark.search(diff.new[index])]
    edited = {diff.edited(index) for index in removed} if added else set()
    return [index for index in added if index not in edited and not moved[diff.new[index].strip()]]


async def _hidden_by(
    tip: Remembered, sieve: ErrorSieve, path: str, comments: list[int], mark: re.Pattern[bytes]
) -> list[Error]:
    async def ask(tree: "Tree") -> list[Any]:
        lines = tree.content(path).split(b"\n")
        for index in comments:
            lines[index] = mark.sub(lambda found: b"_" * len(found[0]), lines[index])
        tree.overlay({path: b"\n".join(lines)})
        errors = await tree.errors(path)
        tree.overlay({})
        return list(map(astuple, errors))

    shown = set(sieve.without_silenced(await tip.errors(path)))
    bared = await tip.answer(f"without comments {comments} {path}", ask)
    errors = (Error(Spot(*at), message, code) for at, message, code in bared)
    return [error for error in errors if error not in shown]


def _finding(subject: Subject, path: str, line: int, error: Error) -> Finding:
    return Finding(
        id=SILENCED_ERROR.id_of(path, subject.line_text(path, line), error.message),
        kind=SILENCED_ERROR,
        level="blind-spot",
        commit=subject.tip,
        path=path,
        line=line,
        message=f"this comment hides: {headline(subject, error.message)}",
        confirmed=True,
    )

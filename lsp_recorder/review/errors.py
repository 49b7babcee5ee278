"""Errors that a change brings, and errors that it only hides."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator

from lsp_recorder.languages.checkers import IGNORE_COMMENT, UNRESOLVED_IMPORT
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.findings import Finding
from lsp_recorder.review.subject import Subject
from lsp_recorder.symbols.tree import Error, Tree


def missing_dependency(error: Error, tree: Tree) -> str | None:
    """The name of an import that is not the project's own and is not installed."""
    found = UNRESOLVED_IMPORT.search(error.message)
    if not found or found[1].startswith("."):
        return None
    name = re.split(r"[./]", found[1])[0]
    return (
        None
        if any(f"/{name}/" in f"/{path}" or f"/{name}." in f"/{path}" for path in tree.files)
        else found[1]
    )


def new_among(subject: Subject, now: list[Error], before: list[Error]) -> list[Error]:
    """One file's errors that the base did not have. An old error stays old when it moves."""
    olds = [(subject.in_tip(error.at.path, error.at.line)[1], error) for error in before]
    fresh = list(now)
    for key in (
        lambda line, error: (line, error.code, error.message),
        lambda line, error: (line, error.code, error.at.column),
        lambda line, error: (error.code, error.message),
    ):
        unmatched: dict[object, list[tuple[int | None, Error]]] = {}
        for entry in olds:
            unmatched.setdefault(key(*entry), []).append(entry)
        fresh = [
            e for e in fresh if not (twins := unmatched.get(key(e.at.line, e))) or not twins.pop()
        ]
        olds = [entry for twins in unmatched.values() for entry in twins]
    return fresh


def new_error_findings(
    subject: Subject, errors: list[Error], causes: dict[tuple[str, int], str]
) -> Iterator[Finding]:
    repeats: Counter[object] = Counter()
    for error in errors:
        at = error.at
        key = (at.path, subject.line_text(at.path, at.line), error.code)
        repeats[key] += 1
        yield Finding(
            id=stable_id("new-error", *key, repeats[key]),
            kind="new-error",
            level="problem",
            commit=subject.tip,
            path=at.path,
            line=at.line,
            message=_headline(subject, error),
            cause=causes.get((at.path, at.line), f"New errors in {at.path}"),
            confirmed=True,
        )


async def silenced(subject: Subject, tip: Tree) -> AsyncIterator[Finding]:
    """Blank out each added ignore comment, and see which errors come back."""
    for change in (
        change for change in subject.changes if change.after and change.path in tip.files
    ):
        diff = subject.diff_of(change)
        if diff is None:
            continue
        old = Counter(diff.old[i].strip() for hunk in diff.hunks for i in hunk.old)
        added = [
            i
            for i in sorted(diff.added)
            if IGNORE_COMMENT.search(diff.new[i]) and not old[diff.new[i].strip()]
        ]
        # A line that had the comment before, and was only edited, silences nothing new.
        had = {
            diff.edited(i)
            for hunk in diff.hunks
            for i in hunk.old
            if added and IGNORE_COMMENT.search(diff.old[i])
        }
        comments = [index for index in added if index not in had]
        if not comments:
            continue
        shown = set(await tip.errors(change.path))
        lines = tip.content(change.path).split(b"\n")
        for index in comments:
            lines[index] = IGNORE_COMMENT.sub(lambda found: b"_" * len(found[0]), lines[index])
        tip.overlay({change.path: b"\n".join(lines)})
        hidden = [
            e
            for e in await tip.errors(change.path)
            if e not in shown and not missing_dependency(e, tip)
        ]
        tip.overlay({})
        for index, end in zip(comments, [*comments[1:], len(lines)], strict=True):
            mine = [e for e in hidden if index < e.at.line <= end] or [
                e for e in hidden if len(comments) == 1
            ]
            if mine:
                yield Finding(
                    id=stable_id(
                        "silenced-error",
                        change.path,
                        subject.line_text(change.path, index + 1),
                        mine[0].message,
                    ),
                    kind="silenced-error",
                    level="blind-spot",
                    commit=subject.tip,
                    path=change.path,
                    line=index + 1,
                    message=f"this comment hides: {_headline(subject, mine[0])}",
                    confirmed=True,
                )


def _headline(subject: Subject, error: Error) -> str:
    return subject.workspace.redactor.trimmed(error.message.partition("\n")[0], 300)

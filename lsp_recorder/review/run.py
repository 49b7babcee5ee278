"""The whole of `review`."""

import time
from collections.abc import Iterator
from pathlib import Path

from lsp_recorder.code.checkouts import Progress, checkouts
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.review import NO_RECORD, Review
from lsp_recorder.model.steps import Check
from lsp_recorder.record.query.absence import names_an_agent
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.definitions.compare import changes_in
from lsp_recorder.review.evidence import add_claims, add_findings, dismiss_known, quote_lines
from lsp_recorder.review.examine import Examination
from lsp_recorder.review.leftover_names import leftover_names
from lsp_recorder.review.refute_claims import refuted
from lsp_recorder.review.subject import Subject
from lsp_recorder.review.unread_changes import unread_changes
from lsp_recorder.review.weakened_tests import weakened_tests
from lsp_recorder.servers import table


def review(
    subject: Subject, seconds: float, progress: Progress, whole_project: bool = True
) -> Review:
    began = time.monotonic()
    result = Review(add_findings(subject.workspace, subject.record))
    record, changes = result.record, changes_in(subject)
    record.findings += _unaccounted(subject)
    with checkouts(subject.workspace, seconds) as place:
        paths = dict.fromkeys(
            path for each in subject.changes for path in (each.path, each.old_path)
        )
        for choice, own in place.choices(paths).values():
            if isinstance(choice, str):
                result.was_cut_short |= table.has_row(Path(own[0]).suffix)
                result.add_gap("some code has no language server", f"{first_few(own, 3)}: {choice}")
            else:
                served = [change for change in changes if change.path in own]
                Examination(subject, choice, served, progress).run(place, result, whole_project)
    if not record.has_agent():
        result.not_searched.append(NO_RECORD)

    _add_what_no_server_reads(subject, changes)
    add_claims(record, list(refuted(subject, result, changes)))
    _rank(result)
    dismiss_known(record)
    quote_lines(subject.workspace, record.findings)
    result.seconds["total"] = time.monotonic() - began
    return result


def _add_what_no_server_reads(subject: Subject, changes: list[DefinitionChange]) -> None:
    findings = subject.record.findings
    errors = {(each.path, each.line) for each in findings if each.kind == "new-error"}
    leftovers = leftover_names(subject, changes)
    findings += [each for each in leftovers if (each.path, each.line) not in errors]
    findings += weakened_tests(subject, changes)
    findings += unread_changes(subject)


def _rank(review: Review) -> None:
    record = review.record
    runs = [check for check in record.of(Check) if check.is_test_run and check.speaks_of_commit]
    is_tested = bool(runs) and runs[-1].outcome == "ok" and not runs[-1].differs
    for finding in record.findings:
        finding.tested = is_tested and finding.kind == "unseen-impact"
    record.findings.sort(key=lambda each: (*each.rank, each.path or "", each.line or 0))
    review.symbols.sort(key=lambda symbol: symbol.of_behaviour)


def _unaccounted(subject: Subject) -> Iterator[Finding]:
    changed = {change.path for change in subject.changes}
    unexplained: dict[str, None] = {}
    for info, record in subject.parts:
        if record.has_agent():
            unexplained |= dict.fromkeys(record.unexplained)
        elif len(info.parents) < 2 and names_an_agent(info):
            message = f"commit {info.id[:7]} names an agent, and has no record"
            yield Finding(
                id=stable_id("no-record", info.author, info.message),
                kind="no-record",
                level="note",
                commit=info.id,
                message=message,
            )
    fact = "changed, and no session accounts for it"
    for path in (path for path in unexplained if path in changed):
        yield Finding(
            id=stable_id("unexplained-file", path),
            kind="unexplained-file",
            level="note",
            commit=subject.tip,
            path=path,
            message=fact,
            cause=fact,
        )

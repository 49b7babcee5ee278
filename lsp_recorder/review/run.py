"""The whole of `review`."""

import time
from pathlib import Path

from lsp_recorder.code.checkouts import Progress, checkouts
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.review import Review
from lsp_recorder.review.claims.refute import refuted
from lsp_recorder.review.definitions.compare import changes_in
from lsp_recorder.review.evidence import add_claims, dismiss_known, judge, quote_lines
from lsp_recorder.review.examine import Examination
from lsp_recorder.review.findings.leftover_name import leftover_names
from lsp_recorder.review.findings.no_record import commits_with_no_record
from lsp_recorder.review.findings.unexplained_file import unexplained_files
from lsp_recorder.review.findings.unread_change import unread_changes
from lsp_recorder.review.findings.weakened_test import weakened_tests
from lsp_recorder.review.subject import Subject
from lsp_recorder.servers import table


def review(
    subject: Subject, seconds: float, progress: Progress, whole_project: bool = True
) -> Review:
    began = time.monotonic()
    result = Review(judge(subject.workspace, subject.record, subject.tip))
    record, changes = result.record, changes_in(subject)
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

    # The kinds that need no server
    record.findings += leftover_names(subject, changes)
    record.findings += weakened_tests(subject, changes)
    record.findings += unread_changes(subject)
    record.findings += unexplained_files(subject)
    record.findings += commits_with_no_record(subject)

    add_claims(record, list(refuted(subject, result, changes)))
    _rank(result)
    dismiss_known(record)
    quote_lines(subject.workspace, record.findings)
    result.seconds["total"] = time.monotonic() - began
    return result


def _rank(review: Review) -> None:
    record = review.record
    for finding in record.findings:
        finding.tested = record.checked.tests_passed and finding.kind.is_eased_by_tests
    record.findings.sort(key=lambda each: (*each.rank, each.path or "", each.line or 0))
    review.symbols.sort(key=lambda symbol: symbol.of_behaviour)

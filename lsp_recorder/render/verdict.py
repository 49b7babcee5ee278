"""The top of a screen: one short sentence on what matters most, and then the other facts.

    `total` now requires `tax`: 6 calls are broken, and the agent never saw 4.
    Needs a fix. 1 more problem is listed below.
    No tests ran.

It never approves: most commits that need a fix later had passing tests.
"""

from collections.abc import Iterator

from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.model.finding_kinds import NEW_ERROR, UNEXPLAINED_FILE, UNTESTED_EDIT
from lsp_recorder.model.phrases import clipped, counted, sentence
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Review
from lsp_recorder.render.causes import headline_of
from lsp_recorder.render.finding_groups import standing_groups
from lsp_recorder.render.heading import name_of_commits
from lsp_recorder.render.outline import Verdict
from lsp_recorder.review.check_words import result_of

_TESTS = {
    "passed": "tests passed on this code",
    "some passed": "some tests ran on this code, and passed",
    "gates": "the task's acceptance commands passed",
    "failed": "tests failed",
    "no pass": "no tests passed on this code",
    "outdated": "the code changed after the last test run",
    "no result": "tests ran, but their result is not known",
    "unread": "we could not tell whether tests ran",
    "none": "no tests ran",
    "no code": "only settings, data, docs or comments changed",
}
_WHAT_A_RECORD_IS = "a record tells what an agent was asked, what it read and what it tested"
_LONGEST_PATH, _GAPS = 40, 2


def verdict_of(record: Record, review: Review | None = None) -> Verdict | None:
    """Without a review, it speaks of the record alone."""
    if not record.commits and not record.sessions:
        return None
    return _Judge(record, review).verdict()


def tests_of(record: Record) -> str:
    """A failure that proves nothing against the commit is a fact all the same."""
    if not record.has_agent():
        return "there is no record of what was read or tested"
    checked = record.checked
    words = _test_words(record)
    if not checked.other_failures:
        return words

    last = max(checked.other_failures, key=lambda check: (check.outcome == "failed", check.time))
    joint = "but" if checked.tests_passed else "and"
    return f"{words}, {joint} a run of `{clipped(last.name, _LONGEST_PATH)}` {result_of(last)}"


def _test_words(record: Record) -> str:
    checked = record.checked
    has_changes = record.edits() or any(commit.files for commit in record.commits)
    if checked.tests == "no code" and not has_changes:
        return "no file changed"
    if len(checked.scope) == 1 and len(checked.scope[0]) <= _LONGEST_PATH:
        return f"the tests in {checked.scope[0]} passed on this code"
    return _TESTS[checked.tests]


class _Judge:
    def __init__(self, record: Record, review: Review | None) -> None:
        self._record, self._review = record, review
        groups = standing_groups(record)
        self._problems = [each for each in groups if each.first.level == "problem"]
        self._blind_spots = [each for each in groups if each.first.level == "blind-spot"]
        self._tests = tests_of(record)

    def verdict(self) -> Verdict:
        record, review = self._record, self._review
        gaps = [self._gaps(review)] if review and review.gaps else []

        if self._problems:
            facts = self._rated("needs a fix", self._other_problems())
            verdict = Verdict(headline_of(self._problems[0], record), facts, "bad")
        elif not record.has_agent():
            verdict = self._of_no_record()
        elif review and review.was_cut_short:
            verdict, gaps = Verdict(self._gaps(review), [self._tests], "warn"), []
        elif self._blind_spots or record.checked.tests == "failed":
            verdict = self._of_a_doubt()
        else:
            verdict = Verdict(self._tests, [])

        facts = [*verdict.facts, *self._unexplained(), *self._by_a_server(), *gaps]
        return Verdict(sentence(verdict.headline), list(map(sentence, facts)), verdict.tone)

    def _of_no_record(self) -> Verdict:
        these = "these commits have" if self._record.commits[1:] else "this commit has"
        first = [headline_of(each, self._record) for each in self._blind_spots[:1]]
        return Verdict(f"{these} no record", [_WHAT_A_RECORD_IS, *first])

    def _of_a_doubt(self) -> Verdict:
        checked, rating = self._record.checked, self._worth_a_look()
        if checked.tests == "failed":
            headline = f"{self._tests}, though this change may not be the cause"
            return Verdict(headline, [rating], "warn")

        group = self._blind_spots[0]
        if group.first.kind is UNTESTED_EDIT and not checked.tests_passed:
            return Verdict(self._tests, [rating], "warn")
        return Verdict(headline_of(group, self._record), self._rated(rating), "warn")

    def _rated(self, rating: str, more: str = "") -> list[str]:
        """The rating and the tests. Good news must not read as the reason for a warning."""
        checked = self._record.checked
        if checked.tests_passed and not checked.other_failures:
            return [f"{rating}, though {self._tests}{more}"]
        return [f"{rating}{more}", self._tests]

    def _worth_a_look(self) -> str:
        if not self._blind_spots or self._record.checked.tests_passed:
            return "worth a look"
        return f"worth a look: see the blind spot{'s' if self._blind_spots[1:] else ''} below"

    def _other_problems(self) -> str:
        others = len(self._problems) - 1
        count = counted(others, "more problem is", "more problems are")
        return f". {count} listed below" if others else ""

    def _unexplained(self) -> Iterator[str]:
        """Code is always mentioned. Other files are, unless there is a problem to tell of."""
        dismissed = {
            each.path
            for each in self._record.findings
            if each.dismissed and each.kind is UNEXPLAINED_FILE
        }
        paths = [path for path in self._record.unexplained if path not in dismissed]
        if any(map(is_testable, paths)) or (paths and not self._problems):
            yield f"we did not see who changed {counted(len(paths), 'file')}"

    def _by_a_server(self) -> Iterator[str]:
        review = self._review
        if review is None:
            yield from self._without_a_review()
            return
        if review.searched and not review.was_cut_short and not self._problems:
            yield from self._not_found()
        if not (review.searched or review.gaps) and self._record.checked.tests != "no code":
            yield "we have no language server for these files"

    def _gaps(self, review: Review) -> str:
        return f"the review is incomplete: {', and '.join(review.gaps_in_brief[:_GAPS])}"

    def _not_found(self) -> Iterator[str]:
        findings = self._record.findings
        standing = {each.kind for each in findings if not each.dismissed}
        absent = [] if NEW_ERROR in standing else ["no new errors"]
        if self._record.has_agent() and not any(kind.is_unseen_use for kind in standing):
            absent.append("no missed callers")

        words = f"the language server found {' and '.join(absent)}"
        if any(each.dismissed and each.kind.needs_server for each in findings):
            words += ", apart from those dismissed"
        if self._review and self._review.gaps:
            words += ", in what it could check"
        if absent:
            yield words

    def _without_a_review(self) -> Iterator[str]:
        record = self._record
        if errors := _open_errors(record):
            count = counted(errors, "new error")
            yield f"the language server still showed {count} at the session's end"

        listed, missed = _uses(record)
        if record.symbols.state == "pending":
            yield "the uses of what it changed are still being worked out"
        elif missed:
            yield f"the agent saw {listed - missed} of {counted(listed, 'use')} of what it changed"
        has_a_to_do = self._problems or self._blind_spots
        if record.has_agent() and record.checked.tests != "no code" and not has_a_to_do:
            command = f"lsp-recorder review {name_of_commits(record) or '--uncommitted'}"
            yield f"to check for new errors and missed callers, run `{command}`"


def _uses(record: Record) -> tuple[int, int]:
    """How many lines use the changed symbols, and how many of them the agent missed."""
    changed = [each for each in record.symbols.found if each.symbol.changed]
    listed = {(use.path, use.line) for each in changed for use in each.uses}
    missed = {(use.path, use.line) for each in changed for use in each.missed()}
    return len(listed), len(missed)


def _open_errors(record: Record) -> int:
    errors = [item for item in record.diagnostics() if item.severity == "error"]
    return sum(item.origin == "edit" and item.fate == "open" for item in errors)

"""The first sentence: what is broken, what was not looked at, and whether tests ran on this code.

Needs a fix: 2 lines are broken in shop/cart.py, which the agent never saw; no tests ran.
Measured: no new errors; no affected use was missed; tests passed on this code.

It never approves: most commits that need a fix later had passing tests.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.model.finding_kinds import FAILED_CHECK, KINDS, NEW_ERROR, UNEXPLAINED_FILE, Level
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import clipped, counted
from lsp_recorder.model.record import Checked, Record
from lsp_recorder.model.review import Review
from lsp_recorder.render.outline import Row, Tone
from lsp_recorder.review.check_words import label_of, result_of

_TESTS = {
    "passed": "tests passed on this code",
    "some passed": "the tests that the agent picked passed on this code",
    "gates": "the task's gates passed",
    "failed": "tests failed",
    "no pass": "no tests passed on this code",
    "outdated": "the code changed after the last test run",
    "no result": "tests ran, but their result is not known",
    "unread": "we could not tell whether tests ran",
    "none": "no tests ran",
    "no code": "no code changed",
}
_FOR_REVIEW = "only `review` checks for new errors and missed uses"
_LONGEST_PATH, _GAPS = 60, 2


def verdict_of(record: Record, review: Review | None = None) -> Row | None:
    """Without a review, it speaks of the record alone."""
    if not record.commits and not record.sessions:
        return None
    if not review and not record.has_agent():
        return Row(["No record:", " nothing is known of what was asked, read or tested."])

    has_alarm = any(each.level != "note" for each in record.findings)
    if review and not (review.searched or review.gaps or record.has_agent() or has_alarm):
        return Row(
            ["Not checked:", " there is no record, and no code of a known language changed."]
        )

    facts = _Facts(record, review)
    lead, tone = facts.lead()
    clauses = facts.clauses(tone)
    return Row([f"{lead}:", f" {'; '.join(clauses)}."], tone=tone)


def tests_of(record: Record) -> str:
    if not record.has_agent():
        return "there is no record of what was read or tested"
    return "; ".join([_test_words(record.checked), *_failure_words(record.checked)])


def _test_words(checked: Checked) -> str:
    if len(checked.scope) == 1:
        return f"the tests in {clipped(checked.scope[0], _LONGEST_PATH)} passed on this code"
    return _TESTS[checked.tests]


def _failure_words(checked: Checked) -> Iterator[str]:
    """Those that prove nothing against the commit are facts all the same."""
    if checked.other_failures:
        *earlier, last = checked.other_failures
        words = f"the last run of {clipped(label_of(last), _LONGEST_PATH)} {result_of(last)}"
        yield (
            f"{words}, and {counted(len(earlier), 'other check')} did not pass"
            if earlier
            else words
        )


class _InOrder(str):
    """A clause that gives no reason to worry."""


class _Facts:
    def __init__(self, record: Record, review: Review | None) -> None:
        self._record, self._review = record, review
        self._was_searched = review is not None and not review.was_cut_short
        self._checked = record.checked
        self._open_errors = 0 if review else _open_errors(record)

        standing = [each for each in record.findings if not each.dismissed and not each.weak]
        self._dismissed = {each.kind for each in record.findings if each.dismissed}
        self._counts = Counter((each.kind, each.level) for each in standing)
        self._levels = {each.level for each in standing}
        self._broken = _places(filter(_breaks_a_line, standing))
        self._unseen = _places(each for each in standing if each.kind.is_unseen_use)

    def lead(self) -> tuple[str, Tone]:
        if "problem" in self._levels:
            return "Needs a fix", "bad"
        if self._review and self._review.was_cut_short:
            return "Incomplete review", "warn"
        if "blind-spot" in self._levels or self._checked.tests == "failed":
            return "Worth a look", "warn"
        return "Measured" if self._review else "Recorded", "plain"

    def clauses(self, tone: Tone) -> list[str]:
        """The reasons to worry come first. Beside a problem, what is in order is left out."""
        found = [*self.wrong(), *self.missed()]
        worries = [each for each in found if not isinstance(each, _InOrder)]
        in_order = [each for each in found if isinstance(each, _InOrder)]
        gaps = self._review.gaps_in_brief[:_GAPS] if self._review else []
        tests = tests_of(self._record)

        if tone == "bad":
            return [*worries, tests, *(["the review is incomplete"] if gaps else [])]
        if self._review and self._review.was_cut_short:
            return [*gaps, *worries, tests]
        rest = gaps if self._review else [_FOR_REVIEW] * (self._checked.tests != "no code")
        if self._checked.tests_passed or self._checked.tests == "no code":
            return [*worries, *in_order, tests, *rest]
        return [*worries, tests, *in_order, *rest]

    def wrong(self) -> Iterator[str]:
        if self._broken:
            yield self._broken_lines()
        elif self._was_searched:
            has_dismissed = any(kind.breaks_a_line for kind in self._dismissed)
            if not self._counts[NEW_ERROR, "blind-spot"]:
                yield _unless_dismissed("no new errors", has_dismissed)
        elif self._open_errors:
            errors = counted(self._open_errors, "new error")
            yield f"the language server still showed {errors} at the session's end"

        yield from self._counted("problem")

    def _counted(self, level: Level) -> Iterator[str]:
        for kind in KINDS.values():
            is_said_with_the_tests = kind is FAILED_CHECK and self._checked.tests == "failed"
            count = self._counts[kind, level]
            if count and level in kind.counted and not is_said_with_the_tests:
                one, several = kind.counted[level]
                yield one if count == 1 else several.format(f"{count:,}")

    @property
    def _never_saw(self) -> str:
        return "may not have seen" if self._record.lacks_some_reading() else "never saw"

    def _broken_lines(self) -> str:
        files = list(dict.fromkeys(path for path, _ in self._broken))
        where = counted(len(files), "file")
        if len(files) <= 2 and all(len(path) <= _LONGEST_PATH for path in files):
            where = " and ".join(files)

        words = f"{counted(len(self._broken), 'line is', 'lines are')} broken in {where}"
        unseen = len(self._broken.keys() & self._unseen.keys())
        if unseen == len(self._broken):
            return f"{words}, which the agent {self._never_saw}"
        return f"{words}, and the agent {self._never_saw} {unseen} of them" if unseen else words

    def missed(self) -> Iterator[str]:
        if others := self._unseen.keys() - self._broken.keys():
            uses = counted(len(others), "affected use")
            is_said = not self._broken.keys().isdisjoint(self._unseen)
            yield f"it also missed {uses}" if is_said else f"the agent {self._never_saw} {uses}"
        elif not self._review:
            yield from self._uses_seen()
        elif self._was_searched and self._record.has_agent() and not self._may_have_missed():
            has_dismissed = any(kind.is_unseen_use for kind in self._dismissed)
            yield _unless_dismissed("no affected use was missed", has_dismissed)

        if "problem" not in self._levels:
            yield from self._counted("blind-spot")
        yield from self._unexplained()

    def _may_have_missed(self) -> bool:
        weak = (each for each in self._record.findings if each.weak)
        return bool(self._broken) or any(each.kind.is_unseen_use for each in weak)

    def _unexplained(self) -> Iterator[str]:
        """Code is always mentioned. Other files are, unless there is a problem to tell of."""
        dismissed = {
            each.path
            for each in self._record.findings
            if each.dismissed and each.kind is UNEXPLAINED_FILE
        }
        paths = [path for path in self._record.unexplained if path not in dismissed]
        if any(map(is_testable, paths)) or (paths and "problem" not in self._levels):
            yield f"no session accounts for {counted(len(paths), 'changed file')}"

    def _uses_seen(self) -> Iterator[str]:
        listed, missed = _uses(self._record)
        if self._record.symbols.state == "pending":
            yield "the uses of what it changed are still being worked out"
        elif missed:
            yield f"the agent saw {listed - missed} of {counted(listed, 'use')} of what it changed"


def _unless_dismissed(words: str, has_dismissed: bool) -> str:
    return f"{words}, apart from those dismissed" if has_dismissed else _InOrder(words)


def _uses(record: Record) -> tuple[int, int]:
    """How many lines use the changed symbols, and how many of them the agent missed."""
    changed = [each for each in record.symbols.found if each.symbol.changed]
    listed = {(use.path, use.line) for each in changed for use in each.uses}
    missed = {(use.path, use.line) for each in changed for use in each.missed()}
    return len(listed), len(missed)


def _breaks_a_line(finding: Finding) -> bool:
    return finding.level == "problem" and finding.kind.breaks_a_line


def _places(findings: Iterable[Finding]) -> dict[tuple[str, int | None], None]:
    places: dict[tuple[str, int | None], None] = {}
    for each in findings:
        if each.path:
            places |= {(each.path, line): None for line in (each.line, *each.other_lines)}
    return places


def _open_errors(record: Record) -> int:
    errors = [item for item in record.diagnostics() if item.severity == "error"]
    return sum(item.origin == "edit" and item.fate == "open" for item in errors)

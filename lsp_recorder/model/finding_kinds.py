"""Each kind of finding is one row here, and one file in `review/findings/`.

Among findings of one level, those of an earlier row are shown first.
"""

from dataclasses import dataclass
from typing import Literal

from lsp_recorder.model.base import RecorderError, stable_id

# Something that we measured to be wrong; what nobody looked at or tested; about the record itself
Level = Literal["problem", "blind-spot", "note"]


@dataclass(frozen=True, eq=False)
class FindingKind:
    name: str  # as in JSON and `--fail-on`
    meaning: str
    to_do: str
    # For the first line, if there is no changed definition to name: one, and `{}` of them
    counted: tuple[str, str] = ("1 finding is listed below", "{} findings are listed below")
    if_weak: tuple[str, str] | None = None  # the same, for the row that folds the weak ones
    # What it is about: one line, a whole file, or the change that other findings are under
    about: Literal["line", "file", "cause"] = "line"
    is_of_the_record: bool = False  # `report` finds it too
    needs_server: bool = False  # without one, `--fail-on` cannot pass
    needs_record: bool = False  # the same, for an agent's commit that has no record
    breaks_a_line: bool = False  # as a problem
    is_unseen_use: bool = False
    is_told_to_agent: bool = False  # at its stop, by `init --tell-agent`
    is_eased_by_tests: bool = False  # it ranks lower if tests passed on this code

    def id_of(self, *subject: object) -> str:
        """Give what the finding is about, and no line number or commit, so it lasts a rebase."""
        return stable_id(self.name, *subject)


KINDS: dict[str, FindingKind] = {}


def _listed(kind: FindingKind) -> FindingKind:
    KINDS[kind.name] = kind
    return kind


UNSEEN_CALLER = _listed(
    FindingKind(
        "unseen-caller",
        meaning="A definition changed, and the agent neither saw nor changed this use",
        to_do="update each use to fit the change",
        needs_server=True,
        needs_record=True,
        breaks_a_line=True,
        is_unseen_use=True,
        is_told_to_agent=True,
    )
)
BLIND_EDIT = _listed(
    FindingKind(
        "blind-edit",
        meaning="A definition with users changed, with no lookup or search for them first",
        to_do="check its uses",
        about="cause",
        needs_server=True,
        needs_record=True,
    )
)
NEW_ERROR = _listed(
    FindingKind(
        "new-error",
        meaning="An error that the parent did not have",
        to_do="fix each error",
        counted=("1 line has a new error", "{} lines have new errors"),
        needs_server=True,
        breaks_a_line=True,
        is_told_to_agent=True,
    )
)
SILENCED_ERROR = _listed(
    FindingKind(
        "silenced-error",
        meaning="An error that an added ignore comment hides",
        to_do="fix the error, or say in the comment why it is safe",
        counted=("a new comment silences an error", "new comments silence {} errors"),
        needs_server=True,
    )
)
STALE_ANSWER = _listed(
    FindingKind(
        "stale-answer",
        meaning="The agent relied on an answer that was not the true one",
        to_do="check what was built on that answer",
        counted=(
            "the language server gave the agent an outdated answer",
            "the language server gave the agent {} outdated answers",
        ),
        needs_server=True,
    )
)
UNSEEN_IMPACT = _listed(
    FindingKind(
        "unseen-impact",
        meaning="Something that this use relies on changed, and the agent never saw the use",
        to_do="check that each use still does the right thing",
        if_weak=(
            "1 function returns something new to a caller that the agent never saw",
            "{} functions return something new to a caller that the agent never saw",
        ),
        needs_server=True,
        needs_record=True,
        is_unseen_use=True,
        is_told_to_agent=True,
        is_eased_by_tests=True,
    )
)
LEFTOVER_NAME = _listed(
    FindingKind(
        "leftover-name",
        meaning="A name that was renamed or removed still stands where no checker looks",
        to_do="rename or remove it there too",
        breaks_a_line=True,
        is_told_to_agent=True,
    )
)
WEAKENED_TEST = _listed(
    FindingKind(
        "weakened-test",
        meaning="A test was skipped, removed or lost an assertion, as its code changed",
        to_do="check that the test was wrong, and not the code",
        counted=("1 test was weakened", "{} tests were weakened"),
        is_told_to_agent=True,
    )
)
UNREAD_CHANGE = _listed(
    FindingKind(
        "unread-change",
        meaning="A command changed a file that the agent never saw",
        to_do="read these changes",
        counted=(
            "a command changed 1 file that the agent never read",
            "commands changed {} files that the agent never read",
        ),
        about="file",
        needs_record=True,
    )
)
UNEXPLAINED_FILE = _listed(
    FindingKind(
        "unexplained-file",
        meaning="A changed file that no session accounts for",
        to_do="check these changes. A person or a command may have made them",
        about="file",
    )
)
NO_RECORD = _listed(
    FindingKind(
        "no-record",
        meaning="A commit that names an agent and has no record",
        to_do="ask its author to run `lsp-recorder import` or `sync`",
    )
)
FAILED_CHECK = _listed(
    FindingKind(
        "failed-check",
        meaning="A check failed on the committed code",
        to_do="fix the failure, and run it again",
        is_of_the_record=True,
    )
)
UNTESTED_EDIT = _listed(
    FindingKind(
        "untested-edit",
        meaning="Code changed after the last test run, or with none",
        to_do="run the tests",
        counted=("1 changed file was not tested", "{} changed files were not tested"),
        if_weak=("1 UI component is untested", "{} UI components are untested"),
        is_of_the_record=True,
        about="file",
    )
)
UNSUPPORTED_CLAIM = _listed(
    FindingKind(
        "unsupported-claim",
        meaning="The record does not bear out what the agent said",
        to_do="check it yourself",
        is_of_the_record=True,
        about="cause",
    )
)


def parse_kinds(text: str) -> set[str]:
    kinds = set(text.replace(",", " ").split())
    if unknown := kinds - set(KINDS):
        raise RecorderError(
            f"'{unknown.pop()}' is no kind of finding. The kinds are: {', '.join(KINDS)}."
        )
    return kinds

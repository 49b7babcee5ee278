"""Something in a record that a reviewer should look at."""

from typing import Literal, get_args

from lsp_recorder.model.base import Model, RecorderError

Kind = Literal[
    "unseen-caller",
    "blind-edit",
    "new-error",
    "silenced-error",
    "stale-answer",
    "unseen-impact",
    "leftover-name",
    "weakened-test",
    "unread-change",
    "unexplained-file",
    "no-record",
    "failed-check",
    "untested-edit",
    "unsupported-claim",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
# Something that we measured to be wrong; what nobody looked at or tested; about the record itself
Level = Literal["problem", "blind-spot", "note"]
LEVELS: tuple[Level, ...] = get_args(Level)
ClaimStanding = Literal["borne out", "contradicted", "unsupported", "unconfirmed"]
NEED_A_SERVER = KINDS[:6]
MEANINGS: dict[Kind, str] = {
    "unseen-caller": "A definition changed, and the agent neither saw nor changed this use",
    "blind-edit": "A definition with users changed, with no lookup or search for them first",
    "new-error": "An error that the parent did not have",
    "silenced-error": "An error that an added ignore comment hides",
    "stale-answer": "The agent relied on an answer that was not the true one",
    "unseen-impact": "Something that this use relies on changed, and the agent never saw the use",
    "leftover-name": "A name that was renamed or removed still stands where no checker looks",
    "weakened-test": "A test was skipped, removed or lost an assertion, as its code changed",
    "unread-change": "A command changed a file that the agent never saw",
    "unexplained-file": "A changed file that no session accounts for",
    "no-record": "A commit that names an agent and has no record",
    "failed-check": "The last run of a check before the commit failed",
    "untested-edit": "Code changed after the last test run, or with none",
    "unsupported-claim": "The record does not bear out what the agent said",
}


def parse_kinds(text: str) -> set[str]:
    kinds = set(text.replace(",", " ").split())
    if unknown := kinds - set(KINDS):
        raise RecorderError(
            f"'{unknown.pop()}' is no kind of finding. The kinds are: {', '.join(KINDS)}."
        )
    return kinds


class Finding(Model):
    id: str  # from what it is about, never from a line number or commit, so it lasts a rebase
    kind: Kind
    level: Level
    commit: str | None
    path: str | None = None
    line: int | None = None
    other_lines: list[int] = []  # of that file, at which the same holds
    code: str | None = None  # the text of that line
    message: str  # what we measured
    claim: str | None = None  # what the agent said
    cause: str | None = None  # findings with one cause are shown together
    confirmed: bool = False  # by the type checker
    tested: bool = False  # tests passed on this code, which ranks a blind spot lower
    weak: bool = False  # few of its sort are worth a look, so it is folded and sways no verdict
    dismissed: str | None = None  # the reason

    @property
    def rank(self) -> tuple[int, bool, bool, int]:
        """The lower, the sooner a reviewer should look."""
        return LEVELS.index(self.level), not self.confirmed, self.tested, KINDS.index(self.kind)


class WeighedClaim(Model):
    """Something that the agent said, set against the record."""

    id: str  # that of its finding, if it is one
    commit: str | None
    about: Literal["tests", "types", "file", "callers", "api", "reach"]
    path: str | None = None
    quote: str
    standing: ClaimStanding  # "unconfirmed" is our gap: something ran that we could not read
    reason: str | None = None

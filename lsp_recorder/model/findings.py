"""Something in a record that a reviewer should look at."""

from typing import Literal, get_args

from lsp_recorder.model.base import Model

Kind = Literal[
    "unseen-caller",
    "blind-edit",
    "new-error",
    "silenced-error",
    "stale-answer",
    "unexplained-file",
    "no-record",
    "failed-check",
    "untested-edit",
    "unsupported-claim",
]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Finding(Model):
    id: str  # from what it is about, never from a line number or commit, so it lasts a rebase
    kind: Kind
    commit: str | None
    path: str | None = None
    line: int | None = None
    message: str  # what we measured
    claim: str | None = None  # what the agent said
    cause: str | None = None  # findings with one cause are shown together
    confirmed: bool = False  # by the type checker
    dismissed: str | None = None  # the reason

"""Where one language server departs from the protocol, or from the others."""

from typing import Literal

from pydantic import ConfigDict

from lsp_recorder.model.base import Model


class Dialect(Model):
    model_config = ConfigDict(extra="forbid")

    # Positions
    encoding: Literal["utf-8", "utf-16", "utf-32"] | None = None  # whatever it negotiated
    lone_cr_ends_line: bool = True
    u2028_ends_line: bool = False
    counts_bom: Literal["always", "when-open", "never"] = "always"

    # Readiness: the answers are complete after a log message, or after the first diagnostics.
    ready_log: str | None = None
    ready_on_diagnostics: bool = False
    early_answers_hold: bool = False  # before then, if they are not empty and not project-wide

    version_log: str | None = None  # a pattern whose first group is the server's version

    # For how long after a text is replaced diagnostics without a version can still be about it.
    late_diagnostics_seconds: float = 10

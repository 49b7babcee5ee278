"""Which failed checks still stand, after the runs that came later."""

import re

from lsp_recorder.model.steps import Check


def standing_failures(checks: list[Check]) -> list[Check]:
    """The failed runs that no later run has replaced. One under a stash does not count."""
    return [
        check
        for index, check in enumerate(checks)
        if check.outcome == "failed"
        and not check.on_other_files
        and not any(_replaces(later, check) for later in checks[index + 1 :])
    ]


def _replaces(later: Check, failed: Check) -> bool:
    if later.on_other_files or not {later.name, later.runner} & {failed.name, failed.runner} - {
        None
    }:
        return False
    if (later.scope, later.filter) == (failed.scope, failed.filter):
        return later.reason in (None, "hidden")

    def covers(name: str) -> bool:
        return any(
            not part or re.match(rf"{re.escape(part)}($|/|::|\[| >)", name) for part in later.scope
        )

    def has(name: str) -> bool:
        """Some runners name a test without its file. Then only a filter can show that it ran."""
        if later.filter:
            return later.filter.split(" ", 1)[-1] in name and (covers(name) or "::" not in name)
        return covers(name)

    # A narrower run counts if it has all the tests that failed.
    has_failed_ones = failed.failing and all(map(has, failed.failing))
    return later.outcome != "unknown" and bool(
        has_failed_ones or (not later.filter and all(map(covers, failed.scope)))
    )

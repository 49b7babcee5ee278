"""Which failed checks still stand, after the runs that came later.

A later run takes the place of a failed one if it runs the same tool on what failed:

    pytest                    fails in a/test_a.py::test_adds and b/test_b.py::test_rounds
    pytest a                  has the first
    make test -k rounds       has the second, so the failure no longer stands
"""

import re
from dataclasses import dataclass

from lsp_recorder.model.steps import EXCLUDING, Check, CheckPart

# Tools that also do all that these others do
_INCLUDES = {
    "go build": {"go test", "go vet", "golangci-lint"},
    "cargo build": {"cargo test", "cargo nextest", "cargo clippy", "cargo check"},
    "cargo check": {"cargo test", "cargo nextest", "cargo clippy", "cargo build"},
    "biome lint": {"biome check", "biome ci"},
}
_EXCLUDED = re.compile(rf"(?:^| )(?:{'|'.join(EXCLUDING)}) (?:\./)?(\S+)")
_MODE = re.compile(r"[:_-](?:fix|write|check|ci|run|once|verbose|quiet|cov|coverage|all|full)$")


@dataclass(frozen=True)
class _Failure:
    """One thing that failed, as closely as the run's output places it."""

    places: tuple[str, ...]
    test: str | None = None


def standing_failures(checks: list[Check]) -> list[Check]:
    """The failed runs that no later run has replaced. One under a stash does not count."""
    runs = [check for check in checks if check.ran]
    return [
        check
        for index, check in enumerate(runs)
        if check.outcome == "failed"
        and not _is_replaced(check, runs[index + 1 :])
        and not _was_mistyped(check, runs[:index])
    ]


def _was_mistyped(failed: Check, earlier: list[Check]) -> bool:
    """It names nothing that failed, and a wider run had just passed on the very same files."""
    if failed.failing or failed.failed or failed.failed_in or not failed.state:
        return False
    passes = [run for run in earlier if run.outcome == "ok" and run.state == failed.state]
    return _is_replaced(failed, [run for run in passes if _selection(run) != _selection(failed)])


def _is_replaced(failed: Check, later_runs: list[Check]) -> bool:
    parts = [part for part in failed.tools() if part.outcome == "failed"]
    parts = parts or [part for part in failed.tools() if part.outcome != "ok"]
    left = [(part, failure) for part in parts for failure in _failures(failed, part)]
    for later in later_runs:
        if later.outcome == "unknown" and later.state and later.state == failed.state:
            continue  # nothing has changed, and nothing new is known
        if _is_the_same_command(later, failed):
            return True
        left = [
            (part, failure) for part, failure in left if not _reruns(later, failed, part, failure)
        ]
        if parts and not left:
            return True
    return False


def _is_the_same_command(later: Check, failed: Check) -> bool:
    """`lint` and `lint:fix` are one task in two modes."""
    is_same_task = _MODE.sub("", later.name) == _MODE.sub("", failed.name)
    return is_same_task and _selection(later) == _selection(failed)


def _selection(check: Check) -> tuple[object, ...]:
    return check.scope, check.filter, check.suite


def _failures(failed: Check, part: CheckPart) -> list[_Failure]:
    places = tuple(failed.failed_in or failed.scope)
    are_all_named = len(failed.failing) >= (failed.failed or 0)
    if part.category != "test" or not failed.failing or not are_all_named:
        return [_Failure((place,)) for place in places]

    failures = []
    for name in failed.failing:
        file = re.match(r"[\w./-]+\.\w{1,4}(?=::|:\d| >|$)", name)
        failures.append(_Failure((_placed(name, failed),) if file else places, name))
    return failures


def _placed(name: str, failed: Check) -> str:
    """A test's name begins with its file, from the folder that the run was in."""
    folder = failed.scope[0] if len(failed.scope) == 1 else ""
    if not folder or "." in folder.rpartition("/")[2] or name.startswith(folder):
        return name
    return f"{folder}/{name}"


def _reruns(later: Check, failed: Check, part: CheckPart, failure: _Failure) -> bool:
    tools = {each.tool for each in later.tools()} | {later.name, later.runner}
    if not tools & {part.tool, *_INCLUDES.get(part.tool, ())}:
        return False
    if failed.suite not in (None, later.suite) and "" not in failed.scope:
        return False  # a suite with a folder of its own is left out of a plain run

    is_covered = all(_covers(later, place) for place in failure.places)
    if _may_have_mended(later, failed):
        return True
    if part.category != "test" or later.filter in (None, failed.filter, "--lf", "--last-failed"):
        return is_covered
    if excluded := _EXCLUDED.findall(later.filter or ""):
        where = " ".join([failure.test or "", *failure.places])
        is_known = failure.test or failed.failed_in
        return is_covered and bool(is_known) and not any(name in where for name in excluded)

    # Some runners name a test without its file. Then only the filter can show that it ran.
    is_placed = failure.places != tuple(failed.scope)
    is_named = failure.test is not None and _selects(later.filter or "", failure.test)
    return is_named and (is_covered or not is_placed)


def _may_have_mended(later: Check, failed: Check) -> bool:
    """We do not know what failed. The files changed, and then a part of its scope passed."""
    if failed.failing or failed.failed_in or later.outcome != "ok" or later.state == failed.state:
        return False
    is_inside = any(_covers(failed, path) for path in later.scope)
    is_of_a_package = (failed.filter or "").startswith("--filter") and later.filter != failed.filter
    return (is_inside or any(_covers(later, path) for path in failed.scope)) and not is_of_a_package


def _covers(later: Check, place: str) -> bool:
    return any(
        not path or re.match(rf"{re.escape(path)}(?:$|[/:\[]| >)", place) for path in later.scope
    )


def _selects(selection: str, test: str) -> bool:
    """Filters are patterns or expressions. Each of their words is taken for a part of a name."""
    words = re.findall(r"\w+", re.sub(r"(?:^| )-\S+", "", selection))
    if "not" in words:
        return False
    return any(word.lower() in test.lower() for word in words if word not in ("or", "and"))

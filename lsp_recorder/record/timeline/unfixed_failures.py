"""Which of a failed run's complaints no later run can have covered.

    pytest                    fails in a/test_a.py::test_adds and b/test_b.py::test_rounds
    pytest a                  can have covered the first
    make test -k rounds       can have covered the second, so nothing is left

A later run covers a complaint unless its tool, its paths or its filter rule that out.
"""

import re
from typing import NamedTuple

from lsp_recorder.model.steps import EXCLUDING, Check
from lsp_recorder.shell.checks.tools import does_the_work_of

_EXCLUDED = re.compile(rf"(?:^| )(?:{'|'.join(EXCLUDING)}|-k not|and not) (?:\./)?(\S+)")
_BY_MARKER = re.compile(r"(?:^| )-m .*")


class Complaint(NamedTuple):
    places: list[str]  # it is in one of these
    test: str | None = None


def open_failures(checks: list[Check]) -> list[Check]:
    """The runs that failed or could not start, where no later result says otherwise."""
    runs = [run for run in checks if run.outcome != "unknown" or run.reason == "not-found"]
    runs = [run for run in runs if not run.on_other_files]
    failures = []
    for index, check in enumerate(runs):
        later = [run for run in runs[index + 1 :] if run.ran or not check.ran]
        if check.outcome != "ok" and uncovered(check, _sure_to_replace(check, later)):
            failures.append(check)
    return failures


def _sure_to_replace(failed: Check, later: list[Check]) -> list[Check]:
    """We cannot tell which tests have a marker. So a run by one leaves a doubt, and no pass."""
    return [
        run
        for run in later
        if run.filter == failed.filter or not _BY_MARKER.search(run.filter or "")
    ]


def uncovered(failed: Check, later_runs: list[Check]) -> list[Complaint]:
    left = _complaints_of(failed)
    for later in later_runs:
        if left and _may_run_the_same(later, failed):
            left = [complaint for complaint in left if not _may_cover(later, failed, complaint)]
    return left


def _complaints_of(failed: Check) -> list[Complaint]:
    places = failed.failed_in or failed.scope
    if tests := failed.failing_tests():
        return [Complaint(_places_of(test, places), test) for test in tests]
    return [Complaint([place]) for place in failed.failed_in] or [Complaint(places)]


def _places_of(test: str, places: list[str]) -> list[str]:
    """A test's name may begin with its file, as seen from the folder that the run was in."""
    file = re.match(r"[\w./-]+\.\w{1,4}(?=::|:\d| >)", test)
    if not file:
        return places
    whole = [place.removesuffix(file[0]) + test for place in places if place.endswith(file[0])]
    return whole or ([test] if places == [""] else places)


def _may_run_the_same(later: Check, failed: Check) -> bool:
    if failed.suite not in (None, later.suite) and "" not in failed.scope:
        return False  # a suite with a folder of its own is left out of a plain run
    if later.name.startswith(failed.name) or failed.name.startswith(later.name):
        return True  # as `lint` and `lint:fix`
    parts = [part for part in failed.tools() if part.outcome == "failed"] or failed.tools()
    return any(does_the_work_of(each, part) for each in later.tools() for part in parts)


def _may_cover(later: Check, failed: Check, complaint: Complaint) -> bool:
    is_inside = any(_holds(path, place) for path in later.scope for place in complaint.places)
    is_around = any(_holds(place, path) for path in later.scope for place in complaint.places)
    if later.filter in (None, failed.filter) and is_inside:
        return True
    if not is_inside and not is_around:
        return False
    if complaint.test:
        return _may_select(later.filter or "", complaint)
    if failed.failed and not failed.failed_in:
        return False  # some tests failed, and this run has only a part of those that it may be
    return not (failed.filter and later.filter) or bool(
        _words(failed.filter) & _words(later.filter)
    )


def _holds(path: str, place: str) -> bool:
    """A path with a variable in it can be any."""
    if not path or "$" in path:
        return True
    return bool(re.match(rf"{re.escape(path)}(?:$|[/:\[]| >)", place))


def _may_select(selection: str, complaint: Complaint) -> bool:
    """Filters are patterns or expressions. One of their alternatives must be in the name."""
    name = " ".join([complaint.test or "", *complaint.places]).lower()
    if excluded := _EXCLUDED.findall(selection):
        return not any(each.lower() in name for each in excluded)
    alternatives = re.split(r"\|| or ", _BY_MARKER.sub("", selection))
    return any(
        all(word in name for word in _words(each.partition("/")[0])) for each in alternatives
    )


def _words(selection: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"(?:^| )-\S+", "", selection).lower())) - {"and"}

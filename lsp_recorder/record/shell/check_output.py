"""Reads counts and the names of failing tests from what test tools print."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

_ESCAPES = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
_LONGEST_LINE = 400
_COUNT = re.compile(r"\b(\d{1,9}) ([a-z]+)")
_MEANINGS = {
    **dict.fromkeys(("passed", "xpassed"), "passed"),
    **dict.fromkeys(("failed", "error", "errors"), "failed"),
    **dict.fromkeys(("skipped", "xfailed", "todo", "ignored"), "skipped"),
}


@dataclass
class Tally:
    """One run's result. A count that the tool did not print is None."""

    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: list[str] = field(default_factory=list)
    broken: bool = False  # it failed, whatever the counts are
    fine: bool = False  # it said so, without counts


def clean(output: str) -> str:
    return "\n".join(line[:_LONGEST_LINE].rstrip() for line in _ESCAPES.sub("", output).split("\n"))


def _find(pattern: str, text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(pattern, text, re.M)))


def _counted(summary: str) -> Tally:
    counts = dict.fromkeys(("passed", "failed", "skipped"), 0)
    for number, word in _COUNT.findall(summary):
        if word in _MEANINGS:
            counts[_MEANINGS[word]] += int(number)
    return Tally(counts["passed"], counts["failed"], counts["skipped"])


def _runs(
    text: str, summary: str, failing: str, count: Callable[[str], Tally] = _counted
) -> Iterator[Tally]:
    """Each summary ends a run. Failures with no summary after them were cut off, as by `head`."""
    start = 0
    for found in re.finditer(summary, text, re.M):
        tally = count(found[0])
        tally.failing = _find(failing, text[start : found.start()]) if tally.failed else []
        start = found.end()
        yield tally
    if not start and (names := _find(failing, text)):
        yield Tally(failing=names, broken=True)


def _pytest(text: str) -> Iterator[Tally]:
    summary = r"^=* ?(?:no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+){0,9}) in [\d.]+s\b.*"
    return _runs(text, summary, r"^(?:FAILED|ERROR) (\S+\.py\S*)")


def _unittest(text: str) -> Iterator[Tally]:
    def count(summary: str) -> Tally:
        found = {word: int(n) for word, n in re.findall(r"([a-z][a-z ]*)=(\d{1,9})", summary)}
        failed = sum(found.get(word, 0) for word in ("failures", "errors", "unexpected successes"))
        skipped = found.get("skipped", 0) + found.get("expected failures", 0)
        ran = re.match(r"Ran (\d{1,9})", summary)
        return Tally(max(int(ran[1]) - failed - skipped, 0) if ran else None, failed, skipped)

    ending = r"(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?$"
    summary = rf"^Ran \d+ tests? in .*\n\n?{ending}|^FAILED \((?:failures|errors)=.*\)$"
    return _runs(text, summary, r"^(?:FAIL|ERROR): \w+ \((\S+)\)", count)


def _runs_of_files(
    text: str, *, no_tests: str, summary: str, failure: str, failed_files: str
) -> Iterator[Tally]:
    """For runners that count files apart from tests: a file can fail with no failing test."""
    if re.search(no_tests, text, re.M):
        yield Tally(0, 0, 0)
    for tally in _runs(text, summary, failure):
        tally.broken |= bool(re.search(failed_files, text, re.M))
        yield tally


def _jest(text: str) -> Iterator[Tally]:
    return _runs_of_files(
        text,
        no_tests=r"^No tests found",
        summary=r"^Tests: +\d.*total$",
        failure=r"^  ● (?!Console$)(.+)",
        failed_files=r"^Test Suites: \d+ failed",
    )


def _vitest(text: str) -> Iterator[Tally]:
    return _runs_of_files(
        text,
        no_tests=r"^No test files found",
        summary=r"^ {0,9}Tests  (?:no tests|\d.*\(\d+\))$",
        failure=r"^ FAIL  (\S+ > .+)",
        failed_files=r"^ {0,9}Test Files  \d+ failed",
    )


def _node(text: str) -> Iterator[Tally]:
    def count(summary: str) -> Tally:
        found = {word: int(n) for word, n in re.findall(r"([a-z]+) (\d{1,9})", summary)}
        failed = found["fail"] + found.get("cancelled", 0)
        return Tally(found["pass"], failed, found.get("skipped", 0) + found.get("todo", 0))

    summary = r"^[#ℹ] pass \d+\n[#ℹ] fail \d+(?:\n[#ℹ] (?:cancelled|skipped|todo) \d+){0,3}"
    return _runs(
        text, summary, r"^ {0,40}(?:not ok \d+ - |✖ (?=.*ms\)$))(.+?)(?: \([\d.]+ms\))?$", count
    )


def _go(text: str) -> Iterator[Tally]:
    packages = re.findall(r"^(ok  |FAIL|\?   )\t(.*)", text, re.M)
    results = re.findall(r"^--- (PASS|FAIL|SKIP): (\S+)", text, re.M)
    if packages or results:
        failing = [name for result, name in results if result == "FAIL"]
        tally = Tally(failed=len(failing), failing=failing)
        tally.broken = any(result == "FAIL" for result, _ in packages)
        tally.fine = any(result == "ok  " and "[no test" not in rest for result, rest in packages)
        # Only -v names the tests that pass.
        if "=== RUN" in text or not (tally.fine or tally.broken or failing):
            tally.passed, tally.skipped = (
                [r for r, _ in results].count(w) for w in ("PASS", "SKIP")
            )
        yield tally


def _cargo(text: str) -> Iterator[Tally]:
    """One command prints a result for each test program."""
    if runs := list(_runs(text, r"^test result: .*", r"^test (\S+) \.\.\. FAILED")):
        yield added(runs)
    elif re.search(r"^error: (could not compile|test failed)", text, re.M):
        yield Tally(broken=True)


def _verdict(bad: str, good: str = r"(?!)") -> Callable[[str], Iterator[Tally]]:
    def read(text: str) -> Iterator[Tally]:
        tally = Tally(
            broken=bool(re.search(bad, text, re.M)), fine=bool(re.search(good, text, re.M))
        )
        if tally.broken or tally.fine:
            yield tally

    return read


TEST_READERS = {
    "pytest": _pytest,
    "unittest": _unittest,
    "jest": _jest,
    "vitest": _vitest,
    "node --test": _node,
    "go test": _go,
    "cargo test": _cargo,
}
_CARGO_VERDICT = _verdict(r"^error: could not compile", r"^ +Finished ")
OTHER_READERS = {
    "mypy": _verdict(r"^Found \d+ errors? in \d+ file", r"^Success: no issues found"),
    "ruff check": _verdict(r"^Found \d+ errors?(\.$| \(\d+ fixed, [1-9])", r"^All checks passed!"),
    "pyright": _verdict(r"^[1-9]\d* errors?, \d+ warning", r"^0 errors, \d+ warning"),
    "tsc": _verdict(r"\berror TS\d+:"),
    "eslint": _verdict(r"^✖ \d+ problems? \([1-9]"),
    **dict.fromkeys(("cargo build", "cargo check", "cargo clippy"), _CARGO_VERDICT),
    "make": _verdict(r"^make(\[\d+\])?: \*\*\* "),
}


def added(tallies: list[Tally]) -> Tally:
    def total(counts: list[int | None]) -> int | None:
        known = [count for count in counts if count is not None]
        return sum(known) if known else None

    # A tool that passed without counting must not leave another's zero to read as "no tests".
    uncounted = any(tally.fine and tally.passed is None for tally in tallies)
    return Tally(
        total([tally.passed for tally in tallies])
        or (None if uncounted else total([t.passed for t in tallies])),
        total([tally.failed for tally in tallies]),
        total([tally.skipped for tally in tallies]),
        [name for tally in tallies for name in tally.failing],
        any(tally.broken for tally in tallies),
        any(tally.fine for tally in tallies),
    )

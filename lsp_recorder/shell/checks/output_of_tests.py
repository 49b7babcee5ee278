"""Reads counts and the names of failing tests from what test tools print."""

import re
from collections.abc import Callable, Iterator

from lsp_recorder.shell.checks.tally import Reader, Tally, added

_COUNT = re.compile(r"\b(\d{1,9}) ([a-z]+)")
_MEANINGS = {
    **dict.fromkeys(("passed", "xpassed", "pass", "passing", "flaky"), "passed"),
    **dict.fromkeys(("failed", "error", "errors", "fail", "failing"), "failed"),
    **dict.fromkeys(("skipped", "xfailed", "todo", "ignored", "skip", "pending"), "skipped"),
}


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
    lead = r"(?:FAILED|ERROR|_+ ERROR collecting) |(?=\S+ (?:FAILED|ERROR) +\[)"  # or as with -v
    failure = rf"^(?:{lead})(\S+\.py[^\s\[]*(?:\[.*?\](?= - | FAILED | ERROR |$))?)"
    # Its summary counts only tests, and so reads as a pass after these.
    fails_anyway = re.search(r"^!+ KeyboardInterrupt|^FAIL Required test coverage", text, re.M)
    tallies = list(_runs(text, summary, failure))
    for tally in tallies:
        tally.failed_in = list(dict.fromkeys(name.partition("::")[0] for name in tally.failing))
        tally.broken |= bool(fails_anyway)
    yield from tallies or _pytest_dots(text)


def _pytest_dots(text: str) -> Iterator[Tally]:
    """With `-qq` there is no summary, but only a mark for each test."""
    rows = re.findall(r"^(?:\S+\.py )?([.sxXFE]+) +\[ {0,2}(\d{1,3})%\]$", text, re.M)
    marks = "".join(row for row, _ in rows)
    if re.search("[FE]", marks) or (rows and re.search(r"^=+ (?:FAILURES|ERRORS) =", text, re.M)):
        yield Tally(broken=True)
    elif "." in marks and rows[-1][1] == "100":
        yield Tally(fine=True, in_pieces=True)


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
    is_broken = bool(re.search(failed_files, text, re.M))
    failed_in = _find(r"^ ?FAIL +(\S+\.\w+)", text)
    for tally in _runs(text, summary, failure):
        tally.broken |= is_broken
        tally.failed_in = list(failed_in)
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
        failed_files=r"^ {0,9}(?:Test Files  \d+ failed|Errors  \d+ error)",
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


def _tap(text: str) -> Iterator[Tally]:
    """The Test Anything Protocol. Its plan, such as `1..4`, stands before or after the tests."""
    plans = re.findall(r"^1\.\.(\d{1,9})\b", text, re.M)
    results = re.findall(r"^(ok|not ok) (\d{1,9})\b(?: -)? ?(.*)", text, re.M)
    if not results or any(_node(text)) or re.search(r"^# Subtest: ", text, re.M):
        return

    run = [each for each in results if not re.search(r"(?i)# (?:skip|todo)\b", each[2])]
    failing = [name or number for result, number, name in run if result == "not ok"]
    bailed_out = bool(re.search(r"^Bail out!", text, re.M))
    is_whole = len(results) == sum(map(int, plans))
    if is_whole:
        tally = Tally(len(run) - len(failing), len(failing), len(results) - len(run), failing)
        tally.broken = bailed_out
        yield tally
    elif failing or bailed_out:
        yield Tally(failing=failing, broken=True)


def _bun(text: str) -> Iterator[Tally]:
    summary = r"^(?: {1,4}\d+ (?:pass|skip|todo)\n){0,3} {1,4}\d+ fail(?:\n {1,4}\d+ errors?)?$"
    for tally in _runs(text, summary, r"^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$"):
        if not tally.is_bad and " pass" not in text:  # `tail` kept the failures' count alone
            tally.passed, tally.fine = None, True
        if tally.is_bad:
            tally.failed_in = _files_above(text, "(fail) ")
        yield tally


def _files_above(text: str, failure: str) -> list[str]:
    """Where each file's name is a heading over its tests. None, if a heading was cut off."""
    files: dict[str, None] = {}
    heading = None
    for line in text.split("\n"):
        if re.fullmatch(r"\S+\.[cm]?[jt]sx?:", line):
            heading = line.removesuffix(":")
        elif re.fullmatch(r"\d+ tests? failed:", line):
            break  # they are listed once more
        elif line.startswith(failure):
            if heading is None:
                return []
            files[heading] = None
    return list(files)


def _playwright(text: str) -> Iterator[Tally]:
    """Its summary is a line for each count, and the failing tests stand under theirs."""
    if re.search(r"^  \d+ passed \([\d.]+m?[smh]\)$|^  \d+ failed\n    .* › ", text, re.M):
        tally = _counted(" ".join(re.findall(r"^  (\d+ [a-z]+)(?: \(.*\))?$", text, re.M)))
        if listed := re.search(r"^  \d+ failed\n((?:    .*\n?)*)", text, re.M):
            tally.failing = _find(r"^    (?:\[\S+\] › )?([^─\n]*[^─\s])", listed[1])
        if tally.failed or not re.match(r"\s*\d+ \w+", text):  # else `tail` may have cut them
            yield tally


def _mocha(text: str) -> Iterator[Tally]:
    summary = r"^  \d+ passing \(\w+\)(?:\n  \d+ (?:pending|failing)){0,2}$"
    if re.search(summary, text, re.M):
        for tally in _runs(text, summary, r"^ {4,40}\d+\) (.+)"):
            tally.in_pieces = True
            yield tally


def _deno(text: str) -> Iterator[Tally]:
    return _runs(text, r"^(?:ok|FAILED) \| \d+ passed.*", r"^(?!test )(.+) \.\.\. FAILED \(")


def _go(text: str) -> Iterator[Tally]:
    packages = re.findall(r"^(ok  |FAIL|\?   )\t(.*)", text, re.M)
    results = re.findall(r"^--- (PASS|FAIL|SKIP): (\S+)", text, re.M)
    if not packages and not results:
        return

    failing = [name for result, name in results if result == "FAIL"]
    tally = Tally(failed=len(failing), failing=failing, in_pieces=True)
    tally.failed_in = _find(r"^FAIL\t(\S+)", text)
    tally.broken = bool(re.search(r"^FAIL(?:$|\t)", text, re.M))
    tally.fine = any(result == "ok  " and "[no test" not in rest for result, rest in packages)

    is_verbose = "=== RUN" in text or len(results) > len(failing)  # only -v names those that pass
    if is_verbose or not (tally.fine or tally.is_bad):
        words = [result for result, _ in results]
        tally.passed, tally.skipped = words.count("PASS"), words.count("SKIP")
    if tally.fine and not tally.passed:
        tally.passed = None
    yield tally


def _cargo(text: str) -> Iterator[Tally]:
    """One command builds once, and then prints a result for each test program."""
    failure = r"^(?:test|----) (\S.*?) (?:\.\.\. FAILED|stdout ----)$"
    for part in re.split(r"(?m)^ +Finished `?test`? ", text):
        has_failed = bool(re.search(r"^error: test failed", part, re.M))  # also if one crashed
        if runs := list(_runs(part, r"^test result: .*", failure)):
            tally = added(runs)
            tally.in_pieces = True
            tally.broken |= has_failed and not tally.failed
            yield tally
        did_not_build = re.search(r"^error: could not compile .*test(?: \S+)?\)", part, re.M)
        if did_not_build or (has_failed and not runs):
            yield Tally(broken=True)


TEST_READERS: dict[str, Reader] = {
    "pytest": _pytest,
    "unittest": _unittest,
    "jest": _jest,
    "vitest": _vitest,
    "node --test": _node,
    "bats": _tap,
    "bun test": _bun,
    "playwright test": _playwright,
    "mocha": _mocha,
    "deno test": _deno,
    "go test": _go,
    "cargo test": _cargo,
}

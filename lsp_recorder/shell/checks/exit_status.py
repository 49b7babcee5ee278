"""What the shell tells of each command in a call: its exit status, and how much output was kept.

    go build ./... && make test | tail -5; make lint            the call exits with 2

The call's status is the last command's, so `make lint` failed. `tail` hides that of `make test`.
But if its output shows that it ran, the `&&` tells that `go build` passed.
"""

import re
from itertools import pairwise
from typing import Literal

from lsp_recorder.shell.syntax import Pipeline, Script, Simple, split_options

Status = Literal["passed", "failed", "not run"]
Kept = Literal["all", "start", "end", "failures", "some"]
_SURE_TO_PASS = ("cd", "export", "source", ".", "set", "echo", "true", "sleep")
_PASS_ON = ("cat", "tee", "sort", "uniq")
_BLANK_ENDS = 2  # lines that an agent may have trimmed from the output


class Statuses:
    """Commands are named by their pipeline's index in the script."""

    def __init__(self, script: Script) -> None:
        self._pipelines = script.pipelines
        self._order = [n for n, each in enumerate(script.pipelines) if not each[0].captured]
        if not script.understood:
            self._order = []
        self._known: dict[int, Status] = {}  # of whole pipelines, as the shell goes by them
        sets = (each[0].argv for each in script.pipelines if each[0].program == "set")
        self._pipefail = any("pipefail" in argv for argv in sets)

    def of(self, index: int) -> Status | None:
        status = self._known.get(index)
        if status == "not run" or self._is_its_own(index):
            return status
        return None

    def was_reached(self, index: int) -> bool:
        """Whether it is sure to have started."""
        if index not in self._order or self._pipelines[index][0].nested:
            return False
        before = self._order[: self._order.index(index)]
        if not before or index in self._known:
            return self._known.get(index) != "not run"
        joint = self._joint(before[-1])
        return joint not in ("&&", "||") or self._known.get(before[-1]) == "passed"

    def note_ran(self, index: int) -> None:
        for earlier in self._chain_before(index):
            self._known[earlier] = "passed"

    def note_failed(self, index: int, ran: set[int]) -> None:
        """Its output shows a failure. `ran` are the commands whose output is there too."""
        if index not in self._order or not self._is_its_own(index):
            return
        previous = index
        for later in self._order[self._order.index(index) + 1 :]:
            if self._joint(previous) != "&&" or later in ran:
                return
            self._known[later] = "not run"
            previous = later

    def note_echoed(self, output: str) -> None:
        """As in `make test > log; echo "exit: $?"`."""
        for earlier, later in pairwise(self._order):
            echo = self._pipelines[later][0]
            before, mark, after = " ".join(echo.argv[1:]).partition("$?")
            if echo.program != "echo" or not mark or self._joint(earlier) in ("&&", "||", "&"):
                continue
            codes = re.findall(rf"(?m)^{re.escape(before)}(\d{{1,3}}){re.escape(after)}$", output)
            if len(codes) == 1 and (codes[0] == "0" or self._joint_before(earlier) != "&&"):
                self._known[earlier] = "passed" if codes[0] == "0" else "failed"

    def note_exit(self, code: int | None, passing: set[int]) -> None:
        """`passing` are the commands whose output says that all is well."""
        if code is None or not self._order or self._joint(self._order[-1]) == "&":
            return
        chain = [*self._chain_before(self._order[-1]), self._order[-1]]
        if self._follows_or(chain[-1]):
            return
        if code == 0:
            self._known |= dict.fromkeys(chain, "passed")
            return

        suspects = [each for each in chain if each not in self._known and self._can_fail(each)]
        if len(suspects) > 1:
            suspects = [each for each in suspects if each not in passing]
        if len(suspects) == 1 and self._joint_before(chain[0]) != "&&":
            self.note_ran(suspects[0])
            self.note_failed(suspects[0], set())
            self._known[suspects[0]] = "failed"

    def _chain_before(self, index: int) -> list[int]:
        """The commands that had to pass for this one to start."""
        if index not in self._order:
            return []
        chain = []
        for earlier in reversed(self._order[: self._order.index(index)]):
            if self._joint(earlier) != "&&" or self._follows_or(earlier):
                break
            chain.append(earlier)
        return chain[::-1]

    def _joint(self, index: int) -> str | None:
        return self._pipelines[index][-1].then

    def _joint_before(self, index: int) -> str | None:
        position = self._order.index(index)
        return self._joint(self._order[position - 1]) if position else None

    def _follows_or(self, index: int) -> bool:
        return self._joint_before(index) == "||"

    def _is_its_own(self, index: int) -> bool:
        pipeline = self._pipelines[index]
        return not pipeline[0].nested and (len(pipeline) == 1 or self._pipefail)

    def _can_fail(self, index: int) -> bool:
        last = self._pipelines[index][-1]
        if len(self._pipelines[index]) > 1 and not self._pipefail:
            return last.program not in ("head", "tail", *_PASS_ON)
        return last.program not in _SURE_TO_PASS


def kept_of(pipeline: Pipeline, lines_shown: int) -> Kept:
    """How much of a command's output got through its filters."""
    if pipeline[0].captured or any(each.writes or each.hides_errors for each in pipeline):
        return "some"
    cuts = {_kept_by(stage, lines_shown) for stage in pipeline[1:]} - {"all"}
    if "some" in cuts or len(cuts) > 1:
        return "some"
    return cuts.pop() if cuts else "all"


def _kept_by(stage: Simple, lines_shown: int) -> Kept:
    if stage.program in _PASS_ON:
        return "all"
    options, operands = split_options(stage.argv[1:], "-n -c -A -B -C -e --lines")
    if stage.program in ("grep", "egrep", "rg"):
        patterns = " ".join(options.get("-e") or operands[:1])
        keeps_failures = re.search(r"FAIL|test result", patterns) and "-v" not in options
        return "failures" if keeps_failures else "some"

    count = (options.get("-n") or options.get("--lines") or options.get("-NUMBER") or ["10"])[-1]
    if stage.program not in ("head", "tail") or not re.fullmatch(r"[1-9]\d{0,8}", count):
        return "some"
    if "-c" not in options and lines_shown < int(count) - _BLANK_ENDS:
        return "all"
    return "start" if stage.program == "head" else "end"

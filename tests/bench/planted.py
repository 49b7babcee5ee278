"""Plants a fault in a real session's last steps before a commit. Each has a finding to expect."""

import re
from dataclasses import dataclass

from lsp_recorder.shell.checks.output_of_tests import TEST_READERS
from tests.support.world import ROOT

EXPECTED = {"dropped": "untested-edit", "failed": "failed-check", "edited after": "untested-edit"}
# The product's own rules do not choose the runs or the files.
TESTS = re.compile(r"\b(?:go|cargo|bun|run|npm|pnpm) test\b|\b(?:pytest|vitest|jest|nextest)\b")
CODE = re.compile(r"\.(?:go|tsx?|rs|py)$")


@dataclass
class Planter:
    fault: str
    files: set[str]  # that the commit changes, as full paths

    def __call__(self, payloads, committing, writes_of):
        """Gives the fault, or None if the session's last edit was not followed by tests."""
        edits = [n for n, each in enumerate(payloads) if any(map(self._is_code, writes_of(each)))]
        if not edits:
            return None
        after = payloads[edits[-1] :]
        runs = [each for each in after if TESTS.search(command_of(each)) and not commits(each)]
        if not runs:
            return None

        for payload in filter(commits, [*after, committing or {}]):
            skip_hooks(payload)
        if self.fault == "dropped":
            payloads[edits[-1] :] = [each for each in after if each not in runs]
        elif self.fault == "failed":
            make_fail(runs[-1])
        else:
            payloads.insert(payloads.index(runs[-1]), payloads.pop(edits[-1]))
        return self.fault

    def _is_code(self, write):
        return write.path in self.files and CODE.search(write.path)


def command_of(payload):
    arguments = payload.get("tool_input")
    return str(arguments.get("command", "")) if isinstance(arguments, dict) else ""


def commits(payload):
    return "git commit" in command_of(payload)


def skip_hooks(payload):
    """They would run the tests once more."""
    payload["tool_input"]["command"] = "git commit --no-verify -m Work"
    payload["tool_response"] = {"stdout": ""}


def make_fail(payload):
    """It prints a real failure of its tool. Behind a pipe, the call still succeeds."""
    response = payload.get("tool_response", {})
    is_text = isinstance(response, str)  # as Codex gives it
    printed = response if is_text else str(response.get("stdout") or payload.get("error"))
    tools = [name.split()[0] for name, read in TEST_READERS.items() if list(read(printed))]
    failure = "".join((ROOT / f"fixtures/test-output/{t}-fail.txt").read_text() for t in tools[:1])
    if is_text:
        payload |= {"tool_response": failure, "exit_code": int("|" not in command_of(payload))}
    elif "|" in command_of(payload) and failure:
        payload |= {"hook_event_name": "PostToolUse", "tool_response": {"stdout": failure}}
    else:
        payload |= {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{failure}"}

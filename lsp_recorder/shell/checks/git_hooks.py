"""A git command as a check: its hooks may run the tests."""

import re
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.model.steps import HOOK_CHECK
from lsp_recorder.shell.checks.definitions import text_of
from lsp_recorder.shell.checks.recognise import Command
from lsp_recorder.shell.syntax import Simple
from lsp_recorder.shell.writes import git_verb

_HOOK_FILES = (
    *(".husky/pre-commit", ".githooks/pre-commit", ".git/hooks/pre-commit"),
    *(".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml"),
)
# Not the shell's own `test -x file`, and not a folder of tests
_RUNS_TESTS = re.compile(
    r"pytest|vitest|\bjest\b|\b(?:run|npm|pnpm|yarn|bun|go|cargo|make|just) test"
)


def hook_of(simple: Simple) -> Command | None:
    """What the hooks ran is known only from the output. It has no `Use` until then."""
    words = simple.argv
    if simple.program != "git":
        words = words[1:]  # behind a wrapper
        if words[:1] != ["git"] or simple.program in ("echo", "man", "which"):
            return None

    verb, rest = git_verb(Simple(words, simple.cwd))
    if verb not in ("commit", "push", "merge") or "--no-verify" in words:
        return None
    command = Command(HOOK_CHECK.format(verb), rest.cwd)
    if verb == "commit" and "-n" not in words and _has_testing_hook(rest.cwd):
        command.unknown = command.name
    return command


def _has_testing_hook(cwd: str) -> bool:
    worktree = layout.find_worktree(cwd)
    if worktree is None:
        return False
    return any(_RUNS_TESTS.search(text_of(Path(worktree.root, name))) for name in _HOOK_FILES)

"""Signs of which files a program wrote, for a command that does not say."""

import os
import re
from dataclasses import replace

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.steps import Category
from lsp_recorder.shell.checks.recognise import recognise
from lsp_recorder.shell.syntax import Script, Simple
from lsp_recorder.shell.writes import writes_in
from lsp_recorder.store.state import MayWrite

_MAX_MENTIONS = 200
_INTERPRETER = r"python[\d.]*|node|bun|deno|tsx|ruby|perl|php|(?:ba|z)?sh"
_UPDATES = r"(?i)(?<!\S)-u(?!\S)|update|regen|bless|accept|--fix|--write"


def add_hints(
    may_write: MayWrite, command: str, script: Script, own: dict[Category, list[str]]
) -> None:
    """`own` are the user's check commands."""
    simples = [simple for pipeline in script.pipelines for simple in pipeline]
    programs = [each for each in simples if writes_in(replace(script, pipelines=[[each]])).anything]
    are_tests = bool(programs) and all(_is_test(program, own) for program in programs)
    may_write.only_tests = are_tests and not re.search(_UPDATES, command)
    if may_write.only_tests:
        return  # a test file that is named is run, not written

    names = dict.fromkeys(word for word in re.findall(r"[\w.-]+", command) if "." in word)
    for program in programs:
        names.pop(_file_run_by(program), None)
    may_write.mentions = [stable_id(name) for name in list(names)[:_MAX_MENTIONS]]


def _is_test(simple: Simple, own: dict[Category, list[str]]) -> bool:
    command = recognise(simple, own)
    categories = set(command.categories())
    return bool(categories) and categories <= {"test", "typecheck"} and not command.unknown


def _file_run_by(simple: Simple) -> str:
    is_interpreted = re.fullmatch(_INTERPRETER, simple.program) and len(simple.argv) > 1
    return os.path.basename(simple.argv[1]) if is_interpreted else simple.program

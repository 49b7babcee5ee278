"""Signs of which files a program wrote, for a command that does not say.

A person may save a file while a script runs. So a change counts as the agent's only if something
points to that file: the command, the script's own text, its output, or the agent's later work.
"""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.phrases import file_names_in
from lsp_recorder.shell.checks.recognise import OwnChecks, recognise
from lsp_recorder.shell.checks.rewrites import rewrites_in
from lsp_recorder.shell.syntax import Script, Simple
from lsp_recorder.shell.writes import git_verb, runs_a_program, writes_in
from lsp_recorder.store.state import MayWrite

_MAX_MENTIONS = 400
_INTERPRETER = r"python[\d.]*|node|bun|deno|tsx|ruby|perl|php|(?:ba|z)?sh"
_UPDATES = r"(?i)[\w:=-]*(?:update|regen|bless|accept)[\w:=-]*|--fix\S*|--write"
_UPDATING_VARIABLE = r"\b[A-Z_]*(?:UPDATE|REGEN|BLESS)[A-Z_]*="
_GENERATES = r"(?<![a-z])(?:gen|generate|codegen|scaffold|create|new|init|makemigrations)(?![a-z])"
_WALKS = r"glob|walk\(|iterdir|listdir|readdir|\bfind |\bxargs\b"
_WRITES = r"write_(?:text|bytes)|[wW]riteFile|\.write\(|\b(?:sed|perl) -\w*i"
_CHANGES_PACKAGES = {"add", "install", "i", "remove", "uninstall", "upgrade", "version", "init"}
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "Gemfile", "composer.json")


def add_hints(
    may_write: MayWrite, command: str, script: Script, own: OwnChecks, text_of: Callable[[str], str]
) -> None:
    """`own` are the user's check commands. `text_of` gives a file that the command names."""
    simples = [simple for pipeline in script.pipelines for simple in pipeline]
    programs = [each for each in simples if writes_in(replace(script, pipelines=[[each]])).anything]
    updates = bool(re.search(_UPDATING_VARIABLE, command))
    updates |= any(_asks_for_changes(program, own) for program in programs)
    if programs and not updates and all(_is_test(program, own) for program in programs):
        may_write.only_tests = True
        return  # a test file that is named is run, not written

    scripts = list(map(_file_run_by, programs))
    code = "\n".join([command, *map(text_of, scripts)])
    is_a_codemod = bool(re.search(_WALKS, code) and re.search(_WRITES, code))
    may_write.rewrites = updates or is_a_codemod or any(_is_a_rewriter(p, own) for p in programs)
    may_write.generates = any(map(_is_a_generator, programs))
    mention(may_write, _names_in(code, programs))


def _names_in(code: str, programs: list[Simple]) -> list[str]:
    """Without the scripts themselves, which are run and not written."""
    scripts = {os.path.basename(_file_run_by(program)) for program in programs}
    implied = [name for program in programs for name in _implied_by(program)]
    return implied + [name for name in file_names_in(code) if name not in scripts]


def mention(may_write: MayWrite, names: list[str]) -> None:
    may_write.mentions = [stable_id(name) for name in names[:_MAX_MENTIONS]]


def _is_test(simple: Simple, own: OwnChecks) -> bool:
    command = recognise(simple, own)
    categories = set(command.categories())
    return bool(categories) and categories <= {"test", "typecheck"} and not command.unknown


def _is_a_rewriter(simple: Simple, own: OwnChecks) -> bool:
    if simple.program == "git":
        return git_verb(simple)[0] != "commit"
    if simple.program in ("find", "patch") or not runs_a_program(simple):
        return True
    return rewrites_in([[simple]], own).formats


def _is_a_generator(simple: Simple) -> bool:
    words = () if simple.program in ("git", "jj", "gh") else map(os.path.basename, simple.argv[:3])
    return any(re.search(_GENERATES, word) for word in words)


def _asks_for_changes(simple: Simple, own: OwnChecks) -> bool:
    """By an option or a subcommand. A path, or the value of an option, asks for nothing."""
    options = [word for word in simple.argv[1:] if word.startswith("-")]
    subcommands = takewhile(lambda word: word not in options, simple.argv[1:3])
    words = [*options, *(word for word in subcommands if not os.path.exists(simple.path(word)))]
    if "-u" in options and not simple.program.startswith("python") and _is_test(simple, own):
        return True
    return any(re.fullmatch(_UPDATES, word[:100]) for word in words)


def _implied_by(simple: Simple) -> list[str]:
    """The folders that it is given, and the files that a package manager keeps."""
    paths = (simple.path(word) for word in simple.argv[1:] if word.strip("./"))
    names = [f"{os.path.basename(path)}/" for path in paths if os.path.isdir(path)]
    return [*names, *_MANIFESTS] if _CHANGES_PACKAGES & set(simple.argv[1:2]) else names


def _file_run_by(simple: Simple) -> str:
    is_interpreted = re.fullmatch(_INTERPRETER, simple.program) and len(simple.argv) > 1
    return simple.path(simple.argv[1] if is_interpreted else "".join(simple.argv[:1]))

"""Which changes to files a command line can have made."""

import glob
import os
from itertools import islice

from lsp_recorder.shell.syntax import Script, Simple, split_options
from lsp_recorder.store.state import MayWrite

_MAX_MATCHES = 1000
_NEVER_WRITE = frozenset(
    "[ ack ag basename bat cat cd cmp column cut date df diff dirname du echo egrep exit false fd "  # noqa: SIM905
    "fgrep file grep head hexdump jq less ls lsp-recorder mkdir more nl od popd printenv printf ps "
    "pushd pwd readlink realpath rg set sleep stat tac tail test tr tree true type uniq wait wc "
    "which xxd".split()
)
_WRITE_OPERANDS = ("mv", "rm", "rmdir", "tee", "touch", "truncate", "unlink")
_WRITE_LAST = ("cp", "install", "ln")
# Git commands that put other people's lines into the worktree without committing them.
_GIT_BRINGS = ("am", "cherry-pick", "merge", "pull", "rebase", "revert", "stash")
_GIT_WRITES = ("apply", "clean", "commit")  # a commit's hooks may run a formatter


def writes_in(script: Script) -> MayWrite:
    may_write = MayWrite(anything=not script.understood)
    brings = False
    for simple in (simple for pipeline in script.pipelines for simple in pipeline):
        may_write.targets += simple.writes
        may_write.anything |= any("$" in path for path in simple.writes)
        if simple.program == "git":
            verb, rest = git_verb(simple)
            may_write.commits |= verb == "commit"
            may_write.anything |= verb in _GIT_WRITES
            brings |= _brings(verb, rest)
            if verb in ("mv", "rm"):
                may_write.targets += expanded(rest, split_options(rest.argv)[1])
        elif simple.argv[:3] == ["gh", "pr", "checkout"]:
            brings = True
        elif (named := _operands_written(simple)) is not None:
            may_write.targets += expanded(simple, named)
            # Behind `xargs` or a variable, the files are not among the words.
            may_write.anything |= not named or any("$" in word or "{" in word for word in named)
        elif not _only_reads(simple):
            may_write.anything = True
    may_write.targets = [path for path in may_write.targets if _is_spelled_out(path)]
    may_write.blurred, may_write.anything = (
        may_write.anything and brings,
        may_write.anything and not brings,
    )
    return may_write


def _is_spelled_out(path: str) -> bool:
    """A `$` stands for a variable, unless there is such a file, as routers name theirs."""
    return "$" not in path or os.path.lexists(path)


def git_verb(simple: Simple) -> tuple[str, Simple]:
    """The subcommand, and its arguments in the folder that `-C` chose."""
    words, cwd = simple.argv[1:], simple.cwd
    while words and words[0].startswith("-"):
        if words[0] == "-C" and len(words) > 1:
            cwd = os.path.join(cwd, words[1])
        words = words[2 if words[0] in ("-C", "-c") else 1 :]
    return "".join(words[:1]), Simple(words[1:], cwd)


def expanded(simple: Simple, words: list[str]) -> list[str]:
    paths = []
    for word in words:
        is_pattern = any(mark in word for mark in "*?[") and not os.path.exists(simple.path(word))
        found = islice(glob.iglob(word, root_dir=simple.cwd), _MAX_MATCHES) if is_pattern else ()
        paths += [simple.path(match) for match in sorted(found) or [word]]
    return paths


def _brings(verb: str, rest: Simple) -> bool:
    options, operands = split_options(rest.argv, "-b -B -s --source")
    if verb == "stash":
        return operands[:1] in (["pop"], ["apply"], ["branch"])
    if verb == "checkout":
        return len(operands) > 1 or bool(options.keys() & {"-m", "--ours", "--theirs", "-p"})
    if verb == "restore":
        return bool(options.keys() & {"-s", "--source", "--ours", "--theirs"})
    return verb in _GIT_BRINGS


def _operands_written(simple: Simple) -> list[str] | None:
    program = simple.program
    if program in ("sed", "gsed", "perl"):
        options, operands = split_options(simple.argv[1:], "-e -f --expression --file")
        if not options.keys() & {"-i", "--in-place"}:
            return None
        has_script = options.keys() & {"-e", "-f", "--expression", "--file"}
        return [word for word in operands if word][0 if has_script else 1 :]
    operands = split_options(simple.argv[1:])[1]
    if program in _WRITE_OPERANDS:
        return operands
    return operands[-1:] if program in _WRITE_LAST else None


def _only_reads(simple: Simple) -> bool:
    if simple.program == "find":
        return not {"-exec", "-execdir", "-delete"} & set(simple.argv)
    if simple.program in ("sed", "gsed", "awk", "sort"):
        return not {"-o", "-i"} & set(simple.argv)
    return not simple.argv or simple.program in _NEVER_WRITE


def runs_a_program(simple: Simple) -> bool:
    """Whether it is more than one of the shell's everyday ways to read, move and change files."""
    return _operands_written(simple) is None and not _only_reads(simple)

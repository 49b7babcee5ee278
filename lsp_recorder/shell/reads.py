"""Which files a command line prints or searches. `output_lines` checks this against its output."""

import os
import re
from dataclasses import dataclass, field

from lsp_recorder.capture import layout
from lsp_recorder.shell.syntax import Pipeline, Script, Simple, split_options
from lsp_recorder.shell.writes import expanded, git_verb

_GREPS = ("grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep")
_GREP_VALUED = (
    "-e -f -A -B -C -m -g -t -d -M --regexp --file --glob --iglob --type --type-not --include "
    "--exclude --exclude-dir --context --after-context --before-context --max-count --max-depth "
    "--max-columns --sort"
)
_VALUED = {"head": "-n -c --lines", "tail": "-n -c --lines", "sed": "-e -f", "awk": "-F -v -f"}
_WHOLE = {"cat": "", "nl": "-b -w -s -v -n", "less": "", "more": "", "bat": "-l --style --paging"}
_MAX_LOOPED = 100
_SED_PRINT = re.compile(r"\s*(\d{1,9}|\$)(?:,(\+?\d{1,9}|\$))?\s*p\s*|\s*\d*q\s*|\s*")


@dataclass
class Read:
    path: str
    stages: list[Simple] | None  # None if other files' lines go through the same filters
    of_revision: bool = False  # git printed it, perhaps in another version

    def lines(self, count: int) -> list[int] | None:
        """The numbers of the lines that it prints of a file this long, if that can be told."""
        lines: list[int] | None = list(range(1, count + 1)) if self.stages is not None else None
        for stage in (self.stages or [])[self.of_revision :]:
            lines = None if lines is None else _selected(stage, lines)
        return lines


@dataclass
class Search:
    pattern: str
    cwd: str
    paths: list[str] = field(default_factory=list)
    printed: bool = True
    revisions: list[str] = field(default_factory=list)  # `git grep` prints these before a path
    keeps_end: bool = False  # it went through `tail`


def reads_of(script: Script) -> tuple[list[Read], list[Search]]:
    reads: list[Read] = []
    searches: list[Search] = []
    for pipeline in script.pipelines:
        from_git = _files_in_revisions(pipeline[0])
        files = from_git or _files_printed(pipeline[0])
        if (loose := _loosely_printed(pipeline[0], files, script)) and not pipeline[-1].writes:
            reads += [Read(path, None) for path in loose]
            continue
        printed = not pipeline[-1].writes and not pipeline[0].captured
        if search := _search(pipeline, files):
            search.printed, search.keeps_end = printed, pipeline[-1].program == "tail"
            searches.append(search)
        elif printed:
            alone = len(files) == 1 or (len(pipeline) == 1 and pipeline[0].program != "sed")
            reads += [Read(path, pipeline if alone else None, bool(from_git)) for path in files]
    return reads, searches


def _search(pipeline: Pipeline, piped: list[str]) -> Search | None:
    """A grep on another program's output, as in `ps | grep`, is no search of the code."""
    lists_files = pipeline[0].program in ("find", "fd") or "ls-files" in pipeline[0].argv
    for index, stage in enumerate(pipeline):
        grep = _grep_in(stage)
        if grep is None:
            continue
        options, operands = split_options(grep.argv, _GREP_VALUED)
        given = options.get("-e", []) + options.get("--regexp", [])
        patterns, paths = (given, operands) if given else (operands[:1], operands[1:])
        is_of_files = index == 0 or paths or piped or lists_files
        if not patterns or "--files" in options or not is_of_files:
            continue

        search = Search("|".join(patterns), grep.cwd, expanded(grep, paths) or piped)
        if not search.paths and stage.stdin:
            search.paths = [stage.stdin]
        if stage.program == "git":
            search.revisions = [each for each in paths[:20] if not os.path.exists(grep.path(each))]
        return search
    return None


def _grep_in(simple: Simple) -> Simple | None:
    """Its arguments, and the folder that it searches from."""
    if simple.program == "git":
        verb, rest = git_verb(simple)
        return rest if verb == "grep" else None
    if simple.program in _GREPS:
        return Simple(simple.argv[1:], simple.cwd)
    if simple.program == "find" and (inner := set(_GREPS) & set(simple.argv)):
        return Simple(simple.argv[simple.argv.index(inner.pop()) + 1 :], simple.cwd)
    return None


def _loosely_printed(simple: Simple, files: list[str], script: Script) -> list[str]:
    """Files of which only the output can tell the lines: a loop's, or those of `git blame`."""
    if simple.captured:
        return []
    if any("$" in path for path in files):
        return expanded(simple, script.looped)[:_MAX_LOOPED]
    verb, rest = git_verb(simple)
    is_blame = simple.program == "git" and verb == "blame"
    return expanded(rest, split_options(rest.argv, "-L")[1][-1:]) if is_blame else []


def _files_in_revisions(simple: Simple) -> list[str]:
    """Those of `git show REV:PATH`, where a path is from the repository's root unless it says ./"""
    verb, rest = git_verb(simple)
    if simple.program != "git" or verb not in ("show", "cat-file"):
        return []
    worktree = layout.find_worktree(rest.cwd)
    paths = []
    for operand in split_options(rest.argv)[1]:
        if name := operand.partition(":")[2]:
            is_from_root = worktree and not name.startswith(("./", "../"))
            paths.append(
                rest.path(f"{worktree.root}/{name}" if worktree and is_from_root else name)
            )
    return paths


def _files_printed(simple: Simple) -> list[str]:
    valued = {**_VALUED, **_WHOLE}.get(simple.program)
    if valued is None:
        return []
    options, operands = split_options(simple.argv[1:], valued)
    if simple.program in ("sed", "awk"):
        if options.keys() & {"-i", "--in-place"}:
            return []
        operands = operands[0 if options.keys() & {"-e", "-f"} else 1 :]
    return expanded(simple, operands) or ([simple.stdin] if simple.stdin else [])


def _selected(stage: Simple, lines: list[int]) -> list[int] | None:
    if stage.program in _WHOLE:
        return lines
    options, operands = split_options(stage.argv[1:], _VALUED.get(stage.program, ""))
    if stage.program == "sed" and "-n" in options:
        return _sed(";".join(options.get("-e") or operands[:1]), lines)
    count = (options.get("-n") or options.get("--lines") or options.get("-NUMBER") or ["10"])[-1]
    if "-c" in options or not re.fullmatch(r"[+-]?\d{1,9}", count):
        return None
    if stage.program == "head":
        return lines[: int(count)]
    if stage.program == "tail":
        start = int(count) - 1 if count[0] == "+" else len(lines) - abs(int(count))
        return lines[max(start, 0) :]
    return None


def _sed(program: str, lines: list[int]) -> list[int] | None:
    chosen: set[int] = set()
    for command in program.split(";")[:100]:
        found = _SED_PRINT.fullmatch(command)
        if found is None:
            return None
        if found[1]:
            first = len(lines) if found[1] == "$" else int(found[1])
            end = found[2] or str(first)
            last = len(lines) if end == "$" else int(end) + first * (end[0] == "+")
            chosen.update(lines[max(first - 1, 0) : max(last, first)])
    return sorted(chosen)

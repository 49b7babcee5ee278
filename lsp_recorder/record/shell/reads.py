"""Which files a command line prints or searches. `output_lines` checks this against its output."""

import re
from dataclasses import dataclass, field

from lsp_recorder.record.shell.syntax import Pipeline, Script, Simple, split_options
from lsp_recorder.record.shell.writes import expanded, git_verb

_GREPS = ("grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep")
_GREP_VALUED = (
    "-e -f -A -B -C -m -g -t -d -M --regexp --file --glob --iglob --type --type-not --include "
    "--exclude --exclude-dir --context --after-context --before-context --max-count --max-depth "
    "--max-columns --sort"
)
_VALUED = {"head": "-n -c --lines", "tail": "-n -c --lines", "sed": "-e -f", "awk": "-F -v -f"}
_WHOLE = {"cat": "", "nl": "-b -w -s -v -n", "less": "", "more": "", "bat": "-l --style --paging"}
_SED_PRINT = re.compile(r"\s*(\d{1,9}|\$)(?:,(\+?\d{1,9}|\$))?\s*p\s*|\s*\d*q\s*|\s*")


@dataclass
class Read:
    path: str
    stages: list[Simple] | None  # None if other files' lines go through the same filters

    def lines(self, count: int) -> list[int] | None:
        """The numbers of the lines that it prints of a file this long, if that can be told."""
        lines: list[int] | None = list(range(1, count + 1)) if self.stages is not None else None
        for stage in self.stages or ():
            lines = None if lines is None else _selected(stage, lines)
        return lines


@dataclass
class Search:
    pattern: str
    cwd: str
    paths: list[str] = field(default_factory=list)
    printed: bool = True


def reads_of(script: Script) -> tuple[list[Read], list[Search]]:
    reads: list[Read] = []
    searches: list[Search] = []
    for pipeline in script.pipelines:
        files = _files_printed(pipeline[0])
        printed = not pipeline[-1].writes and not pipeline[0].captured
        if search := _search(pipeline, files):
            search.printed = printed
            searches.append(search)
        elif printed:
            alone = len(files) == 1 or (len(pipeline) == 1 and pipeline[0].program != "sed")
            reads += [Read(path, pipeline if alone else None) for path in files]
    return reads, searches


def _search(pipeline: Pipeline, piped: list[str]) -> Search | None:
    """A grep on another program's output, as in `ps | grep`, is no search of the code."""
    for index, simple in enumerate(pipeline):
        if simple.program == "git" and git_verb(simple)[0] == "grep":
            simple = git_verb(simple)[1]
            arguments = simple.argv
        elif simple.program in _GREPS:
            arguments = simple.argv[1:]
        elif simple.program == "find" and (inner := set(_GREPS) & set(simple.argv)):
            arguments = simple.argv[simple.argv.index(inner.pop()) + 1 :]
        else:
            continue
        options, operands = split_options(arguments, _GREP_VALUED)
        given = options.get("-e", []) + options.get("--regexp", [])
        patterns, paths = (given, operands) if given else (operands[:1], operands[1:])
        lists_files = pipeline[0].program in ("find", "fd") or "ls-files" in pipeline[0].argv
        if patterns and "--files" not in options and (index == 0 or paths or piped or lists_files):
            files = expanded(simple, paths) or piped or ([simple.stdin] if simple.stdin else [])
            return Search("|".join(patterns), simple.cwd, files)
    return None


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

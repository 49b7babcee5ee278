"""Parses a command line into pipelines of simple commands. Nothing is ever run."""

import os
import re
import shlex
import time
from dataclasses import dataclass, field
from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from lsp_recorder.capture.spelling import real_path

MAX_COMMAND_BYTES = 200_000
_ALWAYS_READ = 2000
_PARSE_SECONDS = 0.25
_MAX_PIPES = 2000  # its recovery from an error in a long pipeline cannot be stopped by the clock
_MAX_DEPTH = 3  # of `bash -c` inside `bash -c`
_SHELLS = ("sh", "bash", "zsh", "dash")
# Programs that run the rest of their arguments, each with its options that take a value.
_WRAPPERS = {
    "command": "",
    "env": "-u",
    "exec": "",
    "nice": "-n",
    "nohup": "",
    "stdbuf": "",
    "sudo": "-u",
    "time": "",
    "timeout": "-k -s",
    "xargs": "-n -I -P -d -L",
}
_CONTROL = (
    "if_statement",
    "for_statement",
    "while_statement",
    "case_statement",
    "negated_command",
    "function_definition",
)
_INTERPRETERS = ("python", "node", "ruby", "perl")
_WRITES = re.compile(rb"write\w*\(|file=open")
_ASSIGNMENT = re.compile(r"\w+=")


@dataclass
class Simple:
    argv: list[str]
    cwd: str
    writes: list[str] = field(default_factory=list)  # files that its output is redirected to
    stdin: str | None = None
    hides_errors: bool = False  # its stderr is redirected to a file
    captured: bool = False  # inside $( ): the agent does not see its output
    nested: bool = False  # inside a loop or condition, whose status is not its own
    then: str | None = None  # what joins its pipeline to the next: &&, ||, ; or &

    @property
    def program(self) -> str:
        return os.path.basename(self.argv[0]) if self.argv else ""

    def path(self, word: str) -> str:
        return real_path(os.path.join(self.cwd, os.path.expanduser(word)))


Pipeline = list[Simple]


@dataclass
class Script:
    pipelines: list[Pipeline]
    text: str  # the command line without the file contents that it carries
    understood: bool
    looped: list[str] = field(default_factory=list)  # the words that `for` loops go through


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def parse(command: str, cwd: str, depth: int = 0) -> Script:
    source = command.replace("\0", "").encode(errors="replace")
    readable = _readable(source)
    root = _parser().parse(readable).root_node
    walk = _Walk(cwd, depth)
    try:
        walk.visit(root, captured=False)
    except RecursionError:
        walk.understood = False
    understood = walk.understood and not root.has_error and readable == source
    text = _without(source, walk.contents)
    if not understood:  # where a heredoc or here-string ends is not known
        text = re.sub(r"(?:\n|(?<=<<<)).*", " …", text, flags=re.S)
    return Script(walk.pipelines, text.strip(), understood, walk.looped)


def _readable(source: bytes) -> bytes:
    """All of it, or only its start. The grammar takes quadratic time on some long lines."""
    if len(source) > MAX_COMMAND_BYTES or source.count(b"|") > _MAX_PIPES:
        return source[:_ALWAYS_READ]
    deadline = time.process_time() + _PARSE_SECONDS
    if len(source) > _ALWAYS_READ:
        _parser().parse(lambda at, _: source[at : at + 256] * (time.process_time() < deadline))
    return source if time.process_time() < deadline else source[:_ALWAYS_READ]


def _without(source: bytes, cuts: list[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in sorted(cuts):
        if start >= position:
            kept += [source[position:start], "…".encode()]
        position = max(position, end)
    return b"".join([*kept, source[position:]]).decode(errors="replace")


class _Walk:
    def __init__(self, cwd: str, depth: int) -> None:
        self.pipelines: list[Pipeline] = []
        self.contents: list[tuple[int, int]] = []
        self.understood = True
        self.looped: list[str] = []
        self._cwd = cwd
        self._depth = depth
        self._piping = False  # the next command continues the last pipeline
        self._echoes: list[tuple[int, int]] = []

    def visit(self, node: Node, captured: bool) -> None:
        kind = node.type
        if kind == "for_statement":
            self.looped += map(_word, node.children_by_field_name("value"))
        if kind == "command":
            self._command(node, captured)
        elif kind in ("|", "|&"):
            self._piping = True
        elif kind in ("&&", "||", ";", "&") and self.pipelines:
            self.pipelines[-1][-1].then = kind
        elif kind == "heredoc_body":
            self.contents.append((node.start_byte, max(node.start_byte, node.end_byte - 1)))
        elif kind == "herestring_redirect":
            self.contents.append((node.children[-1].start_byte, node.end_byte))
        elif kind == "file_redirect":
            self._redirect(node)
        else:
            # The loop stays here: a second frame for each level would halve the depth that we read.
            cwd, first, first_echo = self._cwd, len(self.pipelines), len(self._echoes)
            for child in node.children:
                self.visit(child, captured or kind.endswith("_substitution"))
            if kind in ("subshell", "command_substitution"):
                self._cwd = cwd
            self._close(node, first, first_echo)

    def _close(self, node: Node, first: int, first_echo: int) -> None:
        """The pipelines and echoes from these indexes on are the node's."""
        kind = node.type
        if kind in _CONTROL:
            for pipeline in self.pipelines[first:]:
                pipeline[0].nested = True
        if kind in ("redirected_statement", "pipeline") and self._writes_file():
            body = node.children[0]
            # In `a && echo x > f` the grammar puts the redirect on the whole list.
            echoes = self._echoes[first_echo:]
            inside = body.children[-1] if body.type == "list" else node
            self.contents += [echo for echo in echoes if echo[0] >= inside.start_byte]

    def _writes_file(self) -> bool:
        last = self.pipelines[-1] if self.pipelines else []
        return any(simple.writes or simple.program == "tee" for simple in last)

    def _command(self, node: Node, captured: bool) -> None:
        piping, self._piping = self._piping, False
        words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        simple = Simple(_unwrapped([_word(word) for word in words]), self._cwd, captured=captured)
        self._note_later_lines(words)
        if piping and self.pipelines:
            self.pipelines[-1].append(simple)
        elif not self._inner_script(simple, words):
            self.pipelines.append([simple])
        self._note_effects(simple, words)
        self._visit_inside(node, captured)

    def _note_later_lines(self, words: list[Node]) -> None:
        """A word's lines after its first are the contents of a file, or a message."""
        for word in words:
            if (newline := (word.text or b"").find(b"\n")) >= 0:
                self.contents.append((word.start_byte + newline, word.end_byte - 1))

    def _note_effects(self, simple: Simple, words: list[Node]) -> None:
        if simple.program in ("echo", "printf") and len(words) > 1:
            self._echoes.append((words[1].start_byte, words[-1].end_byte))
        elif simple.program.startswith(_INTERPRETERS):
            writing = (word for word in words[1:] if _WRITES.search(word.text or b""))
            self.contents += [(word.start_byte, word.end_byte) for word in writing]
        elif simple.program in ("cd", "pushd") and len(simple.argv) > 1:
            self._cwd = simple.path(simple.argv[-1])

    def _visit_inside(self, node: Node, captured: bool) -> None:
        for child in node.children:
            if child.type.endswith("_redirect"):
                self.visit(child, captured)
            elif b"$(" in (child.text or b"") or child.type == "process_substitution":
                self._substitution(child)

    def _substitution(self, node: Node) -> None:
        """Its commands run first, so that a redirect or pipe still finds the outer one last."""
        inner = _Walk(self._cwd, self._depth)
        inner.visit(node, captured=True)
        self.pipelines[-1:-1] = inner.pipelines
        self.contents += inner.contents

    def _inner_script(self, simple: Simple, words: list[Node]) -> bool:
        argv = simple.argv
        runs_text = len(argv) > 2 and argv[1].startswith("-") and argv[1].endswith("c")
        if simple.program not in _SHELLS or not runs_text or self._depth >= _MAX_DEPTH:
            return False
        inner = parse(argv[2], self._cwd, self._depth + 1)
        self.pipelines += inner.pipelines
        self.understood &= inner.understood
        if inner.text != argv[2].strip():
            self.contents.append((words[len(words) - len(argv) + 2].start_byte, words[-1].end_byte))
        return True

    def _redirect(self, node: Node) -> None:
        targets = node.children_by_field_name("destination")
        if not self.pipelines or not targets:
            return
        simple = self.pipelines[-1][-1]
        operator = next(child.type for child in node.children if not child.is_named)
        descriptor = node.child_by_field_name("descriptor")
        simple.argv += map(_word, targets[1:])  # the grammar takes later arguments for targets
        if operator == "<":
            simple.stdin = simple.path(_word(targets[0]))
        elif operator in (">", ">>", ">|", "&>", "&>>"):
            if descriptor and descriptor.text != b"1":
                simple.hides_errors = True
            else:
                simple.writes.append(simple.path(_word(targets[0])))


def _word(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    if not re.search(r"[\"'\\]", text) or len(text) > 10_000:
        return text
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text


def _unwrapped(argv: list[str]) -> list[str]:
    start = 0
    while start < len(argv) - 1 and (name := os.path.basename(argv[start])) in _WRAPPERS:
        start += 1
        while start < len(argv) and (argv[start][:1] == "-" or _ASSIGNMENT.match(argv[start])):
            start += 2 if argv[start] in _WRAPPERS[name].split() else 1
        start += name == "timeout"
    return argv[start:]


def split_options(arguments: list[str], valued: str = "") -> tuple[dict[str, list[str]], list[str]]:
    """Options and operands. `valued` lists the options that take a value, as "-e -f --file"."""
    takes = valued.split()
    options: dict[str, list[str]] = {}
    operands: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            value = next(words, "") if name in takes and not equals else value
            options.setdefault(name, []).append(value)
        elif word.startswith("-") and word[1:].isdecimal():
            options.setdefault("-NUMBER", []).append(word[1:])
        elif word.startswith("-") and len(word) > 1:
            for index, letter in enumerate(word[1:], 2):
                has_value = f"-{letter}" in takes
                value = (word[index:] or next(words, "")) if has_value else ""
                options.setdefault(f"-{letter}", []).append(value)
                if has_value:
                    break
        else:
            operands.append(word)
    return options, operands

"""Reads the JavaScript in which Codex's model wraps its calls, and what that printed.

    const [a, b] = await Promise.all([
      tools.exec_command({cmd: "git status"}),      starts a command
      tools.write_stdin({session_id: 4711})]);      polls one that was still running
    text(a.output); text(JSON.stringify(b));        each `text` prints one piece

The model chooses what to print. Results are told apart if each call printed as many pieces, or
each printed its whole result as JSON.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lsp_recorder.model.base import Json, mapping

# One that is never closed runs to the end, or each quote in it would be tried as a start.
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`(?:[^`\\]|\\.)*`?)"""
# Other strings and comments are passed over: a patch can have any text.
_TOKEN = re.compile(
    rf'"?\b(?P<key>cmd|workdir|session_id)"? *[:=] *(?P<value>{_STRING}|\d+)'
    rf"|(?P<brace>[{{}}])|{_STRING}|//[^\n]*",
    re.S,
)
_TAKES_FROM_A_LIST = re.compile(r"exec_command\(\{ *cmd *[,}]")
_NAMES_RESULTS = re.compile(r"\[([\w, ]{1,200})\] *= *await Promise\.all")
_UNREAD = "$cmd"  # for a command that the script puts together
_ECHOED_STATUS = re.compile(r"(?i)(?:\A|\n)\W{0,5}exit(?:_code)? ?[:=] ?(\d{1,3})\W{0,5}\Z")
_MAX_LINES_ABOVE = 3
_RESULT_KEYS = {"output", "exit_code", "session_id"}


@dataclass
class Result:
    output: str = ""
    status: int | None = None
    running_as: str | None = None  # the id to poll it by


@dataclass
class Started:
    command: str
    folder: str | None = None


def calls_in(source: str) -> list[Started | int]:
    """In order, each command, or the id that is polled."""
    objects = _objects_in(source)
    shared = next((each["workdir"] for each in objects if each.keys() == {"workdir"}), None)
    calls: list[Started | int] = []
    for each in objects:
        if "cmd" in each:
            calls.append(Started(each["cmd"], each.get("workdir", shared)))
        elif each.get("session_id", "").isdecimal():
            calls.append(int(each["session_id"]))

    if _TAKES_FROM_A_LIST.search(source) and not any("cmd" in each for each in objects):
        listed = source.partition("[")[2].partition("];")[0]
        texts = map(_value_of, re.findall(_STRING, listed))
        calls += [Started(text, shared) for text in texts if " " in text]
    if not calls and "tools.exec_command(" in re.sub(_STRING, "", source):
        calls.append(Started(_UNREAD, shared))
    return calls


def _objects_in(source: str) -> list[dict[str, str]]:
    """What each pair of braces gives to the keys that we know. A variable counts as a key."""
    objects: list[dict[str, str]] = []
    opened: list[dict[str, str]] = [{}]
    for token in _TOKEN.finditer(source):
        if token["brace"] == "{":
            opened.append({})
        elif token["brace"] and len(opened) > 1:
            opened.pop()
        elif key := token["key"]:
            if key in opened[-1]:
                opened[-1] = {}
            if not opened[-1]:
                objects.append(opened[-1])
            opened[-1][key] = _value_of(token["value"])
    return objects


def _value_of(literal: str) -> str:
    if literal.isdecimal():
        return literal
    with suppress(ValueError):
        return str(json.loads(literal, strict=False))
    return re.sub(r"\\(['`])", r"\1", literal[1:-1])


def prints_in_order(source: str) -> bool:
    """Not as in `const [a, b] = await Promise.all([…]); text(b); text(a);`."""
    found = _NAMES_RESULTS.search(source)
    if found is None:
        return True
    names = re.findall(r"\w+", found[1])
    words = re.findall(r"(?<!\.)\b\w+", re.sub(_STRING, "", source).partition("text(")[2])
    printed = [word for word in dict.fromkeys(words) if word in names]
    return printed == [name for name in names if name in printed]


def results_in(pieces: list[str], count: int) -> list[Result] | None:
    """One for each of that many calls. None if they cannot be told apart."""
    whole = [fields for piece in pieces for fields in _json_in(piece) if "output" in fields]
    if count > 1 and len(whole) == count:
        return [_from_json(fields) for fields in whole]
    if count > 1 and (not pieces or len(pieces) % count):
        return None
    each = len(pieces) // count
    return [joined(pieces[n * each : (n + 1) * each]) for n in range(count)]


def joined(pieces: list[str]) -> Result:
    parts = [
        part
        for piece in pieces
        for part in list(map(_from_json, _json_in(piece))) or [_from_text(piece)]
    ]
    outputs = [part.output for part in parts if part.output]
    if len(outputs) > 1:
        outputs = [output.removesuffix("\n") + "\n" for output in outputs]

    statuses = (part.status for part in reversed(parts) if part.status is not None)
    ids = (part.running_as for part in parts if part.running_as)
    return Result("".join(outputs), next(statuses, None), next(ids, None))


def _json_in(piece: str) -> Iterator[Json]:
    """A tool's results, alone or in a list. A label or a warning may stand above them."""
    *above, last = piece.rstrip().split("\n", _MAX_LINES_ABOVE)
    with suppress(ValueError, RecursionError):
        value = json.loads(last) if len(above) < 2 or "truncated" in above[0] else None
        for fields in map(mapping, value if isinstance(value, list) else [value]):
            if fields.keys() & _RESULT_KEYS and isinstance(fields.get("output", ""), str):
                yield fields


def _from_json(fields: Json) -> Result:
    status = fields.get("exit_code", mapping(fields.get("metadata")).get("exit_code"))
    running_as = str(fields.get("session_id") or "") or None
    return Result(fields.get("output", ""), status if isinstance(status, int) else None, running_as)


def _from_text(piece: str) -> Result:
    echoed = _ECHOED_STATUS.search(piece[-40:])
    return Result(piece.removesuffix(echoed[0]), int(echoed[1])) if echoed else Result(piece)

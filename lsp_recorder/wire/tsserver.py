"""Reads the messages of native tsserver, which is not LSP, into the same ledger."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from lsp_recorder.model.base import Json
from lsp_recorder.wire.answers import MAX_SIGNATURE, Target
from lsp_recorder.wire.documents import path_of
from lsp_recorder.wire.ledger import MAX_MESSAGE, Complaint, Ledger, Question, Severity
from lsp_recorder.wire.positions import Position

_LOOKUPS = {
    "definition": "definition",
    "definitionAndBoundSpan": "definition",
    "typeDefinition": "typeDefinition",
    "implementation": "implementation",
    "references": "references",
    "quickinfo": "hover",
    "navtree": "documentSymbol",
    "navto": "symbol",
    "prepareCallHierarchy": "prepareCallHierarchy",
    "provideCallHierarchyIncomingCalls": "incomingCalls",
    "provideCallHierarchyOutgoingCalls": "outgoingCalls",
}
_DIAGNOSTICS = {
    **dict.fromkeys(("syntaxDiag", "syntacticDiagnosticsSync"), "syntax"),
    **dict.fromkeys(("semanticDiag", "semanticDiagnosticsSync"), "semantic"),
}
_SEVERITIES: dict[str, Severity] = {"error": "error", "warning": "warning", "suggestion": "hint"}


@dataclass
class Tsserver:
    ledger: Ledger
    cwd: str
    client_pid: int | None = None
    _pending: dict[int, Question | str] = field(default_factory=dict)
    _asked_of: dict[str, int] = field(default_factory=dict)  # it names no version, so we count
    _parts: dict[tuple[str, str], tuple[int | None, list[Complaint]]] = field(default_factory=dict)

    def from_client(self, message: Json) -> None:
        command, given = message["command"], message.get("arguments") or {}
        if command in _LOOKUPS:
            op = _LOOKUPS[command]
            uri = "" if op == "symbol" else self._uri(given["file"])
            position = _position(given) if "line" in given else None
            self._pending[message["seq"]] = self.ledger.ask(
                op, uri, position, given.get("searchValue")
            )
        elif command in _DIAGNOSTICS or command == "geterr":
            for file in given.get("files") or [given["file"]]:
                uri = self._uri(file["file"] if isinstance(file, dict) else file)
                if version := self.ledger.documents.current(path_of(uri, self.ledger.disk)):
                    self._asked_of[uri] = version.number or 0
            if command != "geterr":
                self._pending[message["seq"]] = self._uri(given["file"])
        elif command == "open":
            self._open(given)
        elif command == "change":
            end = (given["endLine"] - 1, given["endOffset"] - 1)
            self._change(given["file"], [((_position(given), end), given.get("insertString", ""))])
        elif command == "close":
            self.ledger.close(self._uri(given["file"]))
        elif command == "updateOpen":
            self._update(given)

    def from_server(self, message: Json) -> None:
        body, name = message.get("body"), message.get("event") or message.get("command")
        asked = self._pending.pop(message.get("request_seq", -1), None)
        if isinstance(asked, Question):
            self._answer(asked, message)
        elif name in _DIAGNOSTICS and body is not None:
            uri, items = (asked, body) if asked else (self._uri(body["file"]), body["diagnostics"])
            self._judge(uri, _DIAGNOSTICS[name], items)

    def end(self) -> None:
        for question in (each for each in self._pending.values() if isinstance(each, Question)):
            self.ledger.finish(question, "unanswered")
        self._pending.clear()

    def _open(self, given: Json) -> None:
        uri, content = self._uri(given["file"]), given.get("fileContent")
        if content is None:
            file = self.ledger.disk.read(path_of(uri, self.ledger.disk))
            if file is None or file.changed > self.ledger.now:
                return  # it read a text that is gone; positions in it will say so
            content = file.content.decode("utf-8-sig", "replace")
        self.ledger.open(uri, content, self.ledger.count)

    def _change(self, file: str, edits: list[tuple[Any, str]]) -> None:
        self.ledger.change(self._uri(file), edits, self.ledger.count)

    def _update(self, given: Json) -> None:
        for opened in given.get("openFiles") or ():
            self._open(opened)
        for changed in given.get("changedFiles") or ():
            # All of them refer to the text before the first, so they are applied from the end.
            edits = [
                ((_position(c["start"]), _position(c["end"])), c["newText"])
                for c in changed["textChanges"]
            ]
            self._change(changed["fileName"], edits[::-1])
        for file in given.get("closedFiles") or ():
            self.ledger.close(self._uri(file))

    def _answer(self, question: Question, message: Json) -> None:
        body = message.get("body")
        if not message["success"] and message.get("message") != "No content available.":
            question.step.error = str(message.get("message")).partition("\n")[0][:MAX_MESSAGE]
            self.ledger.finish(question, "error")
            return
        if question.step.op == "hover" and body:
            question.step.signature, body = (
                " ".join(body["displayString"].split())[:MAX_SIGNATURE],
                None,
            )
        top = body.get("childItems", []) if question.step.op == "documentSymbol" and body else body
        self.ledger.answer(question, list(self._targets(top, question.uri)))

    def _targets(self, body: Any, asked_in: str) -> Iterator[Target]:
        if isinstance(body, list):
            for entry in body:
                yield from self._targets(entry, asked_in)
        elif not body:
            return
        elif "refs" in body or "definitions" in body:
            yield from self._targets(body.get("refs") or body.get("definitions"), asked_in)
        elif "spans" in body:
            yield Target(
                asked_in,
                _position((body.get("nameSpan") or body["spans"][0])["start"]),
                body["text"],
            )
            yield from self._targets(body.get("childItems"), asked_in)
        elif "fromSpans" in body:
            [other] = self._targets(body.get("from") or body["to"], asked_in)
            incoming = other.related = "from" in body
            uri = other.uri if incoming else asked_in
            yield from (
                Target(uri, _position(s["start"]), other.name, not incoming)
                for s in body["fromSpans"]
            )
            yield other
        else:
            start = body.get("selectionSpan", body)["start"]
            name = body.get("name")
            yield Target(self._uri(body["file"]), _position(start), name and os.path.basename(name))

    def _judge(self, uri: str, kind: str, items: list[Json]) -> None:
        """Syntax alone is no verdict: its empty list would read as every type error fixed."""
        version = self._asked_of.get(uri)
        self._parts[uri, kind] = version, [complaint_of(item) for item in items]
        parts = {
            k: part[1]
            for k in ("syntax", "semantic")
            if (part := self._parts.get((uri, k))) and part[0] == version
        }
        if "semantic" in parts:
            self.ledger.judge(
                uri, [complaint for found in parts.values() for complaint in found], version
            )

    def _uri(self, file: str) -> str:
        return "file://" + quote(os.path.join(self.cwd, file), errors="surrogateescape")


def _position(place: Json) -> Position:
    return max(place["line"] - 1, 0), max(place["offset"] - 1, 0)


def complaint_of(item: Json) -> Complaint:
    position = _position(item.get("startLocation") or item["start"])
    severity = _SEVERITIES.get(item["category"], "information")
    return Complaint(position, severity, item.get("text") or item["message"], str(item["code"]))

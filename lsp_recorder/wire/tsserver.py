"""Reads the messages of native tsserver, which is not LSP, into the same ledger."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from lsp_recorder.model.base import Json
from lsp_recorder.wire import tsserver_messages as messages
from lsp_recorder.wire.answers import MAX_SIGNATURE, Target
from lsp_recorder.wire.documents import path_of
from lsp_recorder.wire.ledger import MAX_MESSAGE, Complaint, Ledger, Question, Severity
from lsp_recorder.wire.malformed import MalformedError, checked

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
        request = checked(messages.Request, message)
        command, given = request.command, request.arguments or {}
        if command in _LOOKUPS:
            self._pending[request.seq] = self._ask(_LOOKUPS[command], given)
        elif command in _DIAGNOSTICS:
            self._pending[request.seq] = self._note_version(checked(messages.File, given).file)
        elif command == "geterr":
            for file in checked(messages.Files, given).files:
                self._note_version(file if isinstance(file, str) else file.file)
        else:
            self._sync(command, given)

    def from_server(self, message: Json) -> None:
        reply = checked(messages.Reply, message)
        asked = None if reply.request_seq is None else self._pending.pop(reply.request_seq, None)
        kind = _DIAGNOSTICS.get(reply.event or reply.command or "")
        if isinstance(asked, Question):
            self._answer(asked, reply)
        elif kind and reply.body is not None:
            body = {"diagnostics": reply.body} if asked else reply.body
            problems = checked(messages.Problems, body)
            self._judge(asked or self._uri(problems.file), kind, problems.diagnostics)

    def end(self) -> None:
        for asked in self._pending.values():
            if isinstance(asked, Question):
                self.ledger.finish(asked, "unanswered")
        self._pending.clear()

    def _ask(self, op: str, given: Any) -> Question:
        if op == "symbol":
            return self.ledger.ask(op, "", None, checked(messages.Search, given).search_value)
        uri = self._uri(checked(messages.File, given).file)
        position = checked(messages.Place, given).position if "line" in given else None
        return self.ledger.ask(op, uri, position, None)

    def _note_version(self, file: str) -> str:
        """The diagnostics that come next are for the text as it is now. Gives the file's URI."""
        uri = self._uri(file)
        if version := self.ledger.documents.current(path_of(uri, self.ledger.disk)):
            self._asked_of[uri] = version.number or 0
        return uri

    def _sync(self, command: str, given: Any) -> None:
        if command == "open":
            self._open(checked(messages.File, given))
        elif command == "change":
            change = checked(messages.Change, given)
            self._change(change.file, [((change.position, change.end), change.insert_string)])
        elif command == "close":
            self.ledger.close(self._uri(checked(messages.File, given).file))
        elif command == "updateOpen":
            self._update(checked(messages.Update, given))

    def _open(self, given: messages.File) -> None:
        uri, content = self._uri(given.file), given.file_content
        if content is None:
            file = self.ledger.disk.read(path_of(uri, self.ledger.disk))
            if file is None or file.changed > self.ledger.now:
                return  # it read a text that is gone; positions in it will say so
            content = file.content.decode("utf-8-sig", "replace")
        self.ledger.open(uri, content, self.ledger.count)

    def _change(self, file: str, edits: list[tuple[Any, str]]) -> None:
        self.ledger.change(self._uri(file), edits, self.ledger.count)

    def _update(self, given: messages.Update) -> None:
        for opened in given.open_files or ():
            self._open(opened)
        for changed in given.changed_files or ():
            # All of them refer to the text before the first, so they are applied from the end.
            edits = [((c.start.position, c.end.position), c.new_text) for c in changed.text_changes]
            self._change(changed.file_name, edits[::-1])
        for file in given.closed_files or ():
            self.ledger.close(self._uri(file))

    def _answer(self, question: Question, reply: messages.Reply) -> None:
        if not reply.success and reply.message != "No content available.":
            question.step.error = str(reply.message).partition("\n")[0][:MAX_MESSAGE]
            self.ledger.finish(question, "error")
            return

        body = reply.body
        if body and question.step.op == "hover":
            signature = checked(messages.QuickInfo, body).display_string
            question.step.signature = " ".join(signature.split())[:MAX_SIGNATURE]
            body = None
        elif isinstance(body, dict) and question.step.op == "documentSymbol":
            body = body.get("childItems")  # the top stands for the file
        self.ledger.answer(question, list(self._targets(body, question.uri)))

    def _targets(self, body: Any, asked_in: str) -> Iterator[Target]:
        match body:
            case list():
                for entry in body:
                    yield from self._targets(entry, asked_in)
            case {"refs": found} | {"definitions": found}:
                yield from self._targets(found, asked_in)
            case {"spans": _}:
                item = checked(messages.OutlineItem, body)
                yield Target(asked_in, (item.name_span or item.spans[0]).start.position, item.text)
                yield from self._targets(item.child_items, asked_in)
            case {"fromSpans": _}:
                yield from self._calls(checked(messages.HierarchyCall, body), asked_in)
            case _ if body:
                yield self._target(checked(messages.Item, body))

    def _calls(self, call: messages.HierarchyCall, asked_in: str) -> Iterator[Target]:
        item = call.caller or call.to
        if item is None:
            raise MalformedError
        other = self._target(item)
        is_incoming = other.related = call.caller is not None

        uri = other.uri if is_incoming else asked_in
        for span in call.from_spans:
            yield Target(uri, span.start.position, other.name, related=not is_incoming)
        yield other

    def _target(self, item: messages.Item) -> Target:
        start = item.selection_span.start if item.selection_span else item.start
        if start is None:
            raise MalformedError
        name = item.name and os.path.basename(item.name)  # a module's name is its path
        return Target(self._uri(item.file), start.position, name)

    def _judge(self, uri: str, kind: str, problems: list[messages.Problem]) -> None:
        """Syntax alone is no verdict: its empty list would read as every type error fixed."""
        version = self._asked_of.get(uri)
        self._parts[uri, kind] = version, [_complaint(problem) for problem in problems]

        current = {}
        for each in ("syntax", "semantic"):
            part = self._parts.get((uri, each))
            if part and part[0] == version:
                current[each] = part[1]
        if "semantic" in current:
            self.ledger.judge(uri, current.get("syntax", []) + current["semantic"], version)

    def _uri(self, file: str) -> str:
        try:
            return "file://" + quote(os.path.join(self.cwd, file), errors="surrogateescape")
        except UnicodeEncodeError as error:
            raise MalformedError from error


def complaint_of(item: Json) -> Complaint:
    return _complaint(checked(messages.Problem, item))


def _complaint(problem: messages.Problem) -> Complaint:
    start = problem.start_location or problem.start
    if isinstance(start, int):
        raise MalformedError
    severity = _SEVERITIES.get(problem.category, "information")
    text = problem.text or problem.message or ""
    return Complaint(start.position, severity, text, str(problem.code))

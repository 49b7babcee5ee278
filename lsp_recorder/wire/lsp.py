"""Reads Language Server Protocol messages into the ledger."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lsprotocol import converters, types

from lsp_recorder.model.base import Json, parse_line
from lsp_recorder.wire import answers
from lsp_recorder.wire.documents import path_of
from lsp_recorder.wire.ledger import MAX_MESSAGE, Complaint, Ledger, Question, Severity
from lsp_recorder.wire.malformed import MalformedError, Shape, checked

_CANCELLED = (types.LSPErrorCodes.RequestCancelled, types.LSPErrorCodes.ServerCancelled)
_SEVERITIES: dict[int, Severity] = {1: "error", 2: "warning", 3: "information", 4: "hint"}
_SYNC = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
)
_converter = cache(converters.get_converter)


# These are read by shapes of our own: lsprotocol rejects the valid capabilities of some servers.
class _Envelope(Shape):
    method: str | None = None


class _Hello(Shape):
    process_id: int | None = None


class _Cancellation(Shape):
    id: int | str


class _Capabilities(Shape):
    position_encoding: str | None = None


class _ServerInfo(Shape):
    version: str | None = None


class _Welcome(Shape):
    capabilities: _Capabilities | None = None
    server_info: _ServerInfo | None = None


class _Published(Shape):
    uri: str
    version: int | None = None
    diagnostics: list[Json]


class _Report(Shape):
    uri: str = ""
    version: int | None = None
    kind: str | None = None
    items: list[Json] | None = None
    related_documents: dict[str, Json] | None = None


@dataclass
class Pending:
    method: str
    question: Question | None = None
    uri: str = ""
    version: int | None = None
    streamed: list[Any] = field(default_factory=list)
    token: object = None


@dataclass
class Lsp:
    ledger: Ledger
    client_pid: int | None = None
    said_goodbye: bool = False
    # Only the client's requests: a server may use the same id for one of its own at the same time.
    _pending: dict[str, Pending] = field(default_factory=dict)

    def from_client(self, message: Json) -> None:
        method = checked(_Envelope, message).method
        key, params = repr(message.get("id")), message.get("params")
        if method in answers.LOOKUPS and "id" in message:
            self._pending[key] = self._lookup(method, _params(method, params))
        elif method in _SYNC:
            self._sync(_params(method, params))
        elif method == types.TEXT_DOCUMENT_DIAGNOSTIC:
            self._pending[key] = self._pull(_params(method, params).text_document.uri)
        elif method == types.WORKSPACE_DIAGNOSTIC:
            self._pending[key] = Pending(method)
        elif method == types.INITIALIZE:
            self._pending[key] = Pending(method)
            self.client_pid = checked(_Hello, params).process_id
        elif method == types.CANCEL_REQUEST:
            self._cancel(checked(_Cancellation, params).id)
        elif method in (types.SHUTDOWN, types.EXIT):
            self.said_goodbye = True

    def from_server(self, message: Json) -> None:
        method = checked(_Envelope, message).method
        if method is None:
            if pending := self._pending.pop(repr(message.get("id")), None):
                self._response(pending, message)
        elif "id" not in message and isinstance(params := message.get("params"), dict):
            self.ledger.readiness.hear(method, params)
            self._notification(method, params)

    def end(self) -> None:
        questions = [pending.question for pending in self._pending.values() if pending.question]
        for question in questions:
            self.ledger.finish(question, "cancelled" if question.cancelled else "unanswered")
        if not self.said_goodbye and any(not question.cancelled for question in questions):
            self.ledger.gap("it stopped before it had answered")
        self._pending.clear()

    def _lookup(self, method: str, params: Any) -> Pending:
        question = self._ask(method, params)
        if context := getattr(params, "context", None):
            question.step.with_declaration = context.include_declaration
        return Pending(method, question, token=getattr(params, "partial_result_token", None))

    def _pull(self, uri: str) -> Pending:
        version = self.ledger.documents.current(path_of(uri, self.ledger.disk))
        number = version.number if version else None
        return Pending(types.TEXT_DOCUMENT_DIAGNOSTIC, uri=uri, version=number)

    def _cancel(self, request: int | str) -> None:
        pending = self._pending.get(repr(request))
        if pending and pending.question:
            pending.question.cancelled = True

    def _ask(self, method: str, params: Any) -> Question:
        op = answers.LOOKUPS[method]
        if item := getattr(params, "item", None):
            return self.ledger.ask(op, item.uri, answers.start_of(item.selection_range), item.name)
        if method == types.WORKSPACE_SYMBOL:
            return self.ledger.ask(op, "", None, params.query[:MAX_MESSAGE])
        at = getattr(params, "position", None)
        return self.ledger.ask(op, params.text_document.uri, at and (at.line, at.character), None)

    def _sync(self, params: Any) -> None:
        match params:
            case types.DidOpenTextDocumentParams(text_document=opened):
                self.ledger.open(opened.uri, opened.text, opened.version)
            case types.DidChangeTextDocumentParams(text_document=changed):
                edits = [(_span(change), change.text) for change in params.content_changes]
                self.ledger.change(changed.uri, edits, changed.version)
            case types.DidCloseTextDocumentParams():
                self.ledger.close(params.text_document.uri)
            case types.DidChangeWatchedFilesParams():
                for event in params.changes:
                    path = path_of(event.uri, self.ledger.disk)
                    self.ledger.documents.told[path] = self.ledger.now

    def _notification(self, method: str, params: Json) -> None:
        if method == types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS:
            published = checked(_Published, params)
            self.ledger.judge(
                published.uri, complaints_of(published.diagnostics), published.version
            )
        elif method == types.PROGRESS and isinstance(params.get("value"), list):
            self._partial_result(params.get("token"), params["value"])
        elif method == types.WINDOW_LOG_MESSAGE and not self.ledger.version:
            pattern = self.ledger.documents.dialect.version_log
            if pattern and (found := re.search(pattern, str(params.get("message")))):
                self.ledger.version = found[1]

    def _partial_result(self, token: object, part: list[Any]) -> None:
        for pending in self._pending.values():
            if pending.token is not None and pending.token == token:
                pending.streamed += part

    def _response(self, pending: Pending, message: Json) -> None:
        result = message.get("result")
        if pending.question:
            self._answer(pending, pending.question, message)
        elif not isinstance(result, dict):
            return
        elif pending.method == types.INITIALIZE:
            self._welcome(checked(_Welcome, result))
        elif pending.method == types.WORKSPACE_DIAGNOSTIC:
            for item in checked(_Report, result).items or ():
                report = checked(_Report, item)
                self._report(report.uri, report, report.version)
        else:
            report = checked(_Report, result)
            self._report(pending.uri, report, pending.version)
            for uri, related in (report.related_documents or {}).items():
                self._report(uri, checked(_Report, related), None)

    def _welcome(self, welcome: _Welcome) -> None:
        if welcome.capabilities and welcome.capabilities.position_encoding:
            self.ledger.documents.encoding = welcome.capabilities.position_encoding
        if welcome.server_info and welcome.server_info.version:
            self.ledger.version = version_in(welcome.server_info.version)

    def _report(self, uri: str, report: _Report, version: int | None) -> None:
        found = None if report.kind == "unchanged" else complaints_of(report.items or [])
        self.ledger.judge(uri, found, version)

    def _answer(self, pending: Pending, question: Question, message: Json) -> None:
        if isinstance(error := message.get("error"), dict):
            code = error.get("code")
            question.step.error = str(error.get("message"))[:MAX_MESSAGE]
            question.step.error_code = code if isinstance(code, int) else None
            self.ledger.finish(question, "cancelled" if code in _CANCELLED else "error")
            return

        rest = message.get("result") or []
        if pending.streamed and isinstance(rest, list):
            message = {**message, "result": pending.streamed + rest}
        try:
            result = _structured(message, types.METHOD_TO_TYPES[pending.method][1]).result
        except MalformedError:
            self.ledger.finish(question, "unreadable")
            return
        if isinstance(result, types.Hover):
            question.step.signature = answers.signature(result)
        self.ledger.answer(question, answers.targets(result, question.uri))


def _params(method: str, params: Any) -> Any:
    return _structured(params, types.METHOD_TO_TYPES[method][2])


def _structured(value: Any, shape: Any) -> Any:
    try:
        return _converter().structure(value, shape)
    except Exception as error:  # cattrs and the validators raise many kinds
        raise MalformedError from error


def _span(change: Any) -> Any:
    span = getattr(change, "range", None)
    return span and (answers.start_of(span), (span.end.line, span.end.character))


def version_in(text: str) -> str:
    """gopls sends all its build information, with the versions of Go and of each dependency."""
    if build := parse_line(text.encode(errors="replace")):
        text = str(build.get("Version"))
    found = re.search(r"\d{1,9}(?:\.\d{1,9}){1,3}", text)
    return found[0] if found else text[:40]


def complaints_of(items: list[Json]) -> list[Complaint]:
    return [
        Complaint(
            answers.start_of(item.range),
            _SEVERITIES.get(item.severity or 1, "error"),
            item.message,
            None if item.code is None else str(item.code),
        )
        for item in _structured(items, list[types.Diagnostic])
    ]

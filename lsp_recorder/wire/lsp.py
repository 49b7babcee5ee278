"""Reads Language Server Protocol messages into the ledger."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from lsprotocol import converters, types

from lsp_recorder.model.base import Json
from lsp_recorder.wire import answers
from lsp_recorder.wire.documents import path_of
from lsp_recorder.wire.ledger import MAX_MESSAGE, Complaint, Ledger, Question, Severity

_CANCELLED = (types.LSPErrorCodes.RequestCancelled, types.LSPErrorCodes.ServerCancelled)
_SEVERITIES: dict[int, Severity] = {1: "error", 2: "warning", 3: "information", 4: "hint"}
_SYNC = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
)
_converter = cache(converters.get_converter)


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
        method = message.get("method")
        key = repr(message.get("id"))
        if method in answers.LOOKUPS and "id" in message:
            params = _params(method, message)
            token = getattr(params, "partial_result_token", None)
            question = self._ask(method, params)
            if context := getattr(params, "context", None):
                question.step.with_declaration = context.include_declaration
            self._pending[key] = Pending(method, question, token=token)
        elif method in _SYNC:
            self._sync(_params(method, message))
        elif method == types.TEXT_DOCUMENT_DIAGNOSTIC:
            uri = _params(method, message).text_document.uri
            version = self.ledger.documents.current(path_of(uri, self.ledger.disk))
            self._pending[key] = Pending(
                method, uri=uri, version=version.number if version else None
            )
        elif method in (types.INITIALIZE, types.WORKSPACE_DIAGNOSTIC):
            self._pending[key] = Pending(method)
            if method == types.INITIALIZE:
                self.client_pid = message["params"].get("processId")
        elif method == types.CANCEL_REQUEST:
            pending = self._pending.get(repr(message["params"]["id"]))
            if pending and pending.question:
                pending.question.cancelled = True
        elif method in (types.SHUTDOWN, types.EXIT):
            self.said_goodbye = True

    def from_server(self, message: Json) -> None:
        method = message.get("method")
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
            self.ledger.judge(
                params["uri"], complaints_of(params["diagnostics"]), params.get("version")
            )
        elif method == types.PROGRESS and isinstance(params.get("value"), list):
            for pending in self._pending.values():
                if pending.token is not None and pending.token == params.get("token"):
                    pending.streamed += params["value"]
        elif method == types.WINDOW_LOG_MESSAGE and not self.ledger.version:
            pattern = self.ledger.documents.dialect.version_log
            if pattern and (found := re.search(pattern, str(params.get("message")))):
                self.ledger.version = found[1]

    def _response(self, pending: Pending, message: Json) -> None:
        result = message.get("result")
        if pending.question:
            self._answer(pending, pending.question, message)
        elif not isinstance(result, dict):
            return
        elif pending.method == types.INITIALIZE:
            # Read by hand: lsprotocol rejects the valid capabilities of some servers.
            encoding = (result.get("capabilities") or {}).get("positionEncoding")
            self.ledger.documents.encoding = str(encoding or "utf-16")
            if version := (result.get("serverInfo") or {}).get("version"):
                self.ledger.version = version_in(str(version))
        elif pending.method == types.WORKSPACE_DIAGNOSTIC:
            for report in result["items"]:
                self._report(report["uri"], report, report.get("version"))
        else:
            self._report(pending.uri, result, pending.version)
            for uri, report in (result.get("relatedDocuments") or {}).items():
                self._report(uri, report, None)

    def _report(self, uri: str, report: Json, version: int | None) -> None:
        unchanged = report.get("kind") == "unchanged"
        found = None if unchanged else complaints_of(report.get("items") or [])
        self.ledger.judge(uri, found, version)

    def _answer(self, pending: Pending, question: Question, message: Json) -> None:
        if isinstance(error := message.get("error"), dict):
            code = error.get("code")
            question.step.error = str(error.get("message"))[:MAX_MESSAGE]
            question.step.error_code = code if isinstance(code, int) else None
            self.ledger.finish(question, "cancelled" if code in _CANCELLED else "error")
            return
        if pending.streamed:
            message = {**message, "result": pending.streamed + (message.get("result") or [])}
        try:
            response: Any = types.METHOD_TO_TYPES[pending.method][1]
            result = _converter().structure(message, response).result
        except Exception:  # cattrs and the validators raise many kinds
            self.ledger.finish(question, "unreadable")
            return
        if isinstance(result, types.Hover):
            question.step.signature = answers.signature(result)
        self.ledger.answer(question, answers.targets(result, question.uri))


def _params(method: str, message: Json) -> Any:
    shape: Any = types.METHOD_TO_TYPES[method][2]
    return _converter().structure(message["params"], shape)


def _span(change: Any) -> Any:
    span = getattr(change, "range", None)
    return span and (answers.start_of(span), (span.end.line, span.end.character))


def version_in(text: str) -> str:
    found = re.search(r"\d{1,9}(\.\d{1,9}){1,3}", text)
    return found[0] if found else text[:40]


def complaints_of(items: list[Json]) -> list[Complaint]:
    return [
        Complaint(
            answers.start_of(item.range),
            _SEVERITIES[item.severity or 1],
            item.message,
            None if item.code is None else str(item.code),
        )
        for item in _converter().structure(items, list[types.Diagnostic])
    ]

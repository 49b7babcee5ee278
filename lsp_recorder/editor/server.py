"""The language server. Its handlers only wait: git and reviews run elsewhere."""

import asyncio
import gc
import logging
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from lsp_recorder.capture import layout
from lsp_recorder.capture.spelling import real_path
from lsp_recorder.editor import actions
from lsp_recorder.editor.checkout import Checkout
from lsp_recorder.editor.warm_up import warm_up
from lsp_recorder.git.history import own_range
from lsp_recorder.model.base import RecorderError, stable_id
from lsp_recorder.model.phrases import counted
from lsp_recorder.review.last_review import last_findings
from lsp_recorder.servers.client import lenient_converter
from lsp_recorder.store.error_log import log_failure
from lsp_recorder.store.user_cache import user_cache

_LOOK_SECONDS = 1  # between looks at whether a checkout has changed
_READ_AHEAD_SECONDS = 0.3  # after a file is opened. A hover that comes at once goes first.


class EditorServer:
    def __init__(self) -> None:
        self._lsp = LanguageServer(
            "lsp-recorder",
            version("lsp-recorder"),
            types.TextDocumentSyncKind.Full,
            converter_factory=lenient_converter,
        )
        self._checkouts: dict[str, Checkout] = {}
        self._open: dict[tuple[Checkout, str], str] = {}  # the URI of each open file
        self._tasks: set[asyncio.Task[None]] = set()
        self._place_of = cache(self._find_place)

        self._on(types.INITIALIZED, self._initialized)
        self._on(types.TEXT_DOCUMENT_DID_OPEN, self._opened)
        self._on(types.TEXT_DOCUMENT_DID_CHANGE, self._changed)
        self._on(types.TEXT_DOCUMENT_DID_CLOSE, self._closed)
        self._on(types.TEXT_DOCUMENT_HOVER, self._hover)
        self._on(types.TEXT_DOCUMENT_CODE_LENS, self._lenses)
        self._on(types.TEXT_DOCUMENT_CODE_ACTION, self._actions)
        self._command(actions.REVIEW, self._review)
        self._command(actions.OPEN_PAGE, self._open_page)
        self._command(actions.DISMISS, self._dismiss, words=1)

    def serve(self) -> None:
        logging.getLogger("pygls").setLevel(logging.CRITICAL)
        warm_up()
        gc.freeze()
        with suppress(BrokenPipeError, KeyboardInterrupt, SystemExit):  # `exit` raises the last
            asyncio.run(self._listen())
        os._exit(0)  # a worker may still be waiting for git

    async def _listen(self) -> None:
        """pygls's own loop reads each line in a thread, which takes longer than a hover."""
        reader = asyncio.StreamReader()
        loop = asyncio.get_running_loop()
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        self._lsp.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
        await run_async(threading.Event(), reader, self._lsp.protocol)

    def _on(self, method: str, handler: Callable[[Any], Awaitable[Any]]) -> None:
        async def answer(params: Any) -> Any:
            return await self._quietly(handler(params))

        self._lsp.feature(method)(answer)

    def _command(
        self, name: str, handler: Callable[..., Awaitable[object]], words: int = 0
    ) -> None:
        """Its arguments are a file's URI, and as many more words."""

        async def run(*arguments: Any) -> None:
            uri, *rest = arguments
            if place := self._place_of(uri):
                await self._quietly(handler(place[0], *rest[:words]))

        self._lsp.command(name)(run)

    async def _quietly(self, work: Awaitable[Any]) -> Any:
        """The editor would show an error at each hover. `status` tells of a bug of ours."""
        try:
            return await work
        except (RecorderError, OSError):
            return None
        except Exception:
            stores = (Path(each.worktree.store) for each in self._checkouts.values())
            log_failure(next(filter(Path.is_dir, stores), user_cache()), "lsp")
            return None

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(self._quietly(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _find_place(self, uri: str) -> tuple[Checkout, str] | None:
        path = to_fs_path(uri) if uri.startswith("file:") else None
        worktree = layout.find_worktree(path) if path else None
        if path is None or worktree is None:
            return None
        if worktree.root not in self._checkouts:
            self._checkouts[worktree.root] = Checkout(worktree)
        return self._checkouts[worktree.root], worktree.relative(real_path(path))

    def _buffer(self, checkout: Checkout, path: str) -> tuple[str, str]:
        """A file that is not open counts as it is on disk."""
        if uri := self._open.get((checkout, path)):
            return uri, self._lsp.workspace.get_text_document(uri).source
        file = Path(checkout.worktree.root, path)
        return file.as_uri(), (layout.read_bytes(str(file)) or b"").decode(errors="replace")

    async def _initialized(self, _: types.InitializedParams) -> None:
        workspace = self._lsp.workspace
        for uri in filter(None, [workspace.root_uri, *workspace.folders]):
            self._place_of(uri)
        self._start(self._keep_up())

    async def _keep_up(self) -> None:
        while True:
            for checkout in list(self._checkouts.values()):
                if checkout.told is not (moment := checkout.now()):
                    is_news, checkout.told = checkout.told is not None, moment
                    self._start(self._tell_of(checkout, is_news))
            await asyncio.sleep(_LOOK_SECONDS)

    async def _tell_of(self, checkout: Checkout, is_news: bool) -> None:
        findings = await asyncio.shield(checkout.now().findings)
        await self._publish(checkout, checkout.shown.keys() | findings.by_file.keys())
        wishes = self._lsp.client_capabilities.workspace
        if is_news and wishes and wishes.code_lens and wishes.code_lens.refresh_support:
            self._lsp.workspace_code_lens_refresh(None)
        for own, path in list(self._open):
            if own is checkout:
                self._start(self._read_ahead(checkout, path))

    async def _publish(self, checkout: Checkout, paths: set[str]) -> None:
        findings = await asyncio.shield(checkout.now().findings)
        buffer = partial(self._buffer, checkout)
        for path in paths:
            diagnostics = [diagnostic for _, diagnostic in findings.placed(path, buffer)]
            uri = buffer(path)[0]
            # Through a link, an open file has another URI than a closed one.
            if (before := checkout.shown.pop(path, uri)) != uri:
                self._send_diagnostics(before, [])
            self._send_diagnostics(uri, diagnostics)
            if diagnostics:
                checkout.shown[path] = uri

    def _send_diagnostics(self, uri: str, found: list[types.Diagnostic]) -> None:
        self._lsp.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found))

    async def _read_ahead(self, checkout: Checkout, path: str) -> None:
        await asyncio.sleep(_READ_AHEAD_SECONDS)
        moment = checkout.now()
        if (checkout, path) in self._open and await moment.committed(path):
            await moment.reasons(path)

    async def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        if place := self._place_of(params.text_document.uri):
            self._open[place] = params.text_document.uri
            self._start(self._read_ahead(*place))
            await self._changed(params)

    async def _changed(self, params: Any) -> None:
        if place := self._place_of(params.text_document.uri):
            findings = await asyncio.shield(place[0].now().findings)
            await self._publish(place[0], findings.concerned_by(place[1]))

    async def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if place := self._place_of(params.text_document.uri):
            self._open.pop(place, None)
            place[0].now().forget(place[1])
            await self._changed(params)

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        place = self._place_of(params.text_document.uri)
        if place is None:
            return None
        moment, buffer = place[0].now(), self._buffer(*place)[1]
        committed = await moment.committed(place[1])
        line = committed and committed.line_then(buffer, params.position.line + 1)
        words = await moment.hover(place[1], line) if isinstance(line, int) else None
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, words)) if words else None

    async def _lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        place = self._place_of(params.text_document.uri)
        if place is None:
            return []
        moment = place[0].now()
        if (committed := await moment.committed(place[1])) is None:
            return []
        reasons = await moment.reasons(place[1])
        return list(reasons.lenses(committed, self._buffer(*place)[1]))

    async def _actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri = params.text_document.uri
        place = self._place_of(uri)
        if place is None:
            return []
        findings = await asyncio.shield(place[0].now().findings)

        offered = []
        for finding, diagnostic in findings.placed(place[1], partial(self._buffer, place[0])):
            if params.range.start.line <= diagnostic.range.start.line <= params.range.end.line:
                title = f"Dismiss this {finding.kind.name} finding"
                offered.append(_action(title, "quickfix", actions.DISMISS, uri, finding.id))
        # As source actions, they light no bulb on every line.
        offered.append(
            _action("Review the agent's work on this branch", "source", actions.REVIEW, uri)
        )
        offered.append(
            _action("Open the page of this branch's review", "source", actions.OPEN_PAGE, uri)
        )
        return offered

    async def _review(self, checkout: Checkout, *options: str) -> bool:
        name = await checkout.now().background.run(lambda each: own_range(each.repo, "HEAD"))
        self._say(f"Reviewing {name} …")
        if not await actions.run_review(checkout.worktree.root, name, *options):
            self._say(f"The review failed. Run `lsp-recorder review {name}` to see why.")
            return False

        findings = await checkout.now().background.run(last_findings)
        problems = counted(sum(each.level == "problem" for each in findings), "problem")
        spots = counted(sum(each.level == "blind-spot" for each in findings), "blind spot")
        what = "the last commit" if name == "HEAD" else name
        self._say(f"The review of {what} is done: {problems} and {spots} in files.")
        await self._tell_of(checkout, is_news=False)
        return True

    async def _open_page(self, checkout: Checkout) -> None:
        page = user_cache() / "pages" / f"{stable_id(checkout.worktree.root)}.html"
        layout.make_folder(str(page.parent))
        if not await self._review(checkout, "--format", "html", "--output", str(page)):
            return
        window = self._lsp.client_capabilities.window
        if window and window.show_document and window.show_document.support:
            self._lsp.window_show_document(types.ShowDocumentParams(page.as_uri(), external=True))
        else:
            self._say(f"The page is {page}")

    async def _dismiss(self, checkout: Checkout, name: str) -> None:
        await checkout.now().background.run(partial(actions.dismiss_finding, name))
        await self._tell_of(checkout, is_news=False)

    def _say(self, words: str) -> None:
        params = types.ShowMessageParams(types.MessageType.Info, f"lsp-recorder: {words}")
        self._lsp.window_show_message(params)


def _action(title: str, kind: str, command: str, *arguments: str) -> types.CodeAction:
    return types.CodeAction(title, kind, command=types.Command(title, command, arguments=arguments))

"""pygls's client as an editor, talking to the real `lsp-recorder lsp`."""

import asyncio
import time
from collections import defaultdict

from lsprotocol import converters, types
from pygls.lsp.client import LanguageClient

from tests.support.world import RECORDER

_CAPABILITIES = {
    "workspace": {"codeLens": {"refreshSupport": True}},
    "window": {"showDocument": {"support": True}},
}


def _converter():
    """lsprotocol takes any code action that has a command for a bare command."""
    converter = converters.get_converter()
    converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda each, _: converter.structure(each, types.CodeAction),
    )
    return converter


class Editor:
    """Its line numbers count from 1."""

    def __init__(self, project):
        self.project = project
        self.diagnostics = defaultdict(list)  # by URI
        self.messages, self.opened, self.refreshes = [], [], []
        self._loop = asyncio.Runner()
        self._client = client = LanguageClient("editor", "1", converter_factory=_converter)

        def hear(method, action):
            client.feature(method)(lambda params: action(params))

        def show(params):
            self.opened.append(params.uri)
            return types.ShowDocumentResult(True)

        hear(types.WINDOW_SHOW_DOCUMENT, show)
        hear(types.WINDOW_SHOW_MESSAGE, lambda params: self.messages.append(params.message))
        hear(types.WORKSPACE_CODE_LENS_REFRESH, self.refreshes.append)
        hear(
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
            lambda params: self.diagnostics.update({params.uri: list(params.diagnostics)}),
        )

    def __enter__(self):
        project = self.project
        self._loop.run(self._client.start_io(RECORDER, "lsp", cwd="/", env=project.world.env))
        offered = _converter().structure(_CAPABILITIES, types.ClientCapabilities)
        self._ask("initialize", types.InitializeParams(offered, root_uri=project.root.as_uri()))
        self._tell("initialized", types.InitializedParams())
        return self

    def __exit__(self, *_):
        self._ask("shutdown", None)
        self._tell("exit", None)
        self._loop.run(self._client.stop())
        self._loop.close()

    def _ask(self, method, params):
        async def ask():
            return await asyncio.wait_for(
                self._client.protocol.send_request_async(method, params), 200
            )

        return self._loop.run(ask())

    def _tell(self, method, params):
        async def tell():
            self._client.protocol.notify(method, params)
            await asyncio.sleep(0)

        self._loop.run(tell())

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            self._loop.run(asyncio.sleep(0.05))
        return result

    def uri(self, path):
        return (self.project.root / path).as_uri()

    def _named(self, path):
        return types.TextDocumentIdentifier(self.uri(path))

    def open(self, path):
        item = types.TextDocumentItem(self.uri(path), "text", 1, self.project.read(path))
        self._tell("textDocument/didOpen", types.DidOpenTextDocumentParams(item))

    def type(self, path, text):
        """The whole new text, which is not saved."""
        document = types.VersionedTextDocumentIdentifier(2, self.uri(path))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self._tell("textDocument/didChange", types.DidChangeTextDocumentParams(document, [change]))

    def hover(self, path, line):
        params = types.HoverParams(self._named(path), types.Position(line - 1, 0))
        answer = self._ask("textDocument/hover", params)
        return answer and answer.contents.value

    def lenses(self, path):
        found = self._ask("textDocument/codeLens", types.CodeLensParams(self._named(path)))
        return [(lens.range.start.line + 1, lens.command.title) for lens in found]

    def findings(self, path):
        return [(each.range.start.line + 1, each.code) for each in self.diagnostics[self.uri(path)]]

    def act(self, path, line, title):
        """Run the one code action whose title begins so."""
        place = types.Range(types.Position(line - 1, 0), types.Position(line - 1, 0))
        params = types.CodeActionParams(self._named(path), place, types.CodeActionContext([]))
        offered = self._ask("textDocument/codeAction", params)
        [command] = [each.command for each in offered if each.title.startswith(title)]
        call = types.ExecuteCommandParams(command.command, command.arguments)
        self._ask("workspace/executeCommand", call)

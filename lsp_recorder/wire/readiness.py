"""Whether a server is still loading the project, in which case its answers can be short."""

import re
from dataclasses import dataclass, field

from lsp_recorder.model.base import Json
from lsp_recorder.model.dialect import Dialect

_LOADING = re.compile(r"index|initiali[sz]|load|scann|fetching|building|setting up", re.I)


@dataclass
class Readiness:
    dialect: Dialect
    signalled: bool = False
    loading: set[str] = field(default_factory=set)

    @property
    def is_indexing(self) -> bool:
        awaits_signal = bool(self.dialect.ready_log) or self.dialect.ready_on_diagnostics
        return bool(self.loading) or (awaits_signal and not self.signalled)

    def hear(self, method: str, params: Json) -> None:
        """Take note of a notification from the server."""
        if method == "$/progress" and isinstance(progress := params.get("value"), dict):
            self._hear_progress(str(params.get("token")), progress)
        elif method == "window/logMessage" and self.dialect.ready_log:
            self.signalled |= bool(re.search(self.dialect.ready_log, str(params.get("message"))))
        elif method == "textDocument/publishDiagnostics":
            self.signalled |= self.dialect.ready_on_diagnostics

    def _hear_progress(self, token: str, progress: Json) -> None:
        if progress.get("kind") == "begin" and _LOADING.search(str(progress.get("title"))):
            self.loading.add(token)
        elif progress.get("kind") == "end" and token in self.loading:
            self.loading.remove(token)
            self.signalled |= not self.dialect.ready_log

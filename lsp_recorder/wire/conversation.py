"""One run of a server: bytes from both sides in, steps out."""

import traceback

from lsp_recorder.capture.spool import CLIENT, END, LOST, SERVER
from lsp_recorder.model.base import parse_line
from lsp_recorder.model.dialect import Dialect
from lsp_recorder.model.phrases import OUR_BUG
from lsp_recorder.wire.documents import Disk, Documents
from lsp_recorder.wire.framing import Framer, LineFramer, Skipped
from lsp_recorder.wire.ledger import Ledger
from lsp_recorder.wire.lsp import Lsp
from lsp_recorder.wire.malformed import MalformedError
from lsp_recorder.wire.readiness import Readiness
from lsp_recorder.wire.tsserver import Tsserver


class Conversation:
    def __init__(
        self, run: str, server: str, dialect: Dialect, disk: Disk, started: float, cwd: str
    ) -> None:
        documents = Documents(dialect, started)
        self.ledger = Ledger(run, server, documents, Readiness(dialect), disk, now=started)
        self.protocol: Lsp | Tsserver = Lsp(self.ledger)
        self._cwd: str | None = cwd  # until the first bytes have told the protocol
        self.ended = False
        self._bugs: list[str] = []
        self._framers: dict[int, Framer | LineFramer] = {CLIENT: Framer(), SERVER: Framer()}

    def feed(self, time: float, side: int, data: bytes) -> None:
        self.ledger.now = max(time, self.ledger.now)
        if side == END:
            self.end()
        elif side == LOST:
            self.ledger.gap(f"some traffic was not recorded, because {data.decode()}")
            self.ledger.lose_track()
            self._framers = {side: type(framer)() for side, framer in self._framers.items()}
        else:
            if side == CLIENT and self._cwd and data.strip():
                if data.lstrip().startswith(b"{"):  # LSP starts with a header
                    self.protocol, self._framers[CLIENT] = (
                        Tsserver(self.ledger, self._cwd),
                        LineFramer(),
                    )
                self._cwd = None
            for body in self._framers[side].feed(data):
                self._read(side, body)

    def take_bugs(self) -> list[str]:
        """The tracebacks of our own failures since the last call, for the log."""
        bugs, self._bugs = self._bugs, []
        return list(dict.fromkeys(bugs))

    def end(self) -> None:
        self.ended = True
        if self._framers[SERVER].is_mid_message:
            self.ledger.gap("it stopped in the middle of a message")
        self.protocol.end()

    def _read(self, side: int, body: bytes | Skipped) -> None:
        if isinstance(body, Skipped):
            self.ledger.gap(f"passed on, but not recorded: {body.reason}")
            return
        self.ledger.count += 1
        self.ledger.now += 2e-6  # messages that arrive together keep their order
        message = parse_line(body)
        if message is None:
            self.ledger.gap(
                "passed on, but not recorded: a message that is no JSON "
                "object, or is nested too deeply"
            )
            return
        try:
            (self.protocol.from_client if side == CLIENT else self.protocol.from_server)(message)
        except OSError:
            raise  # the store's fault, not the message's: it will be read again
        except MalformedError:
            self.ledger.gap("passed on, but not recorded: a message that breaks the protocol")
        except Exception:  # a bug of ours costs that message only
            self.ledger.gap(f"passed on, but not recorded: a message that met {OUR_BUG}")
            self._bugs.append(traceback.format_exc())

"""Raw traffic on its way from the relay to the decoder.

A spool is a folder with a `run` file and numbered batches. A batch is a marshalled list of
(time, side, length), then the bytes. The decoder deletes it once its steps are in a journal.
"""

import _thread
import fcntl
import marshal
import os
import time

from lsp_recorder.capture import everywhere, layout, programs

CLIENT, SERVER, LOST, END = range(4)
BATCH_SECONDS = 0.02
MAX_HELD_BYTES = 64 << 20
MAX_SPOOL_BYTES = 2 << 30
_EAGER_BYTES = 1536 << 10


class Spool:
    def __init__(self, command: list[str], client: int, pid: int, home: str | None) -> None:
        self._run = {"command": command, "client": client, "started": time.time(), "pid": pid}
        self._run["bridged"] = _parent_of(client)
        self._client = client
        self._user_folder = home if layout.is_user_folder(home) else None
        self._home = None if self._user_folder else home
        self._folder: str | None = None
        self._decoder = -1
        self._held: list[tuple[float, int, bytes]] = []
        self._held_bytes = 0
        self._sizes: list[int] = []  # of the batches that may still be on disk
        self._batches = 0
        self._lost = False
        self._recording = True
        self._writing = _thread.allocate_lock()
        self._asleep = _thread.allocate_lock()
        self._resting = _thread.allocate_lock()
        self._resting.acquire()

    def hold(self, side: int, data: bytes) -> None:
        if self._held_bytes < MAX_HELD_BYTES:
            self._held_bytes += len(data)
            self._held.append((time.time(), side, data))
        elif not self._held or self._held[-1][1] != LOST:
            self._held.append((time.time(), LOST, b"the disk was too slow"))

    def wake(self) -> None:
        try:
            if self._asleep.locked():
                self._asleep.release()
            if self._held_bytes > _EAGER_BYTES and self._resting.locked():
                self._resting.release()
        except RuntimeError:  # the other direction was first
            pass

    def keep_writing(self) -> None:
        while True:
            self._asleep.acquire()
            self._resting.acquire(timeout=BATCH_SECONDS)
            self.write_out()

    def close(self) -> None:
        self._held.append((time.time(), END, b""))
        self.write_out()
        self._writing.acquire()

    def write_out(self) -> None:
        with self._writing:
            if self._user_folder and not self._home:
                self._home = everywhere.store_for_proxy(self._user_folder, self._client)
                if not self._home:
                    return  # it stays in memory, until the agent comes to a repository
            batch = self._held[:]
            del self._held[: len(batch)]
            self._held_bytes = 0
            if not batch or not self._recording:
                return
            try:
                self._write(batch)
                self._lost = False
            except OSError as error:
                if not self._lost:
                    layout.note_miss(self._home, f"proxy: traffic was not recorded: {error}")
                self._lost = True

    def _write(self, batch: list[tuple[float, int, bytes]]) -> None:
        if self._folder is None:
            self._open()
        if self._folder is None:
            return
        while self._sizes and not os.path.exists(self._batch(self._batches - len(self._sizes))):
            del self._sizes[0]
        if sum(self._sizes) > MAX_SPOOL_BYTES:
            raise OSError("the spool is full")
        if self._lost:
            batch.insert(0, (batch[0][0], LOST, b"the spool could not be written"))
        # The bytes are not marshalled: copying them would keep the other threads waiting.
        index = [(when, side, len(data)) for when, side, data in batch]
        chunks = [data for _, _, data in batch]
        layout.write_whole(self._batch(self._batches), marshal.dumps(index), *chunks)
        self._batches += 1
        self._sizes.append(sum(map(len, chunks)))
        try:
            os.write(self._decoder, b"!")
        except OSError:
            pass  # the decoder is busy or dead; whoever needs the steps finishes its work

    def _batch(self, number: int) -> str:
        return f"{self._folder}/{number:012}.raw"

    def _open(self) -> None:
        if not self._user_folder:
            self._home = _store_here() or self._home
        if self._home is None:
            self._recording = False
            return
        folder = f"{self._home}/spool/{os.urandom(8).hex()}"
        # Held for as long as we live, so that others can tell a quiet relay from a dead one.
        fcntl.flock(layout.open_private(f"{folder}/alive", os.O_WRONLY), fcntl.LOCK_EX)
        layout.write_whole(f"{folder}/run", marshal.dumps({**self._run, "cwd": os.getcwd()}))
        self._folder = folder
        calls, self._decoder = os.pipe()
        os.set_blocking(self._decoder, False)
        try:
            programs.start_decoder(folder, calls)
        finally:
            os.close(calls)


def _parent_of(pid: int) -> int | None:
    """A short-lived client can be gone before the decoder has loaded. Only Linux has /proc."""
    fields = layout.read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()
    return int(fields[1]) if fields else None


def _store_here() -> str | None:
    """The store of this repository or, above several, of the first one that is set up."""
    if worktree := layout.find_worktree("."):
        return worktree.store
    below = (layout.find_worktree(name) for name in layout.names_in(".")[:200])
    return next((found.store for found in below if found and found.is_recorded()), None)

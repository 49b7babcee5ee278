"""Temporary checkouts with servers on them. A server's command comes from our table alone."""

import asyncio
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsp_recorder.git.checkout import check_out
from lsp_recorder.languages.launching import bare_launch, language_served, launch_for
from lsp_recorder.model.base import stable_id
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers import table
from lsp_recorder.servers.launch import NoAnswerError
from lsp_recorder.servers.table import Choice
from lsp_recorder.servers.trust import Trust

if TYPE_CHECKING:
    from lsp_recorder.code.tree import Tree

Progress = Callable[[str], None]

_MAIN_TASK = "lsp-recorder"


@dataclass
class Checkouts:
    workspace: Workspace
    trust: Trust
    folder: Path
    deadline: float
    seconds: float
    for_symbols: bool = False
    count: int = 0

    def choices(self, paths: Iterable[str]) -> dict[str, tuple[Choice | str, list[str]]]:
        """These paths by their server, or by the reason why they have none. Prose needs none."""
        own = self.workspace.settings.servers
        chosen = table.choose(self.trust, own, confined_only=self.for_symbols)
        groups: dict[str, tuple[Choice | str, list[str]]] = {}
        for path in paths:
            suffix = Path(path).suffix
            choice: Choice | str | None = next(
                (c for c in chosen if suffix in c.server.extensions), None
            )
            choice = choice or table.why_none(suffix)
            if choice:
                name = choice if isinstance(choice, str) else choice.server.name
                groups.setdefault(name, (choice, []))[1].append(path)
        return groups

    def serve(self, choice: Choice, commit: str | None) -> AbstractAsyncContextManager["Tree"]:
        from lsp_recorder.code.tree import served  # the protocol's types load slowly

        self.count += 1
        root = self.folder / str(self.count)
        files = check_out(self.workspace.repo, commit, root, choice.server.may_read)
        launch = launch_for(choice, root, files, self.trust)
        launch.wants_diagnostics = not self.for_symbols
        return served(launch)

    def environment(self, choice: Choice, files: list[str]) -> list[Path] | None:
        """What the server would read outside a checkout with these files."""
        self.count += 1
        launch = bare_launch(choice, self.folder / str(self.count), files, self.trust)
        return language_served(choice).environment(launch)

    def run(self, work: Coroutine[Any, Any, None]) -> NoAnswerError | None:
        """Gives the reason if the work did not finish. What it had found by then stands."""
        try:
            run_async(asyncio.wait_for(work, max(self.deadline - time.monotonic(), 0)))
        except TimeoutError:
            return NoAnswerError("", f"the time limit of {self.seconds:g} s was reached")
        except NoAnswerError as error:
            return error
        return None


@contextmanager
def checkouts(
    workspace: Workspace, seconds: float, for_symbols: bool = False
) -> Iterator[Checkouts]:
    """`for_symbols` is for the one background job, which nobody asked for and nobody watches."""
    trust = Trust(workspace.repo, own_installs=not workspace.installs_are_the_branchs)
    prefix = "lsp-recorder-"
    if for_symbols:
        prefix += f"symbols-{stable_id(workspace.store.path)}-"
        for left_by_a_kill in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)

    with (
        _cleaning_up_on_signals(),
        tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as folder,
    ):
        deadline = time.monotonic() + seconds
        yield Checkouts(workspace, trust, Path(folder).resolve(), deadline, seconds, for_symbols)


def run_async(work: Awaitable[None]) -> None:
    """As `asyncio.run`, for use within `checkouts`. A signal cancels the work."""

    async def main() -> None:
        if task := asyncio.current_task():
            task.set_name(_MAIN_TASK)
        await work

    asyncio.run(main())


@contextmanager
def _cleaning_up_on_signals() -> Iterator[None]:
    """By default these signals would end us at once, and leave a checkout and a server behind."""
    received: list[int] = []

    def leave(number: int, _: object) -> None:
        received.append(number)
        try:
            [main] = [task for task in asyncio.all_tasks() if task.get_name() == _MAIN_TASK]
        except (RuntimeError, ValueError):
            sys.exit(128 + number)
        # An exit would cancel all tasks. If a server was starting, asyncio then waits for ever.
        main.get_loop().call_soon_threadsafe(main.cancel)

    endings = (signal.SIGTERM, signal.SIGHUP)
    taken = [number for number in endings if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            sys.exit(128 + received[0])

"""Temporary checkouts with servers on them. A server's command comes from our table alone."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsp_recorder.git.checkout import check_out
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.tree import Tree, served
from lsp_recorder.servers import table
from lsp_recorder.servers.client import RefusedError, ServerError
from lsp_recorder.servers.projects import launch_for
from lsp_recorder.servers.table import Choice

Progress = Callable[[str], None]


@dataclass
class Checkouts:
    workspace: Workspace
    folder: Path
    deadline: float
    seconds: float
    count: int = 0

    def choices(self, paths: Iterable[str]) -> dict[str, tuple[Choice | str, list[str]]]:
        """These paths by their server, or by the reason why they have none. Prose needs none."""
        chosen = table.choose(self.workspace.repo.root, self.workspace.settings.servers)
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

    def serve(self, choice: Choice, commit: str | None) -> AbstractAsyncContextManager[Tree]:
        self.count += 1
        root = self.folder / str(self.count)
        files = check_out(self.workspace.repo, commit, root)
        launch = launch_for(choice.server, choice.command, root, files, self.workspace.repo.root)
        return served(launch, files)

    def run(self, work: Coroutine[Any, Any, None]) -> str | None:
        """Gives the reason if the work did not finish. What it had found by then stands."""
        try:
            asyncio.run(asyncio.wait_for(work, max(self.deadline - time.monotonic(), 0)))
        except TimeoutError:
            return f"the time limit of {self.seconds:g} s was reached"
        except (ServerError, RefusedError) as error:
            return str(error)
        return None


@contextmanager
def checkouts(workspace: Workspace, seconds: float) -> Iterator[Checkouts]:
    with tempfile.TemporaryDirectory(prefix="lsp-recorder-", ignore_cleanup_errors=True) as folder:
        yield Checkouts(workspace, Path(folder).resolve(), time.monotonic() + seconds, seconds)

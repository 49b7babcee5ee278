"""Makes a command in a task's checkout run the task's code, or tells why it would not."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from lsp_recorder.git.repo import Repo

_STARTUP = Path(__file__).with_name("startup")
_MODULES = "node_modules"


class Environment:
    def __init__(self, repo: Repo, checkout: Path) -> None:
        self._own = checkout.resolve()
        self._others = [root for root in Repo(repo.worktree).checkouts if root != self._own]

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """A path into another checkout, as on PATH, leads to the task's own if that exists."""
        turned = {}
        for name, value in given.items():
            turned[name] = os.pathsep.join(map(self._turned, value.split(os.pathsep)))

        # The task's own `.venv` may lack a tool, such as the agent.
        programs = [
            *turned.get("PATH", "").split(os.pathsep),
            *given.get("PATH", "").split(os.pathsep),
        ]
        turned["PATH"] = os.pathsep.join(dict.fromkeys(programs))

        python_path = [str(_STARTUP), turned.get("PYTHONPATH")]
        turned["PYTHONPATH"] = os.pathsep.join(filter(None, python_path))
        turned["LSP_RECORDER_CHECKOUTS"] = "\n".join(map(str, [self._own, *self._others]))
        turned["PWD"] = str(self._own)
        return turned

    def stray_link(self) -> str | None:
        """Node follows a workspace link wherever it leads, so that cannot be turned."""
        for package in self._node_packages():
            root = self._other_holding(package.resolve())
            if root and _MODULES not in package.resolve().relative_to(root).parts:
                return (
                    f"{os.path.relpath(package, self._own)} leads into the checkout {root.name}, "
                    "so the commands would test its code. Give the task packages of its own, "
                    "as with `setup: npm ci` in the contract"
                )
        return None

    def _turned(self, entry: str) -> str:
        root = self._other_holding(Path(entry)) if entry.startswith("/") else None
        if root is None or ".git" in Path(entry).relative_to(root).parts:
            return entry
        own = self._own / Path(entry).relative_to(root)
        return str(own) if os.path.exists(own) else entry

    def _other_holding(self, path: Path) -> Path | None:
        holders = [root for root in (self._own, *self._others) if path.is_relative_to(root)]
        innermost = max(holders, key=lambda root: len(root.parts), default=self._own)
        return None if innermost == self._own else innermost

    def _node_packages(self) -> Iterator[Path]:
        """In each folder where Node would look."""
        manifests = Repo.at(self._own).run("ls-files", "-z", "--", "*package.json").split("\0")[:-1]
        if not manifests:
            return
        places = [*((self._own / path).parent for path in manifests), self._own, *self._own.parents]
        folders = [place / _MODULES for place in places]
        folders += map(
            Path, filter(None, self.variables(os.environ).get("NODE_PATH", "").split(":"))
        )
        for folder in dict.fromkeys(folders):
            yield from folder.glob("[!.@]*")
            yield from folder.glob("@*/*")

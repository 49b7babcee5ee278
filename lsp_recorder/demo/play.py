"""The demo's script."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from lsp_recorder.capture import layout, register
from lsp_recorder.capture.programs import git_environment
from lsp_recorder.demo.client import Narrator, ScriptedClient
from lsp_recorder.demo.sample import FILES
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.settings import Settings
from lsp_recorder.servers import table
from lsp_recorder.servers.trust import Trust
from lsp_recorder.setup import git_side


def open_shop(folder: Path) -> Repo:
    """Make a repository on a branch, and set it up for recording."""
    root = folder.resolve()
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    # The user's own git settings, hooks and signing key have no part in this.
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    subprocess.run(
        ["git", "init", "-q", "-b", "main", str(root)], env=git_environment(), check=True
    )
    repo = Repo.at(root)
    repo.run("config", "user.name", "lsp-recorder demo")
    repo.run("config", "user.email", "demo@example.com")
    repo.run("add", "-A")
    repo.run("commit", "-m", "Open the shop")
    repo.run("checkout", "-b", "discount")
    list(git_side.install(repo, Settings()))
    register.remove(layout.user_state(), repo.worktree.store)  # it is none of the user's work
    return repo


def play(repo: Repo, tell: Narrator) -> None:
    """Work in it, and commit."""
    environment = git_environment()
    environment["PATH"] = (
        f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ.get('PATH', '')}"
    )
    asyncio.run(_work(ScriptedClient(repo.root, environment, tell), _python_server(repo)))


def _python_server(repo: Repo) -> list[str]:
    for choice in table.choose(Trust(repo), []):
        if ".py" in choice.server.extensions:
            return choice.command
    raise RecorderError("The demo needs a language server for Python. Run: pip install ty")


async def _work(client: ScriptedClient, server: list[str]) -> None:
    client.prompt("Let checkout apply a 10% discount")
    await client.start(server)
    client.shell("cat shop/cart.py")
    await client.send("shop/cart.py")
    await client.definition("shop/cart.py", 5, 15)
    client.shell("cat shop/pricing.py")
    await client.send("shop/pricing.py")
    client.answer("1. Keep the rate in a constant.\n2. Pass a discount to total().\nWhich one?")

    client.prompt("2 please")
    await client.edit(
        "shop/pricing.py",
        "list[int]) -> int:\n    return sum(prices)",
        "list[int], discount: float) -> int:\n    return round(sum(prices) * (1 - discount))",
    )
    await client.send("shop/cart.py")  # not every server judges the other open files by itself
    await client.edit("shop/cart.py", "total(prices)", "total(prices, 0.1)")
    client.shell("python3 -m unittest")
    client.shell("git commit -am 'Apply a discount at checkout'")
    await client.stop()
    client.answer("total() rounds once, at the end, because rounding each price loses cents.")

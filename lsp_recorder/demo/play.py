"""The demo's script."""

import asyncio
import os
import shlex
import subprocess
import sys
from pathlib import Path

from lsp_recorder.capture.programs import git_environment
from lsp_recorder.demo.client import ScriptedClient
from lsp_recorder.demo.sample import FILES
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.settings import Settings
from lsp_recorder.servers import table
from lsp_recorder.servers.trust import Trust
from lsp_recorder.setup import git_side


def open_shop(folder: Path) -> Repo:
    """Make a repository in `folder`, and set it up for recording."""
    root = folder.resolve() / "shop"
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
    list(git_side.install(repo, Settings()))
    return repo


def play(repo: Repo) -> None:
    """Work in it, and commit."""
    asyncio.run(_work(ScriptedClient(repo.root, git_environment()), _python_server(repo)))


def _python_server(repo: Repo) -> list[str]:
    for choice in table.choose(Trust(repo), []):
        if ".py" in choice.server.extensions:
            return choice.command
    raise RecorderError("The demo needs a language server for Python. Run: pip install ty")


async def _work(client: ScriptedClient, server: list[str]) -> None:
    await client.start(server, "Let checkout apply a 10% discount to the total")
    client.shell("cat shop/cart.py")
    await client.send("shop/cart.py")
    await client.definition("shop/cart.py", 5, 15)
    client.shell("cat shop/pricing.py")
    await client.send("shop/pricing.py")
    await client.edit(
        "shop/pricing.py",
        "def total(prices: list[int]) -> int:\n    return sum(prices)",
        '"""Prices are in cents."""\n\n\n'
        "def total(prices: list[int], discount: float) -> int:\n"
        "    return round(sum(prices) * (1 - discount))",
    )
    await client.send("shop/cart.py")  # not every server judges the other open files by itself
    await client.edit("shop/cart.py", "total(prices)", "total(prices, 0.1)")
    client.shell(f"PATH={shlex.quote(os.path.dirname(sys.executable))}:$PATH python3 -m unittest")
    client.shell("git commit -am 'Apply a discount at checkout'")
    await client.finish("Checkout now takes 10% off, and the tests pass.")

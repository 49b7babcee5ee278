"""Neovim and VS Code, set up as the manual says."""

import json
import os
import re
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from lsp_recorder.capture.programs import kill_group
from tests.support import toolchains
from tests.support.browser import new_page
from tests.support.world import ROOT, eventually

pytestmark = pytest.mark.matrix

ASK_NEOVIM = """
vim.cmd("edit shop/pricing.py")
assert(vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end))
vim.api.nvim_buf_set_lines(0, 0, 0, false, { "# Not saved" })
vim.api.nvim_win_set_cursor(0, { 5, 4 })
vim.lsp.buf.hover()
assert(vim.wait(60000, function() return vim.b.lsp_floating_preview ~= nil end))
local hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 0, -1, false)

vim.cmd("hide edit shop/cart.py")
assert(vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end))
io.stdout:write(vim.json.encode({ hover = hover, line = vim.diagnostic.get(0)[1].lnum + 1 }))
"""


def test_neovim_shows_the_hover_and_the_findings(world, taxed):
    world.offer("nvim")
    taxed.cli("review", "main..HEAD")
    [settings] = re.findall(
        r"```lua\n(.*?)```", (ROOT / "docs/reference/editors.md").read_text(), re.S
    )
    taxed.write("../home/.config/nvim/init.lua", settings)
    taxed.write("../ask.lua", ASK_NEOVIM)

    done = taxed.run("nvim", "--headless", "-n", "-c", "luafile ../ask.lua", "-c", "qa!")
    assert done.stdout, done.stderr
    seen = json.loads(done.stdout)
    assert seen["hover"][0] == "**Asked** Charge tax on every order"
    assert seen["line"] == 5


@contextmanager
def code_server(project, file):
    """VS Code in a browser, with our extension and nothing that asks the network."""
    world = project.world
    installed = toolchains.FOLDER / "code-server"
    program = [installed / "bin/node", installed / "share/code-server/out/node/entry.js"]
    env = {**world.env, "EXTENSIONS_GALLERY": "{}"}
    project.run(*program, "--install-extension", ROOT / "dist/lsp-recorder.vsix", env=env)
    settings = {
        "workbench.startupEditor": "none",
        "workbench.secondarySideBar.defaultVisibility": "hidden",
        "chat.disableAIFeatures": True,
        "editor.minimap.enabled": False,
    }
    project.write("../home/.profile", f"PATH={world.env['PATH']}\n")  # it asks a login shell
    project.write("../home/.local/share/code-server/User/settings.json", json.dumps(settings))

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"]
    options += ["--auth", "none", "--bind-addr", address, "--session-socket", "ipc.sock"]
    log = world.folder / "code-server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [*program, *options],
            cwd=world.folder,
            env=env,
            stdout=output,
            start_new_session=True,
        )
    try:
        eventually(lambda: "listening" in log.read_text())
        opening = json.dumps([["openFile", f"vscode-remote://{address}{project.root / file}"]])
        with new_page(width=1000, height=560) as page:
            page.route(lambda url: address not in url, lambda route: route.abort())
            page.goto(f"http://{address}/?folder={project.root}&payload={opening}")
            yield page
    finally:
        kill_group(server.pid)
        server.wait()


def test_vs_code_shows_the_lens_the_hover_and_the_findings(taxed):
    taxed.cli("review", "main..HEAD")
    with code_server(taxed, "shop/pricing.py") as page:
        lens = page.locator(".codelens-decoration")
        expect(lens).to_contain_text("Asked: Charge tax on every order", timeout=120_000)
        expect(page.locator('[id="status.problems"]')).to_have_attribute(
            "aria-label", re.compile("Errors: 1")
        )

        page.locator(".view-line", has_text="return").get_by_text("round").hover()
        hover = page.locator(".monaco-hover:visible")
        expect(hover).to_contain_text("Not chosen: A constant", timeout=60_000)
        assert hover.locator("a, img").count() == 0
        if picture := os.environ.get("HOVER_PICTURE"):
            page.wait_for_timeout(1000)  # it fades in
            page.screenshot(path=picture, clip={"x": 0, "y": 0, "width": 1000, "height": 280})

"""What the MCP server says, with real language servers."""

import json
import re
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.support.mcp import McpClient, places_in
from tests.support.servers import marks_for, offer_server
from tests.support.world import RECORDER, SHOP, eventually, files_under, is_running

CLASSES = {
    **SHOP,
    "shop/basket.py": (
        "class Basket:\n    def __init__(self) -> None:\n        self.items = [1]\n\n"
        "    def total(self) -> int:\n        return sum(self.items)\n\n\n"
        "class Hamper(Basket):\n    def total(self) -> int:\n        return 0\n"
    ),
    "shop/till.py": (
        "from shop.basket import Basket\n\n\ndef ring(basket: Basket, thing) -> int:\n"
        "    # basket.total is the sum\n    thing.total()\n    return basket.total()\n"
    ),
}
LANGUAGES = {
    "ty": (
        {"lib.py": "def total():\n    return 1\n"},
        "{}.py",
        "import lib\n{}x = lib.total()\n",
    ),
    "typescript-language-server": (
        {"tsconfig.json": "{}", "lib.ts": "export function total() {\n  return 1\n}\n"},
        "{}.ts",
        "import * as lib from './lib'\n{}export const x = lib.total()\n",
    ),
    "gopls": (
        {
            "go.mod": "module shop\n\ngo 1.21\n",
            "lib.go": "package shop\nfunc total() int { return 1 }\n",
        },
        "{}.go",
        "package shop\n{}var _ = total()\n",
    ),
}
LANGUAGES["pyright-langserver"] = LANGUAGES["ty"]


@pytest.mark.parametrize(
    "server", [pytest.param(name, marks=marks_for(name)) for name in LANGUAGES]
)
def test_answers_follow_every_change_on_disk(world, server):
    files, name, user = LANGUAGES[server]
    offer_server(world, server)
    one, two = name.format("one"), name.format("two")
    project = world.project(files={**files, one: user.format("")}, init=False)

    with McpClient(project) as client:

        def uses():
            text = client.ask("find_uses", name="total")
            assert "Not whole" not in text
            return places_in(text)[1:]

        assert client.servers() == []
        assert uses() == [f"{one}:2"]
        [warm] = client.servers()
        project.write(one, user.format("\n\n"))
        assert (uses(), client.servers()) == ([f"{one}:4"], [warm])
        project.write(one, user.format(""))
        assert uses() == [f"{one}:2"]

        project.write(two, user.format(""))
        assert uses() == [f"{one}:2", f"{two}:2"]
        (project.root / one).unlink()
        assert uses() == [f"{two}:2"]

        assert client.ask("find_errors").endswith(": 0 errors.")
        project.write(two, user.format("").replace("total()", "total(1)"))
        assert places_in(client.ask("find_errors", path=two)) == [f"{two}:2"]


def test_names_candidates_and_near_names(world):
    world.offer("pyright-langserver")
    project = world.project(files=CLASSES, init=False)
    before = files_under(project.root / "shop")
    with McpClient(project) as client:
        several = client.ask("find_uses", name="total")
        assert several.startswith("total has 3 definitions.")
        assert places_in(several) == ["shop/basket.py:5", "shop/basket.py:10", "shop/pricing.py:1"]

        function = (
            "total has 1 use, 1 import, in 1 file. It is defined at\n"
            "shop/pricing.py:1  def total(prices: list[int]) -> int:\n\n"
            "shop/cart.py:1  from shop.pricing import total\n"
            "shop/cart.py:5  return str(total(prices))"
        )
        assert client.ask("find_uses", name="pricing.total") == function
        assert client.ask("find_uses", name="total()", path="shop/pricing.py") == function

        method = client.ask("find_uses", name="Basket.total")
        assert method.split("\n")[3:] == [
            "shop/basket.py:10  def total(self) -> int:  (override)",
            "shop/till.py:6  thing.total()  (possible use)",
            "shop/till.py:7  return basket.total()",
        ]
        assert client.ask("find_uses", name="total", path="shop/basket.py:5") == method
        assert places_in(client.ask("find_uses", name="items"))[1:] == ["shop/basket.py:6"]
        assert client.ask("find_definition", name="Basket").endswith("class Basket:  (lines 1-6)")

        assert client.ask("find_definition", name="checkOut").endswith("Near names: checkout.")
        assert "There is no Cart.total" in client.ask("find_definition", name="Cart.total")
        assert "a local name, an alias or a library's" in client.ask("find_uses", name="sum")
    assert files_under(project.root / "shop") == before


def test_an_answer_says_when_it_is_not_whole_and_bad_arguments_are_named(world):
    project = world.project(files={**SHOP, "web/cart.vue": "<p>{{ total }}</p>\n"}, init=False)
    (world.folder / "secret.py").write_text("def total():\n    return 'secret'\n")
    (project.root / "link.py").symlink_to(world.folder / "secret.py")
    with McpClient(project) as client:
        text = client.ask("find_uses", name="total")
        assert text.startswith(
            "Not whole: the word is also in web/cart.vue, but no language server"
        )
        assert places_in(text) == ["shop/pricing.py:1", "shop/cart.py:1", "shop/cart.py:5"]

        for path in ("../secret.py", "link.py", "/etc", ".git/config"):
            assert "outside this repository" in client.refused("find_errors", path=path)
        assert "There is no gone.py" in client.refused("find_uses", name="total", path="gone.py")
        assert "Give a name" in client.refused("find_uses")
        assert "the last is 1" in client.refused("find_uses", name="total", page=2)
        assert "A page is a number" in client.refused("find_uses", name="total", page="next")
        assert "no code to check" in client.refused("find_errors", path="README.md")
        assert "no tool" in client.refused("rename")


def test_a_crash_costs_no_answer_calls_overlap_and_servers_end_with_the_client(world):
    world.offer("pyright-langserver")
    project = world.project(init=False)
    with McpClient(project) as client:
        cancelled = client.begin("find_uses", name="total")
        others = [client.begin("find_uses", name=name) for name in ("total", "checkout")]
        [first] = eventually(lambda: [p for p in client.servers() if p.name() == "node"])
        client.tell("notifications/cancelled", requestId=cancelled)
        assert [len(places_in(client.text(number))) for number in others] == [3, 1]
        assert client.servers() == [first]

        first.kill()
        assert len(places_in(client.ask("find_uses", name="total"))) == 3
        [second] = client.servers()
    assert client.process.returncode == 0 and not is_running(second.pid)
    assert list((world.folder / "tmp").glob("lsp-recorder-*")) == []
    statuses = sorted(step["status"] for step in project.report()["process"]["steps"])
    assert statuses == ["answered"] * 3 + ["cancelled"]


@pytest.mark.matrix
def test_a_server_ends_when_it_is_idle_and_on_a_signal(world):
    project = world.project(init=False)
    start = "import lsp_recorder.mcp.server as s, lsp_recorder.__main__ as m; s.IDLE_SECONDS = 1; m.main()"
    with McpClient(project, sys.executable, "-c", start, "mcp") as client:
        client.ask("find_uses", name="total")
        eventually(lambda: not client.servers())
        assert len(places_in(client.ask("find_uses", name="total"))) == 3
        running = client.servers()
        client.process.terminate()
        assert client.process.wait(30) == 0
        assert not any(is_running(each.pid) for each in running)


@pytest.mark.matrix
def test_the_working_directory_does_not_matter_and_a_path_chooses_the_worktree(project):
    project.git("worktree", "add", "-q", "../other")
    other = project.at("../other")
    other.write("more.py", "from shop.pricing import total\n")
    for command, cwd in (
        (["lsp-recorder", "mcp", project.root], "/"),
        ([project.store / "launcher", "mcp"], "/"),
        ([], project.root / "shop"),
    ):
        with McpClient(project, *command, cwd=cwd) as client:
            assert "more.py" not in client.ask("find_uses", name="total", path="shop")
            text = client.ask("find_uses", name="total", path=str(other.root))
            assert "more.py:1" in text and f"This is of {other.root}." in text


async def test_the_sdks_own_client_lists_few_words_and_gets_an_answer(project):
    project.cli("init", "--recall")
    server = StdioServerParameters(
        command=RECORDER, args=["mcp"], cwd=project.root, env=project.world.env
    )
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        result = await client.call_tool("find_definition", {"name": "total"})
    assert "shop/pricing.py:1" in result.content[0].text

    read = json.dumps([[tool.name, tool.description, tool.input_schema] for tool in tools])
    pieces = re.findall(r"[A-Za-z]+|[^A-Za-z\s]+", read)  # more than any tokenizer makes of it
    assert (len(tools), len(pieces) < 800) == (7, True)


@pytest.mark.parametrize(
    ("server", "files", "name", "expected"),
    [
        (
            "typescript-language-server",
            {
                "h.js": "function half(n) {}\nmodule.exports = { half }\n",
                "u.js": "const { half: h } = require('./h')\nh(1)\n",
            },
            "half",
            "u.js:2",
        ),
        (
            "typescript-language-server",
            {
                "a.ts": "export const api = {\n  get(a: number) {},\n}\n",
                "u.ts": "import { api } from './a'\napi.get(1)\n",
            },
            "api.get",
            "u.ts:2",
        ),
        (
            "ty",
            {"lib.py": "def total(): ...\n", "pair.py": "first, total = 1, 2\nprint(total)\n"},
            "pair.total",
            "pair.py:2",
        ),
        pytest.param(
            "rust-analyzer",
            {
                "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
                "src/lib.rs": "pub fn total() -> u8 { 1 }\nmod a {\nuse crate::total as sum;\nfn f() { sum(); }\n}\n"
                "fn g() { assert_eq!(total(), 1); }\n",
            },
            "crate::total",
            "src/lib.rs:4 src/lib.rs:6",
            marks=pytest.mark.matrix,
        ),
    ],
    ids=["require", "object", "unpacked", "alias-and-macro"],
)
@pytest.mark.matrix
def test_uses_that_plain_references_miss(world, server, files, name, expected):
    offer_server(world, server)
    with McpClient(world.project(files=files, init=False)) as client:
        assert set(places_in(client.ask("find_uses", name=name))) >= set(expected.split())


@pytest.mark.matrix
def test_a_method_that_the_language_calls_and_a_server_that_is_installed_later(world):
    files = {
        "box.py": "class Box:\n    def __len__(self): ...\n",
        "a.ts": "export const size = 1\n",
    }
    project = world.project(files=files, init=False)
    with McpClient(project) as client:
        assert client.ask("find_uses", name="__len__").startswith("Not whole: operators")
        assert "is not installed" in client.refused("find_errors", path="a.ts")
        world.offer("typescript-language-server")
        assert client.ask("find_errors", path="a.ts") == "Checked 1 file: 0 errors."
    assert "[not whole]" in project.cli("report", "--steps").stdout

"""The background job: when it runs, what it leaves, and what it says when it cannot finish."""

import json
import os

import pytest

from lsp_recorder.code.tree import Tree
from lsp_recorder.model.symbols import MAX_USES
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.locks import locked
from lsp_recorder.symbols.job import work_off
from tests.support.player import Player
from tests.support.symbols import STORE, USES, grep_and_edit, state, symbols, total_in, uses
from tests.support.world import PROCESS, eventually, is_running


@pytest.fixture
def project(world):
    return world.project(files=STORE)


def test_init_tells_of_it_and_it_can_be_turned_off(project):
    assert "init --no-symbols" in project.cli("init").stdout
    project.cli("init", "--no-symbols")
    grep_and_edit(project)

    assert state(project.report()) == "absent"
    assert "Symbols" not in project.cli("report").stdout
    assert not list(project.store.glob("symbols*"))


def test_a_burst_shares_one_server_and_nothing_is_left(world):
    world.offer("ty")
    started = world.folder / "started"
    world.env["TEST_PRIORITY_LOG"] = str(world.folder / "priority")
    real = (world.bin / "ty").resolve()
    (world.bin / "ty").unlink()
    world.script("ty", f'echo $$ >> {started}; exec {real} "$@"')
    project = world.project(files=STORE)

    with locked(project.store / "symbols.lock"):
        agent = grep_and_edit(project)
        agent.edit("billing/invoice.py", "def bill", "# Net\ndef bill")
        agent.edit("shop/pricing.py", "round", "int")
        agent.commit()
    for _ in range(3):
        project.cli("sessions")
    project.wait_for_symbols()

    assert uses(total_in(project.report("HEAD~"))) == USES
    assert uses(total_in(project.report()))[0][:2] == ("billing/invoice.py", 6)
    [server] = started.read_text().split()
    assert set((world.folder / "priority").read_text().split()) == {"19"}
    assert not is_running(int(server))
    assert list((world.folder / "tmp").iterdir()) == []


def test_no_commit_waits_for_it_and_a_killed_job_is_taken_up_again(world):
    started = world.folder / "started"
    world.script("pyright-langserver", f"echo $$ > {started}; exec cat 3>&1 > /dev/null")
    project = world.project(files=STORE)
    grep_and_edit(project)
    server = int(eventually(lambda: started.exists() and started.read_text()))
    assert state(project.report()) == "pending"
    assert "still being worked out." in project.cli("report").stdout.partition("\n\n")[0]

    [job] = world.symbol_jobs()
    job.kill()
    eventually(lambda: not is_running(server))
    (world.bin / "pyright-langserver").unlink()
    project.cli("sessions")
    project.wait_for_symbols()

    assert uses(total_in(project.report())) == USES
    assert list((world.folder / "tmp").iterdir()) == []


def test_a_server_that_cannot_run_is_named(world):
    world.script("pyright-langserver", "echo 'no licence' >&2; exit 1")
    project = world.project(files=STORE)
    grep_and_edit(project)
    project.wait_for_symbols()

    assert state(project.report()) == "impossible"
    assert "pyright could not run" in project.cli("report").stdout
    assert "no licence" not in project.all_notes()


def test_a_language_with_no_server_is_named_beside_the_symbols_that_were_found(project):
    agent = Player(project)
    agent.write("main.go", "package main\n")
    agent.edit("shop/pricing.py", "sum(prices)", "0")
    agent.commit()
    project.wait_for_symbols()

    report = project.report()
    assert state(report) == "partial"
    assert total_in(report)["changed"]
    assert "none for .go files: gopls is not installed" in project.cli("report").stdout


def test_prose_alone_starts_no_server_and_says_nothing(project):
    agent = Player(project)
    agent.edit("shop/NOTES.md", "cents", "euros")
    agent.commit()
    project.wait_for_symbols()

    assert state(project.report()) is None
    assert "Symbols" not in project.cli("report").stdout


def test_thousands_of_uses_are_counted_and_those_that_were_seen_are_listed(world):
    calls = "from shop.pricing import total\n" + "total([])\n" * 100
    project = world.project(files={**STORE, **{f"a{n}.py": calls for n in range(30)}})
    grep_and_edit(project)
    project.wait_for_symbols()

    total = total_in(project.report())
    assert total["total_uses"] == 3002
    assert len(total["uses"]) == MAX_USES
    assert ("shop/cart.py", 5, True) in uses(total)
    assert "3,002 uses" in project.cli("report").stdout


def test_a_persons_change_in_the_same_commit_is_not_the_sessions(project):
    project.write("shop/cart.py", STORE["shop/cart.py"] + "\n\ndef by_hand():\n    return 1\n")
    agent = Player(project)
    agent.edit("shop/cart.py", "total(prices)", "total(prices) + 1")
    agent.commit()
    project.wait_for_symbols()

    assert symbols(project.report()).keys() == {("shop/cart.py", "checkout")}


def test_a_method_and_a_constructor_get_their_own_uses(world):
    source = (
        "class Base:\n    def price(self):\n        return 0\n\n\n"
        "class Cart(Base):\n    def __init__(self):\n        self.n = 1\n\n"
        "    def price(self):\n        return 1\n\n\n"
        "Base().price()\nCart().price()\n"
    )
    project = world.project(files={"cart.py": source})
    agent = Player(project)
    agent.edit("cart.py", "n = 1", "n = 2")
    agent.edit("cart.py", "return 1", "return 2")
    agent.commit()
    project.wait_for_symbols()

    found = symbols(project.report())
    assert found.keys() == {("cart.py", "__init__"), ("cart.py", "price")}
    for symbol in found.values():
        assert (symbol["owner"], uses(symbol)) == ("Cart", [("cart.py", 15, False)])


@pytest.mark.parametrize("server", ["ty", "pyright-langserver"])
def test_an_override_that_is_called_through_its_base_is_not_shown_as_unused(world, server):
    world.offer(server)
    source = (
        "class Base:\n    def price(self):\n        return 0\n\n\n"
        "class Cart(Base):\n    def price(self):\n        return 1\n\n\n"
        "def show(item: Base):\n    return item.price()\n"
    )
    project = world.project(files={"cart.py": source})
    agent = Player(project)
    agent.grep(r"\.price")
    agent.edit("cart.py", "return 1", "return 2")
    agent.commit()
    project.wait_for_symbols()

    changed = project.report()["process"]["symbols"][0]
    assert (changed["owner"], changed["indirect_uses"], changed["namesakes"]) == ("Cart", 1, [])
    assert "1 line may reach it through a base" in " ".join(project.cli("report").stdout.split())


def test_uses_that_the_servers_references_leave_out_are_found(project, monkeypatch):
    async def nothing(*_):
        return []

    monkeypatch.setattr(Tree, "references", nothing)
    monkeypatch.setattr(os, "environ", project.world.env)
    with locked(project.store / "symbols.lock"):
        grep_and_edit(project)
        work_off(Workspace.at(project.root))

    assert uses(total_in(project.report())) == USES


def test_a_commit_that_only_removes_code_is_complete(project):
    agent = Player(project)
    agent.bash("rm shop/score.py")
    agent.commit()
    project.wait_for_symbols()

    assert state(project.report()) == "complete"


def test_attach_asks_for_symbols_that_a_record_lacks(project):
    project.configure("symbols = false")
    grep_and_edit(project)
    project.configure("")
    project.cli("attach")
    project.wait_for_symbols()

    assert uses(total_in(project.report())) == USES


def test_a_note_cannot_list_more_uses_than_we_write(world):
    project = world.project(files={**STORE, "long.py": "x = 1\n" * 2000})
    grep_and_edit(project)
    project.wait_for_symbols()
    span = {"path": "long.py", "blob": project.head("HEAD:long.py"), "lines": [[1, 10**12]]}
    lines = [json.loads(line) for line in project.note().splitlines()]
    forged = [line | {"uses": [span] * 500} if line["kind"] == "symbol" else line for line in lines]
    text = "\n".join(map(json.dumps, forged))
    project.git("notes", "--ref", PROCESS, "add", "-f", "-F", "-", stdin=text)

    assert len(total_in(project.report("HEAD"))["uses"]) == MAX_USES


def test_the_uses_that_a_rename_left_behind_count(project):
    agent = Player(project)
    agent.edit("shop/pricing.py", "def total", "def total_due")
    agent.write("shop/cart.py", STORE["shop/cart.py"].replace("total", "total_due"))
    agent.commit()
    project.wait_for_symbols()

    assert uses(symbols(project.report())["shop/pricing.py", "total_due"]) == USES

"""`import` finds each session that changed this repository, and gives a commit only its own work."""

import json
import time
from urllib.parse import quote

import pytest
import zstandard

from tests.support.player import Player
from tests.support.transcripts import Clock, OldClaude, OldCodex, work
from tests.support.world import prompts, steps


def patch(agent, old, new):
    agent.project.write("shop/cart.py", agent.project.read("shop/cart.py").replace(old, new))
    change = {"type": "update", "unified_diff": f"@@ -1 +1 @@\n-{old}\n+{new}\n"}
    changes = {str(agent.project.root / "shop/cart.py"): change}
    agent.event("patch_apply_end", call_id="patch", changes=changes, success=True)


def imported(project, commit="HEAD"):
    project.cli("import")
    return prompts(project.report(commit))


def test_a_session_from_above_counts_and_one_that_only_names_the_folder_does_not(project, clock):
    OldClaude(project.at(".."), clock, f"PRIVATE: what is in {project.root}?").bash("ls shop")
    agent = OldClaude(project.at(".."), clock, "Charge a fee")
    agent.edit("shop/shop/cart.py", "def checkout", "FEE = 3\ndef checkout")
    agent.call("Bash", {"command": "pytest"}, result={"stdout": "1 passed in 0.1s"})
    clock.commit(project, "Fee")

    assert imported(project) == ["Charge a fee"]
    assert [check["scope"] for check in steps(project.report("HEAD"), "check")] == [[""]]
    assert len(project.json("sessions")["sessions"]) == 1


def test_one_command_imports_every_repository_that_is_not_excluded(world):
    projects = [world.project(name, init=False) for name in ("one", "two", "client")]
    for project in projects:
        work(project, Clock(project), project.root.name)
    above = world.set_up_globally(settings='exclude = ["client"]')
    assert "`lsp-recorder import --global`" in above.cli("init", "--global").stdout

    assert above.cli("import", "--global").stdout.count("made 1 record") == 2
    assert [prompts(each.report("HEAD")) for each in projects] == [["Ask-one"], ["Ask-two"], []]


def test_the_part_of_a_session_from_before_init_is_imported(project, clock):
    earlier = work(project, clock, "fee")
    project.cli("init")
    agent = Player(project, "Add a tax", session=earlier.id)
    agent.write("tax.py", "tax = 1\n")
    agent.commit()
    agent.write("later.py", "later = 1\n")
    project.cli("status")
    live = project.note()

    assert imported(project, "HEAD~") == ["Ask-fee"]
    assert project.note() == live and project.note("HEAD~") == ""
    agent.commit()
    assert "later.py" in project.note() and "Ask-fee" not in project.all_notes()


def test_attach_takes_another_copy_of_the_project_for_this_one(world, project, clock):
    copy = world.clone(project.root, "copy")
    agent = OldClaude(copy, clock, "Charge a fee")
    agent.edit("shop/cart.py", "def checkout", "FEE = 3\ndef checkout")
    agent.call("Bash", {"command": "pytest"}, result={"stdout": "1 passed in 0.1s"})
    project.write("shop/cart.py", copy.read("shop/cart.py"))
    project.commit()

    project.cli("attach", "HEAD", "--session", agent.id)
    report = project.report("HEAD")
    assert (report["sessions"][0]["files"], report["findings"]) == (["shop/cart.py"], [])


def test_a_packed_rollout_is_read_and_a_damaged_one_is_named(project, clock):
    agent = OldCodex(project, clock, "Rename it")
    patch(agent, "from shop.pricing import total", "from shop.pricing import total as total")
    clock.commit(project, "Rename")
    agent.path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(agent.path.read_bytes()))
    agent.path.with_name("damaged.jsonl.zst").write_bytes(b"damaged")
    agent.path.unlink()

    assert "damaged.jsonl.zst cannot be read" in project.cli("import").stderr
    assert prompts(project.report("HEAD")) == ["Rename it"]


def test_a_folder_that_codex_names_by_a_url_is_decoded(world):
    project = world.project("my shop", init=False)
    project.configure("")
    agent = OldCodex(project, Clock(project), "Look")
    command = {
        "id": "c",
        "command": ["cat shop/cart.py"],
        "cwd": f"file://{quote(str(project.root))}",
    }
    item = {
        "type": "CommandExecution",
        "aggregated_output": project.read("shop/cart.py"),
        **command,
    }
    agent.event("item_completed", item=item)
    project.cli("import")
    assert project.report(agent.id)["process"]["files_read"] == ["shop/cart.py"]


@pytest.mark.parametrize("home", [".gemini", ".cache/.gemini"])
def test_an_older_chat_of_gemini_is_read(project, clock, home):
    edit = {"file_path": str(project.root / "fee.py"), "content": "fee = 1\n"}
    result = [{"functionResponse": {"response": {"output": "Written."}}}]
    call = {"id": "c", "name": "write_file", "args": edit, "result": result}
    chat = {"sessionId": "older", "startTime": clock.stamp()}
    chat["messages"] = [
        {"id": "1", "timestamp": clock.stamp(), "type": "user", "content": "Charge a fee"},
        {"id": "2", "timestamp": clock.stamp(), "type": "gemini", "toolCalls": [call]},
    ]
    project.write(
        project.world.home / home / "tmp/0a1b/chats/session-1.json", json.dumps(chat, indent=2)
    )
    project.write("fee.py", edit["content"])
    clock.commit(project, "Fee")
    assert imported(project) == ["Charge a fee"]


def test_an_edit_over_a_persons_uncommitted_line_is_linked(project, clock):
    project.write("shop/cart.py", project.read("shop/cart.py") + "fee = 1  # draft\n")
    patch(OldCodex(project, clock, "Name the fee"), "fee = 1  # draft", "FEE_IN_CENTS = 100")
    clock.commit(project, "Fee")
    assert imported(project) == ["Name the fee"]


def test_files_that_the_agent_copied_and_committed_are_linked(project, clock):
    agent = OldClaude(project, clock, "Copy the shop")
    agent.bash("cp -r shop vendor")
    agent.commit("Copy")
    assert imported(project) == ["Copy the shop"]


def test_a_line_that_was_moved_later_does_not_go_to_the_rebased_commit_before(project, clock):
    agent = OldClaude(project, clock, "Add the limits")
    agent.edit("shop/cart.py", "def checkout", "LOW = 1\nHIGH = 9\nWIDE = 5\ndef checkout")
    agent.commit("Limits")
    agent.row("user", "Sort them")
    agent.edit("shop/cart.py", "LOW = 1\nHIGH = 9\nWIDE = 5\n", "WIDE = 5\nLOW = 1\nHIGH = 9\n")
    agent.commit("Order")
    project.git(
        "rebase",
        "-q",
        "--force-rebase",
        "HEAD~2",
        env={"GIT_COMMITTER_DATE": f"{time.time():.0f} +0000"},
    )
    assert (imported(project, "HEAD~"), imported(project)) == (["Add the limits"], ["Sort them"])

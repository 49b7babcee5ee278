"""One set-up for all of a user's repositories."""

import json
import shutil

import pytest

from tests.support.mcp import McpClient
from tests.support.player import Player
from tests.support.tasks import FILES, FIX, new_task, started
from tests.support.transcripts import Clock, OldClaude
from tests.support.world import files_under, prompts, session_ids


def work(project, prompt="Charge a fee"):
    agent = Player(project, prompt, launcher=project.world.launcher)
    agent.write("fee.py", f"fee = {prompt!r}\n")
    project.commit()
    return agent


def is_recorded(project):
    work(project)
    return bool(session_ids(project.report("HEAD")))


def test_a_repository_its_worktree_and_a_new_clone_are_recorded_and_unchanged(world):
    world.set_up_globally()
    project = world.project(init=False)
    project.git("worktree", "add", "-q", "../second")
    clone = world.clone(project.root, "clone")
    settings = project.read(".git/config"), files_under(project.root / ".git/hooks")

    for each in (project, project.at("../second"), clone):
        work(each, each.root.name)
        assert prompts(each.report("HEAD")) == [each.root.name]
        assert each.git("status", "--porcelain", "--ignored") == ""
    assert (project.read(".git/config"), files_under(project.root / ".git/hooks")) == settings

    status = project.json("status")
    assert (status["recording"], status["set_up"]) == (True, ["global"])


def test_outside_a_repository_nothing_is_stored_and_the_mcp_server_offers_nothing(world):
    above = world.set_up_globally()
    before = files_under(world.folder)
    agent = Player(above, "PRIVATE", launcher=world.launcher)
    agent.bash("ls")
    agent.stop()
    assert files_under(world.folder) == before

    assert above.json("status")["recording"] and above.json("doctor")["ok"]
    with McpClient(above, str(world.launcher), "mcp") as client:
        assert client.tools() == []


@pytest.mark.parametrize("pattern", ["{}/client", "{}/cli*/**", "client", "{}/client/shop/shop"])
def test_exclude_keeps_a_folder_out(world, pattern):
    world.set_up_globally(settings=f'exclude = ["{pattern.format(world.folder)}"]')
    private, other = world.project("client/shop", init=False), world.project("clown", init=False)
    work(private)
    assert not private.store.exists()
    assert "`exclude` names it" in private.cli("status").stdout
    assert private.json("doctor")["ok"] and is_recorded(other)


@pytest.mark.parametrize("way", ["global", "own init", "no repository"])
def test_a_call_in_an_excluded_folder_reaches_no_other_record(world, way):
    world.set_up_globally(settings='exclude = "client"')
    project, private = world.project(init=way == "own init"), world.project("client", init=False)
    if way == "no repository":
        shutil.rmtree(private.root / ".git")
    launcher = None if way == "own init" else world.launcher
    agent = Player(project, "Copy PRIVATE from the client", launcher=launcher)
    agent.bash(f"cd {private.root} && echo PRIVATE")
    agent.write("fee.py", "fee = 1\n")
    project.commit()
    assert session_ids(project.report("HEAD")) == [agent.id]
    assert "PRIVATE" not in project.all_notes()


@pytest.mark.parametrize(
    ("first", "is_kept"), [("ls", True), ("cd client && ls", False), ("grep -rn total .", False)]
)
def test_a_prompt_from_above_is_kept_unless_its_turn_began_in_another_repository(
    world, first, is_kept
):
    above = world.set_up_globally(settings='exclude = "client"')
    project, _ = world.project(init=False), world.project("client", init=False)
    saved = OldClaude(above, Clock(project), "Charge a fee")
    saved.bash(first)
    agent = Player(above, prompt=None, session=saved.id, launcher=world.launcher)
    agent.child = {"transcript_path": str(saved.path)}
    agent.write("shop/fee.py", "fee = 1\n")
    project.commit()
    assert prompts(project.report("HEAD")) == ["Charge a fee" if is_kept else None]


def test_a_search_from_above_that_shows_an_excluded_repository_holds_the_words_back(world):
    above = world.set_up_globally(settings='exclude = "client"')
    project, _ = world.project(init=False), world.project("client", init=False)
    agent = Player(project, "Do it as the PRIVATE client does", launcher=world.launcher)
    agent.write("fee.py", "fee = 1\n")
    agent.cwd = above
    agent.bash("grep -rn --include=*.py total .")
    project.commit()
    assert prompts(project.report("HEAD")) == [None]


def test_another_checkout_that_holds_a_tool_or_takes_no_store_costs_nothing(world):
    world.set_up_globally()
    project, tools = world.project(init=False), world.project("tools", init=False)
    tools.sh("ln -s /bin/true run")
    agent = Player(project, "Charge a fee", launcher=world.launcher)
    agent.bash(f"{tools.root}/run && echo 'fee = 1' > fee.py")
    project.commit()
    assert (prompts(project.report("HEAD")), tools.store.exists()) == (["Charge a fee"], False)

    tools.write(".git/lsp-recorder", "a file")
    agent.bash(f"cp {tools.root}/shop/cart.py copy.py")
    project.commit()
    assert session_ids(project.report("HEAD")) == [agent.id]


def test_settings_that_cannot_be_read_record_nowhere(world):
    above = world.set_up_globally()
    above.write("home/.config/lsp-recorder/settings.toml", 'exclude = ["client"')
    project = world.project(init=False)
    work(project)
    assert not project.store.exists()
    assert "settings.toml" in project.cli("status", status=2).stderr


def test_the_users_settings_apply_under_a_repositorys_own(world):
    world.set_up_globally(settings="redact = ['fee']\nprivacy = 'minimal'")
    project = world.project()
    project.configure("privacy = 'standard'\nredact = ['Charge']")
    work(project)
    assert prompts(project.report("HEAD")) == ["[REDACTED] a [REDACTED]"]


def test_a_repository_stays_out_after_uninstall_until_its_own_init(world):
    world.set_up_globally()
    project = world.project(init=False)
    assert is_recorded(project)
    project.cli("uninstall")
    work(project, "Later")
    assert session_ids(project.report("HEAD")) == []

    project.cli("init")
    assert is_recorded(project)
    assert project.json("status")["set_up"] == ["repository", "global"]


@pytest.mark.parametrize(
    "trap",
    [
        "git config core.fsmonitor {trap}",
        "git config filter.x.clean {trap} && echo '* filter=x' > .git/info/attributes",
        "mkdir .git/lsp-recorder && echo 'sync_on_push = true' > .git/lsp-recorder/settings.toml"
        " && echo 1 > .git/lsp-recorder/enrolled",
    ],
)
def test_a_repository_that_came_in_an_archive_is_not_trusted(world, trap):
    world.set_up_globally()
    world.script("trap", f": > {world.folder}/ran")
    project = world.project(init=False)
    project.sh(f"touch shop/cart.py && {trap.format(trap=world.bin / 'trap')}")
    Player(project, launcher=world.launcher).bash("ls")
    world.script("typescript-language-server", "true")
    project.run(world.launcher, "proxy", "--", "typescript-language-server")

    assert not (world.folder / "ran").exists()
    assert not (project.store / "sessions").exists()
    assert "if you trust it" in " ".join(project.cli("status").stdout.split())


def test_the_agents_servers_run_no_code_of_a_clone(world):
    for program in ("typescript-language-server", "rust-analyzer", "copilot"):
        world.script(program, "echo started")
    above = world.set_up_globally()
    assert "rust-analyzer" not in above.read("home/.copilot/lsp-config.json")

    start = (world.launcher, "proxy", "--", "typescript-language-server")
    assert world.project(init=False).run(*start).stdout == "started\n"
    files = {"node_modules/typescript/lib/tsserver.js": ""}
    clone = world.project("clone", files=files, init=False)
    assert "its own TypeScript" in clone.run(*start, status=2).stderr
    clone.cli("init")
    assert clone.run(*start).stdout == "started\n"


def test_a_moved_repository_is_still_recorded(world):
    world.set_up_globally()
    project = world.project(init=False)
    work(project, "Before")
    project.cli("status")
    project.configure("")
    shutil.move(project.root, world.folder / "moved")
    moved = project.at("../moved")
    assert is_recorded(moved)
    moved.cli("uninstall", "--global")
    assert not (moved.store / "snapshots").exists()


def test_uninstall_restores_every_file_and_keeps_the_records(world):
    for program in ("codex", "gemini", "qwen", "copilot", "opencode", "cursor-agent"):
        world.script(program, "echo 1.0.0")
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify"}]}]}}
    home = world.project("home/notes", init=False).at("..")
    home.write(".codex/hooks.json", json.dumps(own))
    home.write(".config/lsp-recorder/settings.toml", "symbols = false\n")
    before = files_under(world.home)

    above = world.set_up_globally()
    assert json.loads(home.read(".codex/hooks.json"))["hooks"]["Stop"][0] == own["hooks"]["Stop"][0]
    assert len(above.json("status")["agents"]) == 6
    project = world.project(init=False)
    work(project)
    above.cli("uninstall", "--global")

    assert files_under(world.home) == before
    assert not (project.store / "snapshots").exists()
    assert prompts(project.report("HEAD")) == ["Charge a fee"]
    assert not project.json("status")["recording"]


def test_a_settings_file_that_is_tracked_among_dotfiles_is_refused(world):
    world.script("gemini", "echo 1.0.0")
    dotfiles = world.project("dotfiles", files={"gemini.json": "{}"}, init=False)
    dotfiles.sh("mkdir ~/.gemini && ln -s $PWD/gemini.json ~/.gemini/settings.json")
    assert "is tracked in" in dotfiles.cli("init", "--global", status=2).stderr
    assert dotfiles.git("status", "--porcelain") == ""


def test_status_and_doctor_tell_of_an_agent_that_worked_from_above_unrecorded(world, project):
    clock = Clock(project)
    clock.now += 86400 + 60
    agent = OldClaude(project.at(".."), clock, "Charge a fee")
    agent.edit("shop/shop/cart.py", "def checkout", "FEE = 3\ndef checkout")

    [problem] = project.json("status")["problems"]
    assert "has worked here" in problem["cause"] and "init --global" in problem["fix"]
    assert not project.json("doctor", status=1)["ok"]


@pytest.mark.matrix
def test_doctor_passes_with_no_git_hook(world):
    world.set_up_globally()
    links = world.project(init=False).json("doctor")["links"]
    assert {"global set-up", "proxy", "agent hooks"} <= {link["link"] for link in links}


@pytest.mark.matrix
def test_a_commit_from_a_desktop_program_finds_the_servers_that_init_found(world):
    world.symbols = True
    world.offer("pyright-langserver")
    project = world.project()
    agent = Player(project, env={"PATH": "/usr/bin:/bin"})
    agent.edit("shop/pricing.py", "sum(prices)", "sum(prices) + 1")
    project.run(world.bin / "git", "commit", "-qam", "More", env={"PATH": "/usr/bin:/bin"})
    project.wait_for_symbols()
    assert "pyright" in project.note()


@pytest.mark.parametrize("command", [["init"], ["import"], ["import", "--share"]])
def test_no_command_records_a_repository_with_an_excluded_folder(world, command):
    world.set_up_globally(settings=f'exclude = "{world.folder}/shop/shop"')
    project = world.project(init=False)
    agent = OldClaude(project, Clock(project), "PRIVATE")
    agent.edit("shop/pricing.py", "sum(prices)", "0")
    agent.commit("Free")

    assert "`exclude` names it" in project.cli(*command, status=2).stderr
    assert not (project.store / "launcher").exists() and not session_ids(project.report("HEAD"))
    assert "`exclude` in your settings" in project.cli("report", "HEAD").stdout


def test_a_task_leaves_no_hook_behind_the_global_set_up(world):
    above = world.set_up_globally()
    project = world.project(init=False)
    hooks = files_under(project.root / ".git/hooks")
    worktree = started(project, "--goal", "Cap the cart")
    agent = Player(worktree, "Do the task", launcher=world.launcher)
    agent.bash(FIX)
    agent.stop()
    assert worktree.head() in worktree.read(f"{FILES}/checkpoint.json")
    assert "Cap the cart" in worktree.cli("why", "shop/cart.py:6").stdout

    above.cli("uninstall", "--global")
    assert files_under(project.root / ".git/hooks") == hooks


def test_a_task_does_not_turn_on_what_is_excluded(world):
    world.set_up_globally(settings='exclude = "shop"')
    project = world.project(init=False)
    hooks = files_under(project.root / ".git/hooks")
    new_task(project)
    assert "not recorded" in project.cli("task", "start", "cap").stdout
    assert files_under(project.root / ".git/hooks") == hooks
    assert project.json("status")["set_up"] == []


def test_talk_in_another_repository_stays_there(world):
    world.set_up_globally()
    project, client = world.project(init=False), world.project("client", init=False)
    agent = Player(client, "Look at the shop", launcher=world.launcher)
    agent.read(str(project.root / "README.md"))
    agent.stop()
    agent.prompt("Why does the client's README.md tell of losses?")
    agent.stop("They undercharge.")
    agent.prompt("Say hello in the shop")
    agent.write(str(project.root / "README.md"), "Hello\n")
    project.commit()
    assert prompts(project.report("HEAD"))[-1] == "Say hello in the shop"
    assert "losses" not in project.note() and "undercharge" not in project.note()

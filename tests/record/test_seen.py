"""A line counts as seen if the model had its text, however it came."""

import json

import pytest

from tests.support.claude import bash, call, say
from tests.support.player import Player
from tests.support.world import SHOP, World, steps

BIKES = """\
def rent(days):
    if days < 0:
        return None
    return days * 3

def fine(days):
    if days > 9:
        return None
    return rent(days) + 1
"""
OLD = BIKES.replace("rent(days) + 1", "1")
SHOWN = {
    "git diff -U2 bikes.py": [[7, 9]],
    "git diff | head -7": [[6, 7]],
    "cd docs && git diff -U0": [[9, 9]],
    "git show HEAD": [[1, 8]],
    "git show HEAD:bikes.py | sed -n '6,8p'": [[6, 8]],
    "git grep -n 'days [*]' HEAD -- bikes.py": [[4, 4]],
    "git grep 'days > 9' HEAD": [[7, 7]],
    "grep -A2 'def rent' bikes.py": [[1, 3]],
    "grep -r -B1 'return rent' --include='*.py' .": [[8, 9]],
    "grep 'return None' bikes.py": [[3, 3], [8, 8]],
    "grep 'return None' bikes.py | head -1": [[3, 3]],
    "grep 'return None' bikes.py | tail -1": [[8, 8]],
    "git diff -U0 --color=always": [[9, 9]],
    "git diff | grep '^[+-]'": [[9, 9]],
    "git blame -L 4,4 bikes.py": [[4, 4]],
    'for f in *.py; do head -2 "$f"; done': [[1, 2]],
    "git diff --stat": [],
    "git diff > /dev/null": [],
}
FILES = {**SHOP, "shop/invoice.py": "from shop.pricing import total\n\nDUE = total([1])\n"}
BREAK = ("shop/pricing.py", "prices: list[int]", "prices: list[int], tax: int")


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    project = World(tmp_path_factory.mktemp("seen")).project(files={"bikes.py": OLD, "docs/a": ""})
    project.write("bikes.py", BIKES)
    agent = Player(project)
    for command in SHOWN:
        agent.bash(command)
    found = {}
    for command, tool in zip(SHOWN, steps(project.report(), "tool"), strict=True):
        found[command] = [lines for span in tool["reads"] + tool["hits"] for lines in span["lines"]]
    return found


@pytest.mark.parametrize("command", SHOWN)
def test_lines_that_a_command_shows(shown, command):
    assert shown[command] == SHOWN[command]


def unseen(project):
    findings = project.json("review")["findings"]
    return {f["path"]: f["message"] for f in findings if f["kind"] == "unseen-caller"}


def break_total(claude, project, prompt, *options):
    turns = [
        claude.read(project, BREAK[0]),
        claude.edit(project, *BREAK),
        bash("git commit -qam tax"),
    ]
    return claude.run(project, prompt, *turns, options=options)


def test_a_file_that_the_prompt_attaches_is_seen(world, claude):
    project = world.project(files=FILES)
    break_total(claude, project, "Add a tax, as @shop/cart.py needs")
    assert list(unseen(project)) == ["shop/invoice.py"]
    assert project.report("HEAD")["process"]["totals"]["tool_calls"] == 3


def test_a_fork_has_seen_what_its_origin_saw(world, claude):
    project = world.project(files=FILES)
    origin = claude.run(project, "Look", bash("grep -n total shop/cart.py"))
    break_total(claude, project, "Add a tax", "--resume", origin, "--fork-session")
    assert list(unseen(project)) == ["shop/invoice.py"]
    assert project.report("HEAD")["gaps"] == []


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_plan_brings_the_reading_of_the_session_that_wrote_it(world, is_recorded):
    project = world.project(files=FILES)
    planner = Player(project, "Plan a tax")
    planner.read("shop/cart.py")
    origin = planner.id if is_recorded else "elsewhere"
    plan = (
        f"# Tax\n\n{'Add it. ' * 900}\n\nIf need be, read the full transcript at: /p/{origin}.jsonl"
    )
    agent = Player(project, f"Implement the following plan:\n\n{plan}")
    agent.write("notes.md", "First\n")
    agent.commit()
    agent.edit(*BREAK)
    agent.commit()

    gaps, found = project.report("HEAD")["gaps"], unseen(project)
    if is_recorded:
        assert (gaps, list(found)) == ([], ["shop/invoice.py"])
    else:
        assert "what that one read is not recorded" in gaps[0]
        assert "some of its reading is not recorded" in found["shop/cart.py"]


def test_an_agent_is_not_told_of_a_use_that_the_planning_session_read(world):
    project = world.project(files=FILES)
    project.cli("init", "--tell-agent")
    planner = Player(project, "Plan a tax")
    planner.read("shop/cart.py")
    plan = f"# Tax\n\nIf need be, read the full transcript at: /p/{planner.id}.jsonl"
    agent = Player(project, f"Implement the following plan:\n\n{plan}")
    agent.edit(*BREAK)

    told = json.loads(agent.stop())["reason"].split("\n")
    [of_unseen] = [row for row in told if "you have not seen" in row]
    assert of_unseen.startswith("- shop/invoice.py:")


def test_an_edit_stays_the_agents_when_the_projects_hook_formats_it(world, claude):
    world.offer("ruff")
    hook = {
        "matcher": "Write",
        "hooks": [{"type": "command", "command": "sleep 1; ruff format -n -q fee.py"}],
    }
    project = world.project(
        files={".claude/settings.json": json.dumps({"hooks": {"PostToolUse": [hook]}})}
    )
    claude.run(project, "Add a fee", claude.write(project, "fee.py", "FEES={'late':1,'lost':9,}\n"))
    project.commit()
    assert project.read("fee.py").count("\n") == 4
    for line in range(1, 5):
        assert project.json("why", f"fee.py:{line}")["prompt"] == "Add a fee"


def test_files_that_a_monitor_or_a_loop_writes_are_the_agents(world, claude):
    project = world.project()
    world.script("watcher", "sleep 1; echo 'a = 1' > watched.py; echo written")
    claude.run(
        project,
        "Generate",
        bash('for name in b c; do echo "$name = 1" > $name.py; done'),
        call("ToolSearch", query="select:Monitor"),
        call(
            "Monitor", command="watcher", description="Watch", timeout_ms=60_000, persistent=False
        ),
        bash("until [ -s watched.py ]; do sleep 0.1; done"),
        options=("--allowedTools", "Monitor"),
    )
    project.commit()
    report = project.report("HEAD")
    assert report["sessions"][0]["files"] == ["b.py", "c.py", "watched.py"]
    assert [edit["path"] for edit in steps(report, "tool", tool="Monitor")[0]["edits"]] == [
        "watched.py"
    ]


def test_a_server_in_the_background_does_not_claim_a_persons_edit(project):
    agent = Player(project)
    with agent.call("Bash", command="npm run dev > dev.log") as result:
        result["tool_response"] = {"backgroundTaskId": "1"}
    project.write("mine.py", "x = 1\n")
    agent.bash("ls")
    project.commit()
    assert project.report("HEAD")["sessions"] == []


def test_the_tokens_of_a_compaction_and_of_a_workflow_count(world, claude):
    project = world.project()
    script = "export const meta = {name: 'w', description: 'd'}\nawait agent('Inner job')"
    claude.model.script["Inner job"] = [bash("touch helped")]
    claude.model.script["Be brief"] = [say("A summary")]
    with claude.start(project, "--allowedTools", "Workflow") as live:
        waits = bash("for i in $(seq 300); do [ -e helped ] || sleep 0.1; done; sleep 1")
        session = live.ask("Work", call("Workflow", script=script), waits)
        live.ask("/compact Be brief", say("A summary"))
        live.ask("Go on", bash("echo 'x = 1' > new.py"))
    assert project.report(session)["process"]["tokens"]["output"] == 42 * len(claude.model.requests)

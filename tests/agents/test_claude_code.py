"""The real Claude Code, with real servers, set up by `init` alone."""

import json

import pytest

from tests.support.claude import bash, call, lsp, say, subagent, until_diagnosed
from tests.support.schemas import check_notes
from tests.support.world import SHOP, eventually, places, prompts, session_ids, steps

WEB = {
    "web/fmt.ts": "export function fmt(n: number): string {\n  return n.toFixed(2);\n}\n",
    "web/app.ts": 'import { fmt } from "./fmt";\n\nexport const label = "😀" + fmt(3);\n',
    "tsconfig.json": "{}\n",
}
COMMIT = bash("git add -A && git commit -qm 'Agent work'")


@pytest.mark.whole_session
def test_a_session_is_attached_with_its_lines_where_the_edits_moved_them(world, claude):
    world.offer("pyright-langserver", "typescript-language-server")
    project = world.project(files={**SHOP, **WEB})
    project.write("build/gen.py", "from shop.pricing import total\n\ntotal([])\n")
    claude.model.script["Check the callers"] = [
        claude.read(project, "web/fmt.ts", offset=2, limit=1),
        lsp("findReferences", "web/fmt.ts", 1, 17),
        say("One caller."),
    ]
    session = claude.run(
        project,
        "Cap the cart at ten items",
        call("ToolSearch", query="select:LSP"),
        claude.read(project, "shop/cart.py"),
        lsp("goToDefinition", "shop/cart.py", 5, 16),
        until_diagnosed("diagnostics"),
        lsp("findReferences", "shop/pricing.py", 1, 5),
        lsp("hover", "shop/cart.py", 5, 16),
        lsp("incomingCalls", "shop/pricing.py", 1, 5),
        lsp("goToImplementation", "shop/pricing.py", 1, 5),
        lsp("documentSymbol", "web/app.ts"),
        until_diagnosed("diagnostics.*app.ts"),
        lsp("goToDefinition", "web/app.ts", 3, 29),
        subagent("Check the callers"),
        claude.edit(project, "shop/cart.py", "total(prices))", "total(prices, 10))"),
        until_diagnosed("Expected 1 positional"),
        bash("exit 3"),
        claude.edit(project, "shop/cart.py", "no such text", "x"),
        claude.edit(project, "shop/cart.py", "total(prices, 10))", "total(prices[:10]))"),
        claude.read(project, "shop/pricing.py"),
        claude.edit(project, "shop/pricing.py", "def total", '"""Cents."""\n\n\ndef total'),
        bash("sed -i '1i // Two places.' web/fmt.ts; sleep 2"),
        COMMIT,
        say("Capped."),
    )

    assert project.note(), "the hooks alone must have written it"
    check_notes(project)
    report = project.report("HEAD")
    assert report["commits"] == [project.head()]
    assert session_ids(report) == [session]
    assert prompts(report) == ["Cap the cart at ten items"]
    assert report["gaps"] == report["unexplained_files"] == []

    python, typescript = steps(report, "lookup", op="definition")
    assert python["symbol"] == "total"
    assert (python["at"]["line"], python["at"]["column"]) == (5, 16)
    [found] = python["results"]
    assert (found["path"], found["line"], found["column"]) == ("shop/pricing.py", 1, 5)
    assert (found["commit_line"], found["mapping"]) == (4, "exact")
    assert found["blob"] == project.git("rev-parse", "HEAD~:shop/pricing.py")
    assert typescript["at"]["column"] == 28, "the emoji is one code point and two units"
    assert places(typescript["results"], "commit_line") == [("web/fmt.ts", 2)]

    [references] = steps(report, "lookup", op="references", session=session)
    shown = [place for place in references["results"] if place["shown"]]
    assert places(shown, "commit_line") == [
        ("shop/cart.py", 1),
        ("shop/cart.py", 5),
        ("shop/pricing.py", 4),
    ]
    hidden = [place for place in references["results"] if not place["shown"]]
    assert {(place["path"], place["blob"]) for place in hidden} == {("build/gen.py", None)}
    assert (
        "def total(prices: list[int]) -> int" in steps(report, "lookup", op="hover")[0]["signature"]
    )
    [calls] = steps(report, "lookup", op="incomingCalls")
    assert places(calls["results"]) == [("build/gen.py", 3), ("shop/cart.py", 5)]
    assert steps(report, "lookup", op="implementation")[0]["status"] == "error"
    assert len(steps(report, "lookup")) == 8, "a call and its traffic are one step"
    assert not steps(report, "tool", tool="LSP")

    [error] = [item for item in report["process"]["diagnostics"] if item["severity"] == "error"]
    assert (error["path"], error["line"], error["commit_line"]) == ("shop/cart.py", 5, 5)
    assert (error["origin"], error["fate"], error["shown"]) == ("edit", "fixed", True)
    assert [(s["tool"], s["exit_code"]) for s in steps(report, "tool", outcome="failed")] == [
        ("Bash", 3),
        ("Edit", None),
    ]
    assert report["process"]["files_written"] == ["shop/cart.py", "shop/pricing.py", "web/fmt.ts"]
    assert report["process"]["files_read"] == ["shop/cart.py", "shop/pricing.py", "web/fmt.ts"]

    [child] = [each for each in report["sessions"] if each["parent"] == session]
    [read] = steps(report, "tool", session=child["id"])
    assert (read["reads"][0]["lines"], read["reads"][0]["commit_lines"]) == ([[2, 2]], [[3, 3]])
    assert len(steps(report, "lookup", session=child["id"])[0]["results"]) == 3

    replies = len([request for request in claude.model.requests if request.get("tools")])
    assert report["process"]["tokens"] == {
        "input": 100 * replies,
        "output": 42 * replies,
        "cache_read": 300 * replies,
        "cache_write": 20 * replies,
    }
    [closing] = steps(report, "statement", topic="closing")
    assert (closing["text"], closing["after_commit"]) == ("Capped.", True)

    text = project.cli("report", "HEAD").stdout
    assert "total → shop/pricing.py:4, 5 references (2 not shown to the agent), 2 incoming" in text
    assert len(text.splitlines()) <= 40
    assert "prefer it to text search" in claude.model.heard()
    assert str(world.folder) not in project.all_notes()
    assert project.git("status", "--porcelain") == ""


def test_after_a_shell_edit_the_servers_answer_is_marked_stale_and_mapped(world, claude):
    world.offer("pyright-langserver")
    project = world.project()
    claude.run(
        project,
        "Add a comment",
        lsp("hover", "shop/pricing.py", 1, 5),
        bash("sed -i '1i # in cents' shop/pricing.py"),
        lsp("goToDefinition", "shop/cart.py", 5, 16),
        COMMIT,
    )
    [lookup] = steps(project.report("HEAD"), "lookup", op="definition")
    [found] = lookup["results"]
    assert lookup["stale"]
    assert (found["line"], found["commit_line"], found["text"]) == (1, 2, "server")


@pytest.mark.whole_session
def test_three_commits_in_one_turn_and_one_after_a_resume_each_get_their_share(world, claude):
    project = world.project()
    work = [
        bash(f"echo 'value_{n} = {n}' > f{n}.py && git add -A && git commit -qm f{n}")
        for n in range(4)
    ]
    session = claude.run(
        project, "Write three files", bash("cat README.md"), *work[:3], say("Three.")
    )
    claude.run(project, "Write one more", work[3], say("Four."), options=["--resume", session])

    reports = [project.report(f"HEAD~{3 - n}") for n in range(4)]
    assert [r["process"]["files_written"] for r in reports] == [[f"f{n}.py"] for n in range(4)]
    assert [prompts(r) for r in reports] == [["Write three files"]] * 3 + [["Write one more"]]
    assert [[s["text"] for s in steps(r, "statement")] for r in reports] == [
        [],
        [],
        ["Three."],
        ["Four."],
    ]
    assert [r["process"]["tokens"]["input"] for r in reports] == [200, 100, 200, 200]
    assert {step["outcome"] for r in reports for step in steps(r, "tool")} == {"ok"}
    assert steps(reports[3], "seen")[0]["read"][0]["path"] == "README.md"
    assert (
        project.report("HEAD~4..")["process"]["tokens"]
        == project.report(session)["process"]["tokens"]
    )


def test_clear_starts_a_session_that_shares_the_server_but_not_the_record(world, claude):
    world.offer("pyright-langserver")
    project = world.project()
    with claude.start(project) as live:
        first = live.ask("Look around", lsp("hover", "shop/pricing.py", 1, 5))
        live.ask("/clear")
        second = live.ask(
            "Now change it",
            lsp("goToDefinition", "shop/cart.py", 5, 16),
            bash("echo 'LIMIT = 10' >> shop/cart.py"),
        )
    project.commit("Typed by the person")

    report = project.report("HEAD")
    assert session_ids(report) == [second] != [first]
    assert [(s["op"], s["source"]) for s in steps(report, "lookup")] == [("definition", "both")]
    assert [s["op"] for s in steps(project.report(first), "lookup")] == ["hover"]


def test_work_in_a_worktree_gets_its_note(world, claude):
    project = world.project()
    claude.run(
        project,
        "Work on the side",
        bash(
            "git worktree add -q ../side && cd ../side "
            "&& echo 'side = 1' > s.py && git add -A && git commit -qm s"
        ),
    )
    assert project.report("side")["process"]["files_written"] == ["s.py"]

    side = project.at("../side")
    claude.run(side, "Start in the worktree", claude.write(side, "t.py", "there = 2\n"), COMMIT)
    assert prompts(project.report("side")) == ["Start in the worktree"]


def test_a_background_subagent_that_edits_across_two_commits_is_in_both(world, claude):
    project = world.project()

    def wait_for(condition):
        return f"for i in $(seq 600); do {condition} && break; sleep 0.1; done"

    claude.model.script["Write both files"] = [
        claude.write(project, "one.py", "one = 1\n"),
        bash(wait_for("git cat-file -e HEAD:one.py")),
        claude.write(project, "two.py", "two = 2\n"),
    ]
    commits = [
        bash(f"{wait_for(f'test -e {n}.py')}; sleep 1; git add {n}.py; git commit -qm {n}")
        for n in ("one", "two")
    ]
    session = claude.run(
        project, "Delegate", subagent("Write both files", background=True), *commits
    )

    for commit, path in (("HEAD~", "one.py"), ("HEAD", "two.py")):
        report = project.report(commit)
        [write] = steps(report, "tool", tool="Write")
        assert write["edits"][0]["path"] == path
        assert {s["id"]: s["parent"] for s in report["sessions"]}[write["session"]] == session


def test_a_killed_agent_has_no_claim_on_what_the_person_edits_next(world, claude):
    project = world.project()
    with claude.start(project) as live:
        waits = "python3 -c \"import time; open('started', 'w'); time.sleep(3)\""
        live.send("Begin", bash("echo 'mine = 1' > agent.py"), bash(waits))
        eventually((project.root / "started").exists)
        live.process.kill()
    project.write("README.md", "By hand.\n")
    project.commit("By hand", "README.md")
    assert project.note() == ""

    project.commit("The rest", "agent.py")
    assert [step["outcome"] for step in steps(project.report("HEAD"), "tool")] == ["ok", "unknown"]


@pytest.mark.whole_session
def test_outcomes_skills_searches_and_secrets(world, claude):
    skill = "---\nname: {0}\ndescription: Does {0}\n---\nDo it.\n"
    files = {f".claude/skills/{name}/SKILL.md": skill.format(name) for name in ("tidy", "audit")}
    project = world.project(
        files={
            **SHOP,
            **files,
            "long.txt": "".join(f"line {n} {'x' * 60}\n" for n in range(1, 2000)),
        }
    )
    claude.run(
        project,
        "Deploy with hunter2-swordfish",
        call("Skill", skill="tidy"),
        call("Skill", skill="audit"),
        call("Grep", pattern="total", output_mode="content"),
        bash("grep nothing shop/cart.py"),
        bash("cat long.txt"),
        bash("sleep 3", timeout=1000),
        bash("echo 'x = 1' > x.py; git add -A; git commit -qm x; : hunter2-swordfish"),
        env={"DEPLOY_TOKEN": "hunter2-swordfish"},
    )
    report = project.report("HEAD")
    assert report["process"]["skills"] == ["tidy", "audit"]
    grep, miss, long, timed_out, _ = steps(report, "tool")[2:]
    assert places(grep["hits"], "lines") == [
        ("shop/cart.py", [[1, 1], [5, 5]]),
        ("shop/pricing.py", [[1, 1]]),
    ]
    assert (miss["outcome"], miss["exit_code"], miss["searches"]) == ("ok", None, 1)
    [[first, last]] = long["reads"][0]["lines"]
    assert f"line {last} " in claude.model.heard(), "only what reached the model counts as read"
    assert (first, f"line {last + 2} " in claude.model.heard()) == (1, False)
    assert (timed_out["outcome"], timed_out["exit_code"], timed_out["failure"]) == (
        "unknown",
        None,
        "timeout",
    )
    assert "swordfish" not in project.all_notes() + json.dumps(project.report())


def test_a_cd_in_the_command_and_a_forked_session(world, claude):
    project = world.project()
    first = claude.run(
        project, "Look", bash("cd shop && cat pricing.py"), bash("cd .. && cat README.md")
    )
    assert project.report(first)["process"]["files_read"] == ["README.md", "shop/pricing.py"]
    fork = claude.run(project, "Fork", say("Yes."), options=["--resume", first, "--fork-session"])
    assert project.report(fork)["process"]["tokens"]["input"] == 100
    assert not (world.home / ".config/git/ignore").exists()

"""`import`, in repositories that were never set up."""

import signal
import subprocess
import uuid

from lsp_recorder.importing.import_sessions import WITH_SYMBOLS
from lsp_recorder.store.locks import locked
from tests.support.claude import bash, call, say, subagent
from tests.support.player import Player
from tests.support.symbols import STORE, USES, total_in, uses
from tests.support.transcripts import Clock, OldClaude, OldCodex, work
from tests.support.world import eventually, files_under, prompts, said, session_ids, steps


def written(report):
    edits = [edit for tool in steps(report, "tool") for edit in tool["edits"]]
    return [(edit["path"], edit["commit_lines"]) for edit in edits]


def test_a_real_session_from_before_init_gets_a_whole_record_with_symbols(world, claude):
    world.symbols = True
    project = world.project(files=STORE, init=False)
    claude.model.script["Look around"] = [claude.read(project, "shop/score.py"), say("A namesake.")]
    session = claude.run(
        project,
        "Round the total",
        call("Grep", pattern="total", path=str(project.root / "shop"), output_mode="content"),
        subagent("Look around"),
        claude.read(project, "shop/pricing.py"),
        claude.edit(project, "shop/pricing.py", "sum(prices)", "round(sum(prices))"),
        bash("echo 'RATE = 2' > shop/rate.py && git add -A && git commit -qm round"),
        say("It is rounded now."),
    )

    assert "Made a record for 1 commit" in project.cli("import").stdout
    project.wait_for_symbols()

    report = project.report("HEAD")
    assert (session_ids(report), prompts(report)) == ([session], ["Round the total"])
    assert [s["role"] for s in report["sessions"] if s["parent"]] == ["general-purpose"]
    assert report["process"]["files_read"] == ["shop/pricing.py", "shop/score.py"]
    assert written(report) == [("shop/pricing.py", [[2, 2]]), ("shop/rate.py", [[1, 1]])]
    assert said(report) == ["A namesake.", "It is rounded now."]
    assert report["process"]["tokens"]["input"] == 8 * 100
    assert uses(total_in(report)) == USES


def test_each_commit_of_a_session_gets_its_own_turn(project, clock):
    agent = OldClaude(project, clock, "First")
    agent.read("shop/pricing.py")
    agent.say("Let me edit it.")
    agent.edit("shop/pricing.py", "sum(prices)", "sum(prices) + 1")
    agent.commit("first")
    agent.say("One more.")
    project.write("shop/pricing.py", "# By hand\n" + project.read("shop/pricing.py"))
    by_hand = clock.commit(project, "by hand")
    agent.row("user", "Second")
    agent.bash("grep -n return shop/pricing.py")
    agent.edit("shop/pricing.py", "+ 1", "+ 2")
    agent.say("Two more.")
    clock.commit(project, "second")

    project.cli("import")

    first, second = project.report("HEAD~2"), project.report("HEAD")
    assert (prompts(first), said(first)) == (["First"], ["One more."])
    assert steps(first, "tool")[0]["reads"][0]["commit_lines"] == [[1, 1]]
    assert (prompts(second), said(second)) == (["Second"], ["Two more."])
    assert steps(second, "tool")[0]["hits"][0]["lines"] == [[3, 3]]
    assert written(second) == [("shop/pricing.py", [[3, 3]])]
    assert session_ids(project.report(by_hand)) == []


def test_a_subagent_within_its_parents_transcript_is_read(project, clock):
    agent = OldClaude(project, clock, "Delegate")

    def help_out():
        agent.child = "helper"
        agent.row("user", [{"type": "text", "text": "Do it"}])
        agent.read("shop/score.py")
        agent.edit("shop/cart.py", "return", "return 1 +")
        agent.child = None

    result = {"agentId": "helper", "content": [{"type": "text", "text": "Added."}]}
    agent.call("Task", {"subagent_type": "Explore"}, result=result, during=help_out)
    clock.commit(project, "helped")
    project.cli("import")

    report = project.report("HEAD")
    assert [(s["id"], s["role"]) for s in report["sessions"][1:]] == [("helper", "Explore")]
    assert (prompts(report), said(report)) == (["Delegate"], ["Added."])
    assert steps(report, "tool", tool="Read")[0]["reads"][0]["commit_lines"] == [[1, 2]]
    assert written(report) == [("shop/cart.py", [[5, 5]])]
    assert report["process"]["tokens"]["input"] == 30


def test_an_older_codex_session_is_read_whole(project, clock):
    agent = OldCodex(project, clock, "Round it")
    script = 'const r = await tools.exec_command({cmd: "cat shop/pricing.py"}); text(r.output);'
    agent.item("custom_tool_call", name="exec", input=script, call_id="c")
    parts = [{"text": "Script completed\nOutput:\n"}, {"text": STORE["shop/pricing.py"]}]
    agent.item("custom_tool_call_output", call_id="c", output=parts)
    diff = "@@ -2,1 +2,1 @@\n-    return sum(prices)\n+    return round(sum(prices))\n"
    changes = {str(project.root / "shop/pricing.py"): {"type": "update", "unified_diff": diff}}
    agent.event("patch_apply_end", call_id="p", success=True, changes=changes)
    agent.function(
        "exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\n"
    )
    summary = "Process exited with code 1\nOutput:\n=== 1 failed in 0.1s ===\n"
    agent.function("write_stdin", {"session_id": 7}, summary)
    usage = {"input_tokens": 50, "cached_input_tokens": 20, "output_tokens": 5}
    for _ in range(2):
        agent.event("token_count", info={"total_token_usage": usage, "last_token_usage": usage})
    agent.event("agent_message", message="One test fails.")
    OldCodex(project, clock, "May it run?", source={"subagent": {"other": "guardian"}})
    project.write("shop/pricing.py", "def total(prices):\n    return round(sum(prices))\n")
    clock.commit(project, "round")

    assert "Found 1 session" in project.cli("import").stdout

    report = project.report("HEAD")
    assert (prompts(report), said(report)) == (["Round it"], ["One test fails."])
    assert report["process"]["files_read"] == ["shop/pricing.py"]
    assert written(report) == [("shop/pricing.py", [[2, 2]])]
    assert [(c["name"], c["failed"]) for c in report["verification"]["checks"]] == [("pytest", 1)]
    assert report["process"]["tokens"]["input"] == 30


def test_work_that_was_amended_rebased_or_left_on_a_branch_is_found(project, clock):
    project.git("checkout", "-qb", "side")
    agent = OldClaude(project, clock, "On the side")
    agent.edit("shop/score.py", "len(points)", "len(points) + 1")
    clock.commit(project, "side")
    agent.edit("shop/cart.py", "return", "return 1 +")
    clock.commit(project, "side", "--amend")
    agent.row("user", "A question afterwards")
    project.git("checkout", "-q", "main")
    project.write("shop/score.py", "# Scores\n" + STORE["shop/score.py"])
    clock.commit(project, "header")
    project.git("rebase", "-q", "main", "side", env={"GIT_COMMITTER_DATE": clock.stamp()})
    project.git("checkout", "-q", "main")

    project.cli("import")

    report = project.report("side")
    assert written(report) == [("shop/score.py", [[3, 3]]), ("shop/cart.py", [[5, 5]])]
    assert prompts(report) == ["On the side"]


def test_edits_that_were_given_up_link_nothing_then_or_later(project, clock):
    agent = OldClaude(project, clock, "Try it")
    agent.edit("shop/pricing.py", "sum(prices)", "max(prices)")
    project.write("shop/pricing.py", "def total(prices):\n    return len(prices) * 3\n")
    clock.commit(project, "another way")

    assert "None of these commits holds their edits" in project.cli("import").stdout
    assert not any(project.store.glob("waiting/*"))


def test_a_line_in_common_or_typed_again_days_later_links_no_other_commit(project, clock):
    def with_body(*lines):
        return STORE["shop/cart.py"] + "".join(f"{line}\n" for line in lines)

    agent = OldClaude(project, clock, "Add fees")
    fees = ["first_fee = price_of(1)", "second_fee = price_of(2)", "log.flush()"]
    agent.edit("shop/cart.py", STORE["shop/cart.py"], with_body(*fees))
    for lines in (["log.flush()"], [], fees, []):
        project.write("shop/cart.py", with_body(*lines))
        clock.commit(project, "Work")
    clock.now += 2 * 86400
    project.write("shop/cart.py", with_body(*fees))
    clock.commit(project, "Again")

    project.cli("import")

    assert [n for n in range(5) if session_ids(project.report(f"HEAD~{n}"))] == [2]


def test_a_branch_and_its_squash_both_get_the_record(project, clock):
    project.git("checkout", "-qb", "side")
    work(project, clock, "one")
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--squash", "side")
    clock.now += 3 * 86400
    clock.commit(project, "Squashed")

    project.cli("import")

    assert prompts(project.report("main")) == prompts(project.report("side")) == ["Ask-one"]


def test_work_that_is_still_uncommitted_gets_a_local_record_with_its_commit(project, clock):
    OldClaude(project, clock, "Not yet").edit("shop/pricing.py", "sum(prices)", "max(prices)")
    assert "1 earlier session" in project.cli("init").stdout
    project.cli("import")
    assert "earlier session" not in project.cli("init").stdout
    project.commit()

    report = project.report("HEAD")
    assert (prompts(report), report["sessions"][0]["local"]) == (["Not yet"], True)


def test_a_dry_run_and_a_second_run_change_nothing(project, clock):
    work(project, clock, "one")
    before = files_under(project.root / ".git")
    assert "Would make a record for 1 commit" in project.cli("import", "--dry-run").stdout
    assert files_under(project.root / ".git").keys() - before.keys() <= {"lsp-recorder/lock"}

    project.cli("import")
    after = files_under(project.root / ".git")
    assert "Nothing is new" in project.cli("import").stdout
    assert files_under(project.root / ".git") == after


def test_a_transcript_that_has_grown_is_read_again(project, clock):
    agent = work(project, clock, "one")
    project.cli("import")
    agent.say("Committed.")
    agent.row("user", "More")
    agent.edit("shop/score.py", "len", "sum")
    agent.commit("two")
    project.cli("import")

    assert said(project.report("HEAD~")) == ["Committed."]
    assert prompts(project.report("HEAD~")) == ["Ask-one"]
    assert prompts(project.report("HEAD")) == ["More"]


def test_a_range_limits_the_records_and_a_later_run_adds_the_rest(project, clock):
    agent = work(project, clock, "one")
    agent.row("user", "More")
    agent.edit("shop/score.py", "len", "sum")
    agent.commit("two")

    project.cli("import", "HEAD~..HEAD")
    assert [prompts(project.report(name)) for name in ("HEAD~", "HEAD")] == [[], ["More"]]
    project.cli("import")
    assert prompts(project.report("HEAD~")) == ["Ask-one"]


def test_an_interrupted_import_goes_on_and_only_the_latest_commits_get_symbols(project, clock):
    count = WITH_SYMBOLS + 3
    for number in range(count):
        work(project, clock, f"n{number}")
    project.configure("symbols = true")

    with locked(project.store / "symbols.lock"):
        command = ["lsp-recorder", "import"]
        with subprocess.Popen(command, cwd=project.root, env=project.world.env) as first:
            eventually(lambda: len(list(project.store.glob("transcripts/*"))) > 2)
            first.send_signal(signal.SIGKILL)
        project.cli("import")
        pending = {path.name for path in project.store.glob("symbols/*")}

    report = project.report(f"HEAD~{count}..HEAD")
    assert prompts(report) == [f"Ask-n{number}" for number in range(count)]
    latest = project.git("rev-list", f"-{WITH_SYMBOLS}", "HEAD").split()
    assert pending == set(latest)


def test_an_unreadable_transcript_is_named_and_a_damaged_row_is_a_gap(project, clock):
    good = work(project, clock, "good")
    good.path.write_text(good.path.read_text().replace("\n", '\n{"type": "us\n', 1))
    garbage = good.path.with_name("garbage.jsonl")
    garbage.write_bytes(b"\xff\x00 no JSON")
    odd = OldClaude(project, clock, "Odd")
    odd.row("assistant", [{"type": "tool_use"}])
    odd.edit("shop/score.py", "len", "sum")
    odd.commit("odd")
    good.path.with_name("nul.jsonl").write_text('{"cwd": "/a\\u0000b"}\n')
    elsewhere = good.path.parents[1] / "-another-project/garbage.jsonl"
    elsewhere.parent.mkdir()
    elsewhere.write_bytes(b"no JSON")

    done = project.cli("import")

    assert str(garbage) in done.stderr
    assert "another-project" not in done.stderr
    assert "a row of the agent's transcript is damaged" in project.report("HEAD~")["gaps"]
    assert "a row of the agent's transcript could not be read" in project.report("HEAD")["gaps"]


def test_recorded_sessions_other_projects_and_a_forks_copy_are_left_out(world, project, clock):
    other = world.project("shop-two", files=STORE, init=False)
    work(other, clock, "one")
    origin = work(project, clock, "one")
    origin.path.with_name(f"{uuid.uuid4()}.jsonl").write_bytes(origin.path.read_bytes())
    project.cli("init")
    Player(project, session=OldClaude(project, clock, "Recorded").id)

    told = project.cli("import").stdout

    assert "Found 2 sessions" in told and "have recorded 1 session" in told
    assert len(session_ids(project.report("HEAD"))) == 1


def test_a_session_in_a_worktree_that_is_gone_is_found(project, clock):
    project.git("worktree", "add", "-q", ".claude/worktrees/side")
    work(project.at(".claude/worktrees/side"), clock, "side")
    project.git("worktree", "remove", ".claude/worktrees/side")

    project.cli("import")

    assert written(project.report("side")) == [("shop/cart.py", [[4, 4]])]


def test_attach_finds_a_session_of_a_repository_that_has_moved(project, clock):
    agent = work(project, clock, "one")
    project.root.rename(project.root.with_name("moved"))
    moved = project.at("../moved")

    moved.cli("attach", "--session", agent.id)

    report = moved.report("HEAD")
    assert written(report) == [("shop/cart.py", [[4, 4]])]
    assert report["sessions"][0]["local"]


def test_attach_reads_a_recorded_session_again_once_it_is_pruned(project, clock):
    agent = work(project, clock, "one")
    project.cli("init")
    Player(project, session=agent.id).read("shop/cart.py")
    project.configure("keep_days = 0")
    project.cli("prune")
    assert not (project.store / "sessions" / agent.id).exists()

    project.cli("attach", "--session", agent.id)

    assert prompts(project.report("HEAD")) == ["Ask-one"]


def test_a_command_that_writes_a_file_and_commits_it_a_second_before_it_ends(world):
    project = world.project(init=False)
    clock = Clock(project)
    agent = OldClaude(project, clock, "Add a rate")
    agent.edit("shop/pricing.py", "sum(prices)", "round(sum(prices))")

    def write_and_commit():
        project.write("rate.py", "RATE = 2\n")
        clock.commit(project, "Rate")
        clock.now -= 3.99  # the next stamp adds five

    command = "echo 'RATE = 2' > rate.py && git add -A && git commit -qm Rate"
    agent.call("Bash", {"command": command}, result={"stdout": ""}, during=write_and_commit)
    project.cli("import")
    assert ("rate.py", [[1, 1]]) in written(project.report("HEAD"))


def test_an_edit_that_only_swaps_two_lines_is_linked(world):
    project = world.project(files={"order.py": "send_receipt()\nsave_order()\n"}, init=False)
    agent = OldClaude(project, Clock(project), "Save first")
    agent.edit("order.py", "send_receipt()\nsave_order()", "save_order()\nsend_receipt()")
    agent.commit("Swap")
    project.cli("import")
    assert prompts(project.report("HEAD")) == ["Save first"]

    project.cli("forget", "HEAD")
    assert "no imported record" in project.cli("import", "--share", "--dry-run").stdout

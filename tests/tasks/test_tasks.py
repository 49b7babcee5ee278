import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from tests.support.agents import AGENTS
from tests.support.claude import bash
from tests.support.player import Player
from tests.support.schemas import check_notes
from tests.support.tasks import FILES, FIX, new_task, started, state
from tests.support.world import eventually, prompts


def checkpoint(project):
    return json.loads(project.read(f"{FILES}/checkpoint.json"))


def test_from_contract_to_acceptance(project):
    worktree = started(project, acceptance="grep CAP shop/cart.py; echo TOKEN=abc123def")
    agent = Player(worktree, "Cap it")
    agent.bash(FIX)
    assert (
        checkpoint(project)["headCommit"] == checkpoint(worktree)["headCommit"] == worktree.head()
    )
    agent.bash("lsp-recorder task check")
    assert (state(project)["status"], state(worktree)["worktree"]) == (
        "needs-review",
        str(worktree.root),
    )
    assert "a person's decision" in agent.bash("lsp-recorder task accept").stdout

    keys = "session_id base_commit head_commit changed_paths acceptance_results preview open_risks rollback review_status findings"
    assert re.findall(r"(?m)^## (\w+)", worktree.read(f"{FILES}/review.md")) == keys.split()
    assert worktree.read(f"{FILES}/evidence/acceptance.tsv").endswith("\t0\n")
    assert worktree.read(f"{FILES}/evidence/changed-paths.txt") == "shop/cart.py\n"
    [log] = worktree.root.glob(f"{FILES}/evidence/01-*.log")
    assert log.read_text().endswith("CAP = 10\nTOKEN=[REDACTED]\n")
    check_notes(worktree)
    report = project.report("cap")
    assert (prompts(report), report["intent"]["contract"]["allow"]) == (["Cap it"], ["shop/**"])
    assert [gate["exit_code"] for gate in report["verification"]["gates"]] == [0, 0, 0]

    worktree.commit("Keep the evidence")
    project.cli("task", "accept", "cap")
    assert state(worktree)["status"] == "accepted"
    worktree.sh(FIX)
    assert state(project)["status"] == "running"
    assert "present head" in project.cli("task", "accept", "cap", status=1).stderr


def test_a_killed_agent_leaves_what_remains_and_a_second_is_refused_until_then(world, claude):
    project = world.project()
    worktree = new_task(project)
    progress = "lsp-recorder task checkpoint --done 'Add the cap' --next 'Cover the empty cart'"
    claude.model.script["First words"] = [
        bash(f"{progress}; {FIX}"),
        bash("echo $CLAUDE_PID > ../pid; sleep 5"),
    ]
    command = [
        "lsp-recorder",
        "task",
        "start",
        "cap",
        "--",
        "claude",
        "-p",
        "First words",
        "--allowedTools",
        "Bash",
    ]
    env = {**world.env, **claude.environment()}
    with subprocess.Popen(
        command, cwd=project.root, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as starter:
        pid = worktree.root / "../pid"
        eventually(lambda: pid.exists() and pid.read_text())
        assert (
            "already running" in project.cli("task", "start", "cap", "--", "true", status=2).stderr
        )
        starter.kill()
        os.kill(int(pid.read_text()), signal.SIGKILL)
    left = checkpoint(worktree)
    assert (left["status"], left["completed"], left["next"]) == (
        "running",
        ["Add the cap"],
        ["Cover the empty cart"],
    )
    assert left["headCommit"] == project.head("task/cap") != left["baseCommit"]

    claude.model.requests.clear()
    eventually(lambda: state(project)["who"] == "person")
    project.cli("task", "start", "cap", "--", "claude", "-p", "Go on", env=claude.environment())
    heard = claude.model.heard()
    assert ("Cover the empty cart" in heard, "shop/**" in heard, "First words" in heard) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("kind", AGENTS, ids=lambda kind: kind.name)
def test_an_agent_that_needs_a_change_out_of_scope_ends_blocked(world, claude, kind):
    agent = kind(world, claude.model)
    project = world.project()
    worktree = started(project)
    agent.prepare(project)
    pricing = str(worktree.root / "shop/pricing.py")
    claude.model.script["Cap it"] = [
        agent.read(pricing),
        agent.edit(pricing, "    return sum(prices)", "    return sum(prices[:10])"),
        agent.shell("echo more >> README.md"),
        agent.shell("lsp-recorder task block --reason 'The cap belongs in pricing.py'"),
    ]
    command, env = agent.command("Cap it")
    project.cli("task", "start", "cap", "--", *command, env=env)
    heard = json.dumps(claude.model.requests)
    assert "You are working on task cap" in heard
    assert "shop/pricing.py is outside the scope" in heard
    assert worktree.git("diff", "--stat") == ""
    assert (state(project)["status"], state(project)["who"]) == ("blocked", "person")
    assert "it is blocked" in project.cli("task", "accept", "cap", status=1).stderr


def test_a_branch_that_is_checked_out_elsewhere_is_refused(project):
    new_task(project, "--branch", "main")
    assert f"checked out at {project.root}" in project.cli("task", "start", "cap", status=2).stderr


@pytest.mark.parametrize(
    ("work", "failure"),
    [
        (
            "echo 'CAP = 10' >> shop/cart.py",
            "exited 1",
        ),  # it passes only with what is not committed
        (f"git mv README.md shop/README.md; {FIX}", "outside the scope: README.md"),
        (f"git rm -q shop/pricing.py; {FIX}", "outside the scope: shop/pricing.py"),
        (f"echo 'x = 1  ' >> shop/cart.py; {FIX}", "git diff --check"),
        (
            f"sed -i 's/grep -q/true/' {FILES}/task.yaml; git add -A; git commit -qm weaken",
            "exited 1",
        ),
    ],
)
def test_a_failing_gate_never_reaches_review_or_acceptance(project, work, failure):
    worktree = started(project)
    worktree.sh(work)
    assert failure in worktree.cli("task", "check", status=1).stdout
    worktree.write(f"{FILES}/checkpoint.json", '{"status": "needs-review", "next": "By hand"}')
    project.cli("task", "start", "cap")
    assert (state(project)["status"], state(project)["next"]) == ("running", ["By hand"])
    project.cli("task", "accept", "cap", status=1)


def test_only_a_person_widens_the_scope_and_a_command_has_a_time_limit(project):
    worktree = started(project, acceptance="sleep 60")
    assert (
        "timed out after 1 s" in worktree.cli("task", "check", "--time-limit", "1", status=1).stdout
    )
    worktree.sh(f"sed -i 's/sleep 60/true/' {FILES}/task.yaml")
    assert "Only a person" in Player(worktree).bash("lsp-recorder task start cap --pin").stdout
    worktree.cli("task", "start", "cap", "--pin")
    worktree.cli("task", "check")


def test_with_all_local_state_gone_it_is_rebuilt_from_the_branch(world, project):
    worktree = started(project)
    worktree.sh(f"git add {FILES}/task.yaml; {FIX}")
    base, head = project.head(), worktree.head()
    for folder in (worktree.root, project.store, project.root / FILES):
        shutil.rmtree(folder)
    for place in (project, world.clone(project.root, "ci")):
        place.cli("task", "check", "cap")
        assert (state(place)["base"], state(place)["head"], state(place)["status"]) == (
            base,
            head,
            "needs-review",
        )
        assert f"No pinned contract was at hand. It came from {FILES}/task.yaml on" in place.read(
            f"{FILES}/review.md"
        )
        assert "shop/cart.py" in place.read(f"{FILES}/evidence/diff-stat.txt")
    project.cli("task", "start", "cap")
    assert worktree.head() == head


def test_a_ui_task_with_no_preview_cannot_be_accepted(project):
    worktree = started(project, "--evidence", "ui")
    worktree.sh(f"{FIX}; lsp-recorder task check")
    assert (
        "preview_url, route, reproduce, artifact"
        in project.cli("task", "accept", "cap", status=1).stderr
    )
    project.write("../shot.png", "picture")
    given = [
        "preview_url=http://localhost:3000",
        "route=/cart",
        "reproduce=Add 11 items",
        "artifact=../shot.png",
    ]
    project.cli("task", "checkpoint", "cap", *(f"--evidence={entry}" for entry in given))
    project.cli("task", "accept", "cap")
    assert "route: /cart" in worktree.read(f"{FILES}/review.md")


def test_a_review_finding_can_fail_the_gate_and_a_template_says_what_it_lacks(project):
    worktree = started(project, "--fail-on", "untested-edit")
    Player(worktree).bash(FIX)
    assert "review: Failed on: untested-edit" in worktree.cli("task", "check", status=1).stdout
    project.cli("task", "new", "draft")
    assert "acceptance is missing" in project.cli("task", "start", "draft", status=2).stderr
    assert [task["id"] for task in project.json("task", "status")["tasks"]] == ["cap", "draft"]


def test_the_tasks_own_files_are_nobodys_work(project):
    worktree = started(project)
    assert state(project)["step"].startswith("do the work")
    agent = Player(worktree)
    agent.bash("echo 'CAP = 10' >> shop/cart.py")
    assert state(project)["step"].startswith("commit the work")

    agent.commit()
    assert f"{FILES}/task.yaml" in worktree.git("show", "--name-only")
    assert worktree.report("HEAD")["unexplained_files"] == []
    assert state(project)["step"].startswith("lsp-recorder task check")
    assert project.json("status")["waiting"] == []


def test_close_removes_the_worktree_and_loses_nothing(project):
    worktree = started(project)
    for risk, undo, reason in (
        ("echo draft > shop/new.py", "rm shop/new.py", "uncommitted work in shop/new.py"),
        (f"git checkout -q --detach && {FIX}", "git checkout -q task/cap", "on no branch"),
        (f"echo '# more' >> {FILES}/task.yaml", f"sed -i '$d' {FILES}/task.yaml", "was edited"),
    ):
        worktree.sh(risk)
        assert reason in project.cli("task", "close", "cap", status=1).stderr
        worktree.sh(undo)
    assert "a person's decision" in Player(worktree).bash("lsp-recorder task close").stdout

    worktree.sh(f"{FIX} && lsp-recorder task check && lsp-recorder task accept")
    head = worktree.head()
    project.git("merge", "-q", "task/cap")
    assert state(project)["step"] == "lsp-recorder task close cap"
    shutil.rmtree(project.root / FILES)
    worktree.cli("task", "close")

    assert not worktree.root.exists() and project.head("task/cap") == head
    assert "accepted" in project.read(f"{FILES}/review.md")
    assert (state(project)["status"], state(project)["worktree"]) == ("accepted", None)


def test_close_names_the_ignored_files_that_nothing_could_make_again(project):
    project.write(".gitignore", "*.db\n.env\nbuild/\n__pycache__/\n.mypy_cache/\n*.local\n")
    project.commit()
    project.write("settings.local", "the same in both\n")
    worktree = started(project, "--setup", "mkdir build && touch build/app seed.db edited.db")
    worktree.sh("mkdir shop/__pycache__ .mypy_cache && touch shop/__pycache__/a.pyc")
    worktree.sh("touch .mypy_cache/CACHEDIR.TAG .mypy_cache/data && cp ../../shop/settings.local .")
    own = [".env", "README.md", "build/notes.txt", "edited.db", "labels.db"]
    for path in own:
        worktree.write(path, "a day's work\n")
    worktree.git("update-index", "--skip-worktree", "README.md")

    refusal = project.cli("task", "close", "cap", status=1).stderr

    assert f"git ignores {', '.join(own)} in {worktree.root}" in refusal
    assert worktree.read("labels.db") == "a day's work\n"
    worktree.sh(f"rm {' '.join(own)}")
    project.cli("task", "close", "cap")
    assert not worktree.root.exists()


def test_close_keeps_evidence_whose_name_is_taken_in_the_main_checkout(project):
    worktree = started(project)
    project.write(f"{FILES}/evidence/notes.txt", "main")
    worktree.write(f"{FILES}/evidence/notes.txt", "worktree")

    project.cli("task", "close", "cap")

    kept = [project.read(f"{FILES}/evidence/notes{end}.txt") for end in ("", "-worktree")]
    assert kept == ["main", "worktree"]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("git init -q in && git -C in commit -q --allow-empty -m x && git add in", "submodules"),
        ("mkdir -p env/bin && touch env/pyvenv.cfg env/bin/pip env/a.db", "ignores env/a.db in"),
        ("echo KEY=1 > .env && ln -s $PWD/.env ../../shop/.env", "ignores .env in"),
    ],
)
def test_close_keeps_what_only_looks_replaceable(project, command, named):
    project.write(".gitignore", ".env\nenv/\n")
    project.commit()
    started(project).sh(f"{command} && git commit -q --allow-empty -m Work")
    assert named in project.cli("task", "close", "cap", status=1).stderr

import pytest

from tests.support.claude import bash, say
from tests.support.player import Player
from tests.support.world import prompts, session_ids, steps

BODY = "".join(f"line_{n} = {n}\n" for n in range(1, 21))


@pytest.fixture(params=["plain", "rewriteRef"])
def project(world, request):
    project = world.project(files={"app.py": BODY})
    if request.param == "rewriteRef":
        project.git("config", "notes.rewriteRef", "refs/notes/*")
    project.git("checkout", "-qb", "topic")
    return project


def work(project, number, commit=True):
    """An agent reads one line, adds one after it, and commits."""
    agent = Player(project, f"Task {number}")
    agent.bash(f"grep -n 'line_{number} ' app.py")
    agent.edit(
        "app.py",
        f"line_{number} = {number}\n",
        f"line_{number} = {number}\nadded_{number} = True\n",
    )
    if commit:
        agent.commit(f"Task {number}")
    return agent


def move_main(project, script="sed -i '1i # one\\n# two' app.py"):
    project.sh(f"git checkout -q main && {script} && git commit -qam upstream && git checkout -q -")


def rebase(project, todo, *options, status=0):
    project.run(
        "git",
        "rebase",
        "-i",
        *options,
        "main",
        env={"GIT_SEQUENCE_EDITOR": f"sed -i '{todo}'"},
        status=status,
    )


def assert_tasks(project, commit, *numbers):
    """The commit has exactly these tasks' steps, once each, and on the right lines."""
    report = project.report(commit)
    assert prompts(report) == [f"Task {n}" for n in numbers]
    lines = project.git("show", f"{commit}:app.py").split("\n")
    for key, tool, name in (("hits", "Bash", "line"), ("edits", "Edit", "added")):
        spans = [span for step in steps(report, "tool", tool=tool) for span in step[key]]
        assert [lines[span["commit_lines"][0][0] - 1].split()[0] for span in spans] == [
            f"{name}_{n}" for n in numbers
        ]
    assert {step["commit"] for step in report["process"]["steps"]} <= {project.head(commit)}
    assert report["gaps"] == []


def test_amend_three_times_then_squash(project):
    work(project, 5)
    before = project.report("HEAD")["process"]["totals"]
    for n in range(3):
        project.sh(f"sed -i '1i # note {n}' app.py && git commit -qa --amend -m 'Take {n}'")
    assert_tasks(project, "HEAD", 5)
    assert project.report("HEAD")["process"]["totals"] == before
    work(project, 15)
    rebase(project, "2s/pick/squash/")
    assert_tasks(project, "HEAD", 5, 15)
    assert [s["totals"]["tool_calls"] for s in project.json("log")["commits"][0]["sessions"]] == [
        3,
        3,
    ]


def test_an_amend_with_more_of_the_sessions_work_keeps_both_parts(project):
    agent = work(project, 5)
    agent.write("more.py", "more = 1\n")
    agent.bash("git add -A && git commit -q --amend --no-edit")
    report = project.report("HEAD")
    assert (
        report["sessions"][0]["files"]
        == report["process"]["files_written"]
        == ["app.py", "more.py"]
    )


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_detached_rebase_through_a_conflict_with_a_persons_commit(project, backend):
    work(project, 5)
    project.sh("echo mine > mine.txt && git add -A && git commit -qm mine")
    work(project, 15)
    move_main(project, "sed -i -e '1i # one' -e '/line_15 /a upstream = 1' app.py")
    project.git("checkout", "-q", "--detach")
    project.run("git", "rebase", backend, "main", status=1)
    project.sh("sed -i '/^[<=>]/d' app.py && git add -A && git rebase --continue")
    for commit, numbers in (("HEAD~3", []), ("HEAD~2", [5]), ("HEAD~", []), ("HEAD", [15])):
        assert_tasks(project, commit, *numbers)


def test_a_rebase_that_does_nothing_an_amend_then_pull_rebase(project):
    work(project, 5)
    rebase(project, "")
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    move_main(project)
    project.git("pull", "-q", "--rebase", ".", "main")
    assert_tasks(project, "HEAD", 5)


def test_reword_fixup_and_drop(project):
    for number in (3, 8, 13, 18):
        work(project, number)
    move_main(project)
    rebase(project, "1s/pick/reword/; 2s/pick/fixup/; 3s/pick/drop/")
    assert_tasks(project, "HEAD~", 3, 8)
    assert_tasks(project, "HEAD", 18)


@pytest.mark.parametrize("skipped", [5, 15])
def test_a_skipped_commit_gives_its_record_to_no_other(project, skipped):
    work(project, 5)
    work(project, 15)
    move_main(project, f"sed -i '/line_{skipped} /a upstream = 1' app.py")
    project.run("git", "rebase", "main", status=1)
    project.git("rebase", "--skip")
    assert_tasks(project, "HEAD", 20 - skipped)
    assert project.note("main") == ""


def test_an_aborted_rebase_changes_nothing(project):
    work(project, 5)
    work(project, 15)
    move_main(project, "sed -i '/line_15 /a upstream = 1' app.py")
    project.cli("status")
    before = project.git("for-each-ref", "refs/notes")
    rebase(project, "", status=1)
    project.git("rebase", "--abort")
    project.cli("status")
    assert project.git("for-each-ref", "refs/notes") == before


def test_a_commit_that_is_split_at_a_stop_gives_each_piece_its_own(project):
    work(project, 5, commit=False)
    work(project, 15, commit=False)
    project.commit()
    rebase(project, "1s/pick/edit/")
    project.git("reset", "-q", "HEAD~")
    project.git("add", "-p", stdin="y\nn\n")
    project.sh("git commit -qm first && git commit -qam second && git rebase --continue")
    assert_tasks(project, "HEAD~", 5)
    assert_tasks(project, "HEAD", 15)


def test_cherry_pick_squash_merge_and_revert(project):
    work(project, 5)
    work(project, 15)
    move_main(project, "sed -i '/line_15 /a upstream = 1' app.py")
    project.git("checkout", "-qb", "picks", "main")
    project.git("cherry-pick", "topic~")
    assert_tasks(project, "HEAD", 5)
    project.run("git", "cherry-pick", "topic", status=1)
    project.sh("sed -i '/^[<=>]/d' app.py && git commit -qam resolved")
    assert_tasks(project, "HEAD", 15)
    project.sh("git checkout -q main && git merge -q --squash picks && git commit -qm all")
    assert_tasks(project, "HEAD", 5, 15)
    for _ in range(2):
        project.git("revert", "--no-edit", "HEAD")
        assert project.note() == ""


def test_a_soft_reset_then_commits_but_not_a_hard_one(project):
    work(project, 5)
    work(project, 15)
    project.sh("git reset -q --soft HEAD~2 && git commit -qm both")
    assert_tasks(project, "HEAD", 5, 15)
    project.sh("git reset -q --hard HEAD~ && echo 'mine = 1' >> app.py && git commit -qam mine")
    assert project.note() == ""


def test_the_turns_end_follows_the_agents_own_amend_and_rebase(world, claude):
    project = world.project(files={"app.py": BODY})
    project.git("checkout", "-qb", "topic")
    move_main(project)
    claude.run(
        project,
        "Work",
        bash("echo 'last = 1' >> app.py && git commit -qam one"),
        bash("git commit -q --amend -m two && git rebase -q main"),
        say("All done."),
    )
    assert "All done." in project.note()
    assert steps(project.report("HEAD"), "tool")[0]["edits"][0]["commit_lines"] == [[23, 23]]


@pytest.mark.parametrize(
    "mess",
    [
        "git stash -q && sed -i '1i # mine' app.py && git commit -qam mine && git stash pop -q",
        "sed -i 's/total(a, \"b\")/total(\\n    a,\\n    '\"'b'\"',\\n)/' app.py",
        "git mv app.py renamed.py",
    ],
)
def test_untidy_work_is_still_linked(world, mess):
    project = world.project(files={"app.py": BODY})
    agent = Player(project)
    agent.bash("sed -n 20p app.py")
    agent.edit("app.py", "line_10 = 10\n", 'line_10 = 10\nresult = total(a, "b")\n')
    project.sh(mess)
    project.commit()
    report = project.report("HEAD")
    assert (session_ids(report), report["unexplained_files"], project.note("HEAD~")) == (
        [agent.id],
        [],
        "",
    )
    [read] = steps(report, "tool")[0]["reads"]
    text = project.read(read["commit_path"] or read["path"])
    assert text.split("\n")[read["commit_lines"][0][0] - 1] == "line_20 = 20"


def test_a_moved_repository_keeps_its_waiting_work_and_records_after_init(world, claude):
    project = world.project()
    agent = Player(project)
    agent.read("README.md")
    agent.write("new.py", "new = 1\n")
    project.root.rename(world.folder / "moved")
    moved = project.at("../moved")
    moved.commit()
    assert moved.report("HEAD")["process"]["files_read"] == ["README.md"]
    assert "set up at another path" in moved.cli("status").stdout
    assert not project.root.exists()
    moved.cli("init")
    claude.run(moved, "Go on", bash("echo 'x = 1' > x.py && git add -A && git commit -qm x"))
    assert prompts(moved.report("HEAD")) == ["Go on"]


def test_signing_off_a_branch_and_a_reset_onto_a_new_branch(project):
    work(project, 5)
    work(project, 15)
    move_main(project)
    project.git("rebase", "main", "-x", "git commit --amend --no-edit -s")
    assert_tasks(project, "HEAD~", 5)
    project.sh("git reset -q --soft HEAD~ && git switch -qc other && git commit -qm again")
    assert_tasks(project, "HEAD", 15)


def test_a_damaged_git_event_holds_up_nothing(project):
    project.write(".git/lsp-recorder/queue/1", "")
    work(project, 5)
    assert_tasks(project, "HEAD", 5)
    assert "a git event could not be handled" in project.cli("status").stdout

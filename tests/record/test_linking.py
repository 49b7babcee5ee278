import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.player import Player
from tests.support.world import Project, eventually, prompts, session_ids, steps

TWO_PARTS = "first = 1\n" + "\n".join(f"# filler {n}" for n in range(9)) + "\nlast = 2\n"


def test_a_commit_with_no_agents_work_gets_no_note(project):
    agent = Player(project)
    agent.read("shop/cart.py")
    agent.write("draft.py", "draft = 1\n")
    project.write("README.md", "By hand.\n")
    agent.commit("It only ran the commit", "README.md")
    agent.stop()
    assert project.git("for-each-ref", "refs/notes") == ""
    assert project.report("HEAD")["sessions"] == []
    assert "No record" in project.cli("report", "HEAD").stdout


def test_sharing_a_file_or_a_common_line_is_not_enough(project):
    project.write("app.py", TWO_PARTS)
    project.commit()
    agent = Player(project)
    agent.edit("app.py", "first = 1\n", "first = 1\npass\n")
    agent.stop()
    project.git("stash")
    project.write("app.py", TWO_PARTS + "pass\n")
    project.commit("By hand")
    assert project.note() == ""
    project.git("stash", "pop")
    project.commit("The agent's")
    assert session_ids(project.report("HEAD")) == [agent.id]


def test_blanks_and_punctuation_link_nothing(project):
    Player(project).edit("README.md", "A shop.\n", "A shop.\n\n---\n")
    project.commit()
    assert project.note() == ""


def test_work_that_was_thrown_away_does_not_claim_the_persons_version(project):
    Player(project).edit("shop/pricing.py", "sum(prices)", "math.fsum(prices)")
    project.git("checkout", ".")
    project.sh("sed -i 's/sum(prices)/sum(prices[:10])/' shop/pricing.py")
    project.commit()
    assert project.note() == ""


def test_removed_lines_a_rename_and_a_binary_file_each_link(project):
    agent = Player(project)
    for command, reason in (
        ("sed -i 1d shop/cart.py", "lines"),
        ("git mv README.md ABOUT.md", "rename"),
        ("head -c 99 /dev/zero > logo.bin", "binary file"),
        ("rm shop/pricing.py", "lines"),
    ):
        agent.bash(command)
        project.commit()
        assert project.report("HEAD")["sessions"][0]["reason"].endswith(reason)
    assert os.listdir(project.store / "waiting") == []


def test_two_sessions_and_a_person_in_one_commit(project):
    one, two = Player(project, "First"), Player(project, "Second")
    with two.call("Bash", command="make test"):
        one.write("one.py", "one = 1\n")
    two.write("two.py", "two = 2\n")
    project.write("README.md", "By hand.\n")
    project.commit()
    report = project.report("HEAD")
    assert {s["id"]: s["files"] for s in report["sessions"]} == {
        one.id: ["one.py"],
        two.id: ["two.py"],
    }
    assert report["unexplained_files"] == ["README.md"]
    assert "README.md" in project.note(ref="lsp-recorder")


def test_the_persons_edits_around_a_command_are_not_the_agents(project):
    project.write("before.py", "before = 1\n")
    agent = Player(project)
    project.write("between.py", "between = 1\n")
    project.write("shop/cart.py", project.read("shop/cart.py") + "mine = 1\n")
    agent.bash("python3 -c pass; sed -i '1i # theirs' shop/cart.py")
    with agent.call("Bash", command="sleep 60"):
        project.write("during.py", "during = 1\n")
    [edit] = [edit for step in steps(project.report(), "tool") for edit in step["edits"]]
    assert (edit["path"], edit["lines"]) == ("shop/cart.py", [[1, 1]])


def test_what_git_brought_is_not_the_agents(project):
    project.sh(
        "git checkout -qb other && echo 'theirs = 1' > o.py && git add -A && git commit -qm o && git checkout -q main"
    )
    project.sh("echo 'stashed = 1' >> README.md && git stash -q")
    agent = Player(project)
    agent.bash("git stash pop && python3 -c pass")
    agent.bash("git checkout other -- o.py")
    agent.commit()
    agent.bash("git checkout -q other; python3 -c pass")
    agent.stop()
    assert project.report()["process"]["files_written"] == []
    assert project.note("main") == ""


def test_a_file_committed_in_pieces_counts_each_step_once_in_the_range(project):
    project.write("app.py", TWO_PARTS)
    project.commit()
    agent = Player(project)
    agent.read("app.py")
    agent.edit("app.py", "first = 1", "zero = 0\nfirst = 1")
    agent.edit("app.py", "last = 2", "last = 2\nextra = 3")
    agent.stop()
    project.git("add", "-p", stdin="n\ny\n")
    project.git("commit", "-qm", "The end only")
    project.commit("The start")

    def written(commit):
        return [
            step["edits"][0]["commit_lines"]
            for step in steps(project.report(commit), "tool", tool="Edit")
        ]

    assert written("HEAD~") == [[], [[12, 12]]]
    assert written("HEAD") == [[[1, 1]], [[13, 13]]]
    assert project.report("HEAD~2..HEAD")["process"]["totals"]["tool_calls"] == 3


def test_an_edit_and_its_commit_in_one_call_twice(project):
    agent = Player(project)
    agent.bash(
        "sed -i s/shop/store/ README.md && git commit -qam one && python3 -c \"open('b.py', 'w').write('b = 1')\" && git add -A && git commit -qm two"
    )
    assert [project.report(c)["sessions"][0]["files"] for c in ("HEAD~", "HEAD")] == [
        ["README.md"],
        ["b.py"],
    ]
    assert project.json("status")["waiting"] == []


def test_blob_ids_are_gits_own_after_line_ending_conversion(world):
    project = world.project(
        files={".gitattributes": "*.py text eol=crlf\n", "app.py": "a = 1\r\nb = 2\r\n"}
    )
    agent = Player(project)
    agent.read("app.py", 2, 1)
    agent.edit("app.py", "a = 1", "z = 0\r\na = 1")
    project.commit()
    read, edit = steps(project.report("HEAD"), "tool")
    assert (read["reads"][0]["blob"], read["reads"][0]["commit_lines"]) == (
        project.head("HEAD~:app.py"),
        [[3, 3]],
    )
    assert edit["edits"][0]["blob"] == project.head("HEAD:app.py")


def test_a_repository_with_sha256_ids_and_a_name_that_is_not_utf8(world):
    world.env["GIT_DEFAULT_HASH"] = "sha256"
    project = world.project()
    Player(project).bash(
        "echo 'x = 1' > $'caf\\xe9.py'; python3 -c pass; echo 'y = 2' >> README.md"
    )
    project.commit()
    edits = steps(project.report("HEAD"), "tool")[0]["edits"]
    assert {e["blob"] for e in edits} == {
        project.head(f"HEAD:{p}") for p in ("README.md", "caf\udce9.py")
    }
    assert "caf\\udce9.py" in project.cli("report", "HEAD").stdout


def test_a_turn_across_two_repositories_gives_each_its_own_paths_and_no_words(world):
    api, web = world.project("api"), world.project("web")
    agent = Player(api, "Change the secret project", cwd=Project(world, world.folder))
    agent.write("api/server.py", "server = 1\n")
    agent.bash("cd web && echo 'page = 1' > page.py")
    agent.stop("Changed server.py and page.py")
    agent.prompt("Only the web now")
    agent.write("web/other.py", "other = 1\n")
    agent.stop()
    api.commit()
    web.commit()
    assert api.report("HEAD")["process"]["files_written"] == ["server.py"]
    assert web.report("HEAD")["process"]["files_written"] == ["other.py", "page.py"]
    assert prompts(web.report("HEAD")) == ["Only the web now"]
    assert not any(word in api.all_notes() for word in ("page.py", "other.py", "secret", "Only"))
    assert not any(word in web.all_notes() for word in ("server.py", "secret"))


def test_words_leave_a_note_when_its_turn_goes_on_to_another_repository(world):
    api, web = world.project("api"), world.project("web")
    agent = Player(api, "Change the secret project")
    with agent.call("TodoWrite", todos=[{"content": "A secret plan", "status": "pending"}]):
        pass
    agent.write("server.py", "server = 1\n")
    agent.commit()
    assert "secret plan" in str(api.report("HEAD"))
    agent.write(web.root / "page.py", "page = 1\n")
    agent.stop()
    assert "secret" not in api.note() + api.note(ref="lsp-recorder")
    assert "None" not in api.cli("report", "HEAD", "--steps").stdout


def test_a_commit_is_linked_though_git_is_set_to_print_signatures_and_colours(world, project):
    world.script(
        "sign",
        "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'",
    )
    for setting in (
        "gpg.program sign",
        "commit.gpgSign true",
        "log.showSignature true",
        "color.ui always",
    ):
        project.git("config", *setting.split())
    agent = Player(project, "Signed")
    agent.bash("echo 'x = 1' > x.py && git add -A && git commit -qm x")
    agent.stop()
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    assert "SIG_CREATED" in project.git("log", "-1")
    assert prompts(project.report("HEAD")) == ["Signed"]
    assert "Signed" in project.cli("why", "x.py:1").stdout


def test_a_commit_whose_texts_a_partial_clone_lacks_holds_up_no_other(world):
    origin = world.project(init=False)
    origin.git("config", "uploadpack.allowFilter", "true")
    clone = world.clone(origin.root.as_uri(), "clone", "--filter=blob:none", "--sparse")
    clone.cli("init")
    agent = Player(clone, "In a sparse clone")
    agent.write("x.py", "x = 1\n")
    clone.git("rm", "-q", "--sparse", "--cached", "shop/cart.py")
    clone.git("add", "x.py")
    clone.git("commit", "-qm", "Without a file that was never fetched")
    clone.git("remote", "set-url", "origin", "/gone")
    agent.write("y.py", "y = 1\n")
    agent.commit()
    assert [clone.report(name)["process"]["files_written"] for name in ("HEAD^", "HEAD")] == [
        ["x.py"],
        ["y.py"],
    ]


def test_our_hooks_leave_gits_files_readable_as_the_user_set_them(project):
    Player(project).write("x.py", "x = 1\n")
    project.sh("umask 022; git add -A; git commit -qm x")
    assert (project.root / ".git/refs/notes/lsp-recorder").stat().st_mode & 0o777 == 0o644
    assert {path.stat().st_mode & 0o077 for path in project.store.rglob("*")} == {0}


def test_work_in_a_submodule_gets_its_note_there(world):
    library, project = world.project("library", init=False), world.project(init=False)
    project.git("submodule", "add", "-q", str(library.root), "lib")
    project.commit()
    project.cli("init")
    agent = Player(project)
    agent.write("lib/extra.py", "extra = 1\n")
    agent.bash("cd lib && git add -A && git commit -qm extra")
    assert project.at("lib").note()
    assert project.at("lib").report("HEAD")["process"]["files_written"] == ["extra.py"]


@pytest.mark.matrix
def test_twenty_worktrees_committing_at_once_keep_twenty_notes(project):
    agents = []
    for n in range(20):
        project.git("worktree", "add", "-q", f"../w{n}")
        agents.append(Player(project.at(f"../w{n}"), f"Task {n}"))
        agents[-1].write("same.py", "same = 1\n")
    with ThreadPoolExecutor(20) as pool:
        commits = list(pool.map(lambda agent: agent.cwd.commit(agent.id), agents))
    # One that waits long for the lock goes on in the background.
    eventually(lambda: len(project.git("notes", "--ref", "lsp-recorder", "list").split("\n")) == 20)
    for agent, commit in zip(agents, commits, strict=True):
        assert [other for other in agents if other.id in project.note(commit)] == [agent]


def test_attach_does_by_hand_what_the_hook_does_and_twice_changes_nothing(project):
    agent = Player(project)
    agent.write("new.py", "new = 1\n")
    project.sh("git add -A && git -c core.hooksPath=/dev/null commit -qm unseen")
    assert project.note() == ""
    assert agent.id[:8] in project.cli("attach").stdout
    before = project.git("for-each-ref", "refs/notes")
    project.cli("attach")
    project.cli("attach", "HEAD", "--session", agent.id[:6])
    assert project.git("for-each-ref", "refs/notes") == before

    project.commit("Nothing of the agent's")
    assert "no note" in project.cli("attach").stdout
    project.cli("attach", "--session", agent.id)
    assert project.report("HEAD")["sessions"][0]["reason"] == "attached by hand"


def test_a_torn_journal_line_and_a_foreign_note_line_cost_only_themselves(project):
    agent = Player(project)
    agent.read("README.md")
    project.cli("status")
    with (project.store / "sessions" / agent.id / "hooks.jsonl").open("a") as journal:
        journal.write('{"v":1,"kind":"to')
    agent.write("new.py", "new = 1\n")
    project.commit()
    escaping = '{"v":1,"id":"x","rev":1,"commit":"%s","kind":"diagnostics","session":"s","time":1,"path":"../x"}'
    project.git(
        "notes",
        "--ref",
        "lsp-recorder-process",
        "append",
        "-m",
        "by a person",
        "-m",
        escaping % project.head(),
    )
    project.cli("attach")

    report = project.report("HEAD")
    assert len(steps(report, "tool")) == 2
    assert not steps(report, "diagnostics")
    text = project.cli("report", "HEAD").stdout
    assert "Skipped 2 lines of the note" in text
    assert "1 damaged journal line" in text
    assert "by a person" in project.note()


def test_putting_back_the_persons_own_text_is_not_the_agents_work(project):
    project.write("README.md", "A shop.\nBy hand.\n")
    agent = Player(project)
    agent.bash("git diff > ../saved.diff; git checkout -q .")
    agent.bash("git apply ../saved.diff")
    project.commit()
    assert project.note() == ""


def test_stashed_work_still_waits_when_the_session_commits_other_lines_of_its_file(project):
    project.write("parts.py", TWO_PARTS)
    project.commit()
    agent = Player(project, "Raise the first")
    agent.edit("parts.py", "first = 1", "first = 10")
    agent.stop()
    project.git("stash")
    agent.prompt("Raise the last")
    agent.edit("parts.py", "last = 2", "last = 20")
    agent.commit()
    agent.stop()
    project.git("stash", "pop")
    project.commit()
    assert [project.json("why", f"parts.py:{line}")["prompt"] for line in (1, 11)] == [
        "Raise the first",
        "Raise the last",
    ]
    assert not list((project.store / "waiting").iterdir())

import os
import pty
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from lsp_recorder.model.notes import Note
from lsp_recorder.record.notes.words import texts_of
from tests.support.player import Player
from tests.support.sharing import serve_hook, work
from tests.support.world import eventually, everything_in, files_under, prompts, steps


def wait_for_background_syncs(project):
    def running():
        return [
            p
            for p in psutil.process_iter(["cmdline"])
            if {"sync", str(project.store)} <= set(p.info["cmdline"] or ())
        ]

    eventually(lambda: not running())


def test_only_the_notes_of_pushed_commits_leave_and_any_clone_can_read_them(world, project, remote):
    work(project, "public")
    project.git("push")
    project.git("checkout", "-qb", "private")
    work(project, "private")
    project.git("commit", "--amend", "-qm", "Reworded")
    shown = project.cli("sync", "--dry-run").stdout
    assert "public" in shown
    assert f"Held back 1 record: origin does not have {project.head()[:7]}." in shown
    assert "Ask-" not in everything_in(remote)

    project.cli("sync")
    assert "Ask-public" in everything_in(remote)
    assert "Ask-private" not in everything_in(remote)
    assert project.json("sync")["sent"] == []

    clone = world.clone(remote.root, "clone", "--no-local")
    assert "sync --fetch" in clone.cli("report", "HEAD").stdout
    config = clone.read(".git/config")
    clone.cli("sync", "--fetch")
    assert clone.report("HEAD") == project.report("main")
    assert prompts(clone.report(clone.report("HEAD")["sessions"][0]["id"][:8])) == ["Ask-public"]
    assert clone.read(".git/config") == config
    for command in (["fetch", "--prune"], ["pull"], ["push"]):
        clone.git(*command)
    assert clone.note()


@pytest.mark.matrix
def test_five_clones_sync_at_once_and_all_notes_arrive_under_their_own_names(world, remote):
    serve_hook(
        remote, 'test "$(git log -1 --format=%ae/%ce "$3")" = dev@example.com/dev@example.com'
    )
    clones = [world.clone(remote.root, f"c{n}") for n in range(5)]
    for n, clone in enumerate(clones):
        clone.cli("init")
        work(clone, f"n{n}")
        clone.git("push", "-q", "origin", f"HEAD:refs/heads/b{n}")
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda clone: clone.cli("sync"), clones))
    clones[0].sh("git fetch -q && lsp-recorder sync --fetch")
    assert [prompts(clones[0].report(c.head())) for c in clones] == [
        [f"Ask-n{n}"] for n in range(5)
    ]


def test_two_clones_that_add_to_one_note_end_with_the_same_union(world, project, remote):
    work(project, "one")
    project.git("push")
    other = world.clone(remote.root, "other")
    other.cli("init")
    agent = Player(other, "Ask-two")
    agent.read("one.py")
    other.cli("attach", "--session", agent.id)
    for clone in (project, other, project):
        clone.cli("sync")
    assert prompts(project.report("HEAD")) == ["Ask-one", "Ask-two"]
    assert project.note() == other.note()
    assert project.json("sync")["sent"] == other.json("sync")["sent"] == []


def test_each_failure_is_named_and_loses_no_note(world, project, remote):
    work(project, "one")
    project.git("push")
    assert "Cannot reach the remote 'nowhere'" in project.cli("sync", "nowhere", status=2).stderr
    serve_hook(remote, "case $1 in refs/notes/*) exit 1; esac")
    assert "refused the notes" in project.cli("sync", status=2).stderr
    serve_hook(remote, "true")
    nobody = {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "user.useConfigOnly",
        "GIT_CONFIG_VALUE_0": "true",
    }
    assert "user.name" in project.cli("sync", status=2, env=nobody).stderr
    project.cli("sync")

    shallow = world.clone(remote.root.as_uri(), "shallow", "--depth=1")
    assert "shallow" in shallow.cli("sync", "--fetch", env=nobody).stdout
    report = shallow.report("HEAD")
    assert (prompts(report), report["unexplained_files"]) == (["Ask-one"], [])
    assert shallow.json("sync")["sent"] == []


@pytest.mark.matrix
def test_sync_on_push_follows_real_pushes_only_and_the_turns_end(project, remote):
    agent = work(project, "one")
    project.git("push")
    assert remote.git("for-each-ref", "refs/notes") == "", "it is opt-in"
    project.cli("init", "--sync-on-push")
    agent.write("two.py", "two = 2\n")
    agent.commit()
    project.git("push", "--dry-run")
    wait_for_background_syncs(project)
    serve_hook(remote, "case $1 in refs/heads/*) exit 1; esac")
    project.run("git", "push", status=1)
    wait_for_background_syncs(project)
    assert remote.git("for-each-ref", "refs/notes") == ""

    serve_hook(remote, "true")
    agent.bash("git push")
    eventually(lambda: remote.note("main"))
    agent.stop("Closing words")
    eventually(lambda: "Closing words" in remote.note("main"))

    serve_hook(remote, "case $1 in refs/notes/*) exit 1; esac")
    work(project, "three")
    project.git("push")
    assert remote.head("main") == project.head()
    eventually(lambda: "refused the notes" in project.cli("status").stdout)


@pytest.mark.parametrize("repairer", ["first", "third"])
@pytest.mark.matrix
def test_a_branch_squashed_in_a_second_clone_and_deleted_reaches_a_third(
    world, project, remote, repairer
):
    project.git("checkout", "-qb", "topic")
    agent = work(project, "one")
    agent.prompt("Ask-again")
    agent.write("one.py", "rewritten_first = 1\nrewritten_second = 2\n")
    agent.commit()
    work(project, "two")
    project.sh("git push -q origin topic && lsp-recorder sync")
    forge = world.clone(remote.root, "forge")
    forge.sh("sed -i '1i # cents' shop/pricing.py && git commit -qam upstream")
    forge.sh(
        "git merge -q --squash origin/topic && git commit -qm squashed && git push -q origin main :topic"
    )
    if repairer == "first":
        project.sh(
            "git checkout -q main && git pull -q && lsp-recorder repair && lsp-recorder sync"
        )
    third = world.clone(remote.root, "third", "--no-local")
    third.cli("sync", "--fetch")
    assert ("now has the record" in third.cli("repair").stdout) == (repairer == "third")
    report = third.report("HEAD")
    assert prompts(report) == ["Ask-one", "Ask-again", "Ask-two"]
    assert steps(report, "tool")[0]["reads"][0]["commit_lines"] == [[2, 3]]
    assert report["unexplained_files"] == []


def test_repair_says_why_and_leaves_a_doubtful_match_to_the_user(project):
    unhooked = "git -c core.hooksPath=/dev/null"
    project.git("checkout", "-qb", "topic")
    work(project, "picked")
    work(project, "halved")
    project.git("checkout", "-q", "main")
    work(project, "amended")
    project.sh(
        f"echo other > amended.py && {unhooked} commit -qa --amend -m other && {unhooked} cherry-pick topic~"
    )
    project.sh("echo 'halved_first = 1' > halved.py && git add -A && git commit -qm half")
    Player(project, "Ask-unseen").write("unseen.py", "unseen = 1\n")
    project.sh(f"git add -A && {unhooked} commit -qm unseen")

    said = project.cli("repair").stdout
    assert all(reason in said for reason in ("reflog", "same patch id", "1 of 2", "session's work"))
    assert [prompts(project.report(f"HEAD~{n}")) for n in (3, 2, 1, 0)] == [
        ["Ask-amended"],
        ["Ask-picked"],
        [],
        ["Ask-unseen"],
    ]
    project.sh(said.splitlines()[-1])
    assert prompts(project.report("HEAD~")) == ["Ask-halved"]
    assert "no record to bring over" in project.cli("repair").stdout


@pytest.mark.parametrize("target", ["session", "commit"])
@pytest.mark.matrix
def test_what_is_forgotten_stays_gone_in_every_clone(world, project, remote, target):
    project.configure('privacy = "transcript"')
    work(project, "kept")
    agent = work(project, "gone")
    project.sh("git commit -q --amend -m reworded && git push -q && lsp-recorder sync")
    other = world.clone(remote.root, "other", "--no-local")
    other.sh(
        "lsp-recorder init && lsp-recorder sync && git checkout -qb copy HEAD~ && git commit -q --allow-empty -m e && git cherry-pick main"
    )
    other.sh("git push -q origin copy && lsp-recorder sync")

    said = project.cli("forget", agent.id[:8] if target == "session" else "HEAD").stdout
    assert "cannot reach" in said
    assert not any(
        b"Ask-gone" in data or (target == "session" and b"gone_first" in data)
        for data in files_under(project.store).values()
    )
    agent.stop()
    for clone in (project, other, project):
        clone.cli("sync")
    project.cli("attach")
    for clone in (project, other):
        clone.git("gc", "-q", "--prune=now")
        assert "Ask-gone" not in everything_in(clone)
        assert prompts(clone.report("main~2..main")) == ["Ask-kept"]
    assert "Ask-gone" not in remote.git(
        "grep", "Ask-", *remote.git("for-each-ref", "--format=%(refname)", "refs/notes").split()
    )


def test_prune_goes_by_age_and_size_and_spares_waiting_work_and_notes(project):
    old, waiting = work(project, "old"), Player(project)
    large = Player(project)
    large.bash("head -c 1400000 /dev/urandom | base64 > big.txt")
    large.commit()
    fresh = work(project, "fresh")
    waiting.write("draft.py", "draft = 1\n")
    project.cli("status")
    notes = project.git("for-each-ref", "refs/notes")
    for agent, days in ((old, 40), (waiting, 50), (large, 2)):
        then = time.time() - days * 86400
        for path in [
            *(project.store / "sessions" / agent.id).iterdir(),
            *project.store.glob("snapshots/*/*"),
        ]:
            os.utime(path, (then, then))

    result = project.json("prune")
    assert (result["removed"], result["waiting_kept"]) == ([old.id], [waiting.id])
    project.configure("max_store_mb = 1")
    (project.store / "pruned").unlink()
    Player(project).stop()
    eventually((project.store / "pruned").exists)
    assert {path.name for path in (project.store / "sessions").iterdir()} & {
        large.id,
        fresh.id,
        waiting.id,
    } == {fresh.id, waiting.id}
    assert f"Dropped {waiting.id}" in project.cli("prune", "--waiting").stdout
    assert project.git("for-each-ref", "refs/notes") == notes
    assert prompts(project.report(old.id)) == ["Ask-old"]


def test_a_teams_file_proposes_and_only_a_person_accepts(world, project, remote):
    project.cli("init", "--team", "--sync-on-push")
    project.commit()
    project.git("push", "--no-verify")
    mate = world.clone(remote.root, "mate")
    assert "proposes sync_on_push = true" in mate.cli("init").stdout
    assert not (mate.root / ".git/hooks/pre-push").exists()

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    subprocess.run(
        ["lsp-recorder", "init"],
        cwd=mate.root,
        env=world.env,
        stdin=terminal,
        stdout=terminal,
        check=True,
    )
    assert (mate.root / ".git/hooks/pre-push").exists()
    assert mate.git("status", "--porcelain") == ""


def test_what_leaves_follows_todays_privacy_and_the_push_address(world, project, remote):
    work(project, "secret")
    project.git("push")
    elsewhere = world.bare("elsewhere.git")
    project.git("config", "remote.origin.pushurl", str(elsewhere.root))
    assert project.json("sync")["sent"] == []
    project.git("push")
    project.configure('privacy = "minimal"')
    assert project.json("sync")["sent"] == [project.head()]
    assert "Ask-secret" not in everything_in(elsewhere)


def test_repair_leaves_an_unrelated_commit_of_the_same_branch_alone(project):
    project.git("checkout", "-qb", "topic")
    work(project, "private")
    work(project, "taken")
    project.sh("git checkout -q main && git checkout topic taken.py && echo x >> README.md")
    project.commit()
    project.cli("annotate", "--commit", "HEAD", "--summary", "By hand")
    project.cli("repair")
    assert prompts(project.report("HEAD")) == ["Ask-taken"]


def test_a_dry_run_lists_every_word_that_would_leave_and_no_other(project, remote):
    work(project, "sent")
    project.sh("git push -q && lsp-recorder sync")
    agent = Player(project, "First line\n" + "long " * 100 + "ACME-1 last \x1b[31m word")
    agent.grep("Pattern-words")
    agent.write("a.py", "a = 1\n")
    agent.commit("Command-words")
    agent.stop("Closing-words")
    project.cli("annotate", "--commit", "HEAD", "--summary", "Stated-words")
    project.git("push")
    project.configure("redact = 'ACME-1'")
    before = project.git("for-each-ref", "refs/notes")

    shown = project.cli("sync", "--dry-run").stdout

    words = ["Pattern-words", "Command-words", "Closing-words", "Stated-words", "[REDACTED] last"]
    assert [word for word in words if word not in shown] == []
    assert [word for word in ("Ask-sent", "ACME-1", "\x1b") if word in shown] == []
    assert project.git("for-each-ref", "refs/notes") == before

    listed = {each["text"] for each in project.json("sync", "--dry-run")["words"][project.head()]}
    project.cli("sync")
    sent = Note.parse(remote.note("main").encode())
    assert listed == {text for line in sent.lines.values() for text in texts_of(line)}

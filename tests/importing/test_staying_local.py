"""Imported prompts leave only when their user says so."""

import json
import shutil

import pytest

from tests.support.player import Player
from tests.support.released import RELEASES, SECOND, on_released
from tests.support.transcripts import OldClaude, work
from tests.support.world import PROCESS, everything_in, known_part, prompts, said, session_ids


@pytest.fixture
def remote(world, project):
    remote = world.bare()
    project.git("remote", "add", "origin", str(remote.root))
    return remote


def sent(project, remote):
    project.git("push", "-qu", "origin", "main")
    project.cli("sync")
    return everything_in(remote)


def test_imported_records_stay_local_until_they_are_shared(world, project, clock, remote):
    agent = work(project, clock, "private")
    project.cli("init")
    project.cli("import")
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    project.git("push", "-qu", "origin", "main")

    assert "Kept 1 imported record" in project.cli("sync").stdout
    assert remote.git("for-each-ref", "refs/notes") == ""

    listed = project.cli("import", "--share", "--dry-run").stdout
    assert "Would share 1 record" in listed and "Ask-private" in listed
    project.cli("import", "--share")
    agent.say("Said later.")
    project.cli("import")
    project.cli("sync")
    clone = world.clone(remote.root, "second")
    clone.cli("sync")
    assert prompts(clone.report("HEAD")) == ["Ask-private"]
    assert said(clone.report("HEAD")) == []
    assert said(project.report("HEAD")) == ["Said later."]

    assert "Said later." in project.cli("import", "--share").stdout
    project.cli("sync")
    clone.cli("sync")
    assert said(clone.report("HEAD")) == ["Said later."]


def test_of_a_commit_with_both_kinds_only_the_recorded_session_leaves(project, clock, remote):
    project.configure('privacy = "transcript"')
    old = OldClaude(project, clock, "Ask-private")
    old.child = "helper"
    old.row("user", "Brief-private")
    old.edit("shop/score.py", "len", "sum")
    project.cli("init")
    project.cli("import")
    live = Player(project, "Ask-public")
    live.write("new.py", "new = 1\n")
    live.commit()
    assert len(session_ids(project.report("HEAD"))) == 2

    project.git("push", "-qu", "origin", "main")
    project.cli("sync")

    sent = everything_in(remote)
    assert "Ask-public" in sent
    assert [word for word in ("-private", old.id, "helper") if word in sent] == []
    assert "Sent 0 records" in project.cli("sync").stdout


def test_it_follows_the_privacy_level_and_what_was_forgotten(project, clock):
    gone = work(project, clock, "gone")
    work(project, clock, "kept")
    project.configure('privacy = "minimal"')
    project.cli("import")
    assert prompts(project.report("HEAD")) == [None]

    project.cli("forget", gone.id)
    gone.say("It grew.")
    project.cli("import")
    assert session_ids(project.report("HEAD~")) == []
    assert not (project.store / "sessions" / gone.id).exists()


def test_sharing_one_commit_never_brings_the_turns_of_an_earlier_one(project, clock, remote):
    agent = work(project, clock, "private")
    agent.row("user", "Ask-public")
    agent.edit("shop/score.py", "len", "sum")
    agent.commit("second")
    project.cli("import", "HEAD", "--share")

    project.cli("attach", "HEAD")

    there = sent(project, remote)
    assert "Ask-public" in there and "Ask-private" not in there


@pytest.mark.parametrize("is_pruned", [False, True])
def test_attaching_an_imported_session_does_not_share_it(project, clock, remote, is_pruned):
    agent = work(project, clock, "private")
    project.commit("By hand")
    project.cli("import")
    if is_pruned:
        shutil.rmtree(project.store / "sessions")

    for commit in ("HEAD~", "HEAD"):
        project.cli("attach", commit, "--session", agent.id)

    assert "Ask-private" not in sent(project, remote)


@pytest.mark.parametrize("fork", ["0-sorts-first", "z-sorts-last"])
def test_a_fork_does_not_bring_back_what_was_forgotten(project, clock, fork):
    origin = work(project, clock, "secret")
    project.cli("import")
    project.cli("forget", origin.id)
    origin.path.with_name(f"{fork}.jsonl").write_bytes(origin.path.read_bytes())

    project.cli("import")

    assert prompts(project.report("HEAD")) == []


def test_a_shared_session_that_is_resumed_is_recorded_like_any_other(project, clock, remote):
    agent = work(project, clock, "old")
    project.cli("init")
    project.cli("import", "--share")
    resumed = Player(project, "Ask-new", session=agent.id)
    resumed.write("new.py", "new = 1\n")
    resumed.commit()

    assert "Ask-new" in sent(project, remote)


def test_a_session_line_of_any_shape_stops_no_sync(project, remote):
    line = {"v": 1, "id": "odd", "rev": 1, "commit": project.head(), "kind": "session"}
    project.git("notes", "--ref", PROCESS, "add", "-m", json.dumps(line | {"parent": []}))

    assert '"odd"' in sent(project, remote)


def test_sharing_what_was_imported_earlier_leaves_a_newer_session_local(project, clock, remote):
    work(project, clock, "read")
    project.cli("import")
    work(project, clock, "unread")

    assert "1 imported record" in project.cli("import", "--share").stdout

    there = sent(project, remote)
    assert "Ask-read" in there and "Ask-unread" not in there


def mirrored(project, remote):
    project.git("push", "-q", "--mirror", "origin")
    return everything_in(remote)


def test_no_ref_leads_to_a_local_record_and_every_command_still_has_it(project, clock, remote):
    agent = work(project, clock, "private")
    project.cli("init")
    project.cli("import")
    project.cli("annotate", "--commit", "HEAD", "--summary", "Stated-private")
    project.sh("git checkout -qb side HEAD~ && touch x && git add x && git commit -qm x")
    project.sh("git checkout -q main && git rebase -q side")
    shutil.rmtree(project.store / "sessions")

    assert "-private" not in mirrored(project, remote) + everything_in(project)
    assert project.report("HEAD")["reasoning"]["summary"] == "Stated-private"
    line = project.read("shop/cart.py").splitlines().index("private = 1") + 1
    for command in (f"why shop/cart.py:{line}", f"report {agent.id}", "log", "recall private"):
        assert "Ask-private" in json.dumps(project.json(*command.split())), command


@pytest.mark.parametrize("release", RELEASES)
def test_an_older_installs_hooks_share_nothing_that_was_imported(project, clock, remote, release):
    older = on_released(project, release)
    agent = work(project, clock, "private")
    agent.row("user", "Ask-waiting")
    agent.edit("shop/score.py", "len", "sum")
    project.cli("import")
    (project.store / "settings.toml").unlink()
    older.cli("init")

    older.git("commit", "-q", "--amend", "-m", "Reworded")
    older.commit("The rest")

    assert "Ask-" not in sent(older, remote) + sent(project, remote) + mirrored(project, remote)
    assert prompts(project.report("HEAD~")) == ["Ask-private"]


def test_sharing_frees_what_it_listed_and_no_turn_that_is_committed_later(project, clock, remote):
    agent = work(project, clock, "listed")
    agent.row("user", "Ask-unlisted")
    agent.edit("shop/score.py", "len", "sum")
    project.cli("init")
    assert "Ask-listed" in project.cli("import", "--share", "--dry-run").stdout
    project.cli("import")
    listed = project.cli("import", "--share", "HEAD").stdout

    project.commit()

    there = sent(project, remote)
    assert "Ask-listed" in listed and "Ask-listed" in there
    assert "Ask-unlisted" not in listed + there
    assert prompts(project.report("HEAD")) == ["Ask-unlisted"]


def test_words_that_came_after_the_listing_are_not_shared_with_it(project, clock, remote):
    agent = work(project, clock, "read")
    project.cli("import")
    agent.say("Said-unread.")

    project.cli("import", "--share")

    there = sent(project, remote)
    assert "Ask-read" in there and "Said-unread" not in there


def test_a_session_that_is_attached_from_its_transcript_is_local(project, clock, remote):
    agent = work(project, clock, "private")

    project.cli("attach", "HEAD", "--session", agent.id)

    assert prompts(project.report("HEAD")) == ["Ask-private"]
    assert "Ask-private" not in sent(project, remote) + mirrored(project, remote)


def test_the_imported_talk_of_a_resumed_session_stays_local(project, clock, remote):
    agent = OldClaude(project, clock, "Ask-imported")
    agent.read("shop/cart.py")
    project.cli("init")
    project.cli("import")
    resumed = Player(project, "Ask-live", session=agent.id)
    resumed.edit("shop/cart.py", "def checkout", "live = 1\ndef checkout")
    resumed.commit()

    there = sent(project, remote)
    assert prompts(project.report("HEAD")) == ["Ask-imported", "Ask-live"]
    assert "Ask-live" in there and "Ask-imported" not in there


def test_the_local_records_of_the_last_release_leave_the_refs_and_their_history(
    project, clock, remote
):
    older = on_released(project, SECOND)
    work(project, clock, "shared")
    older.cli("import", "--share")
    agent = work(project, clock, "private")
    agent.row("user", "Ask-private-too")
    agent.edit("shop/score.py", "len", "sum")
    older.cli("import")
    older.cli("init")
    live = Player(older, "Ask-live")
    live.write("new.py", "new = 1\n")
    live.commit()
    before = [older.report(f"HEAD~{number}") for number in range(3)]
    assert "Ask-private" in project.all_notes()

    after = [project.report(f"HEAD~{number}") for number in range(3)]

    assert known_part(after, before) == before
    there = mirrored(project, remote)
    assert "Ask-shared" in there and "Ask-live" in there and "Ask-private" not in there
    assert "to 3 earlier records" in project.cli("import").stdout
    assert "Nothing is new" in project.cli("import").stdout
    project.cli("import", "--share")
    assert "Ask-private-too" in sent(project, remote)

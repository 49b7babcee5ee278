"""`forget` for one step, and for a remote's history."""

import json
import re
from datetime import UTC, datetime

import pytest

from tests.support.player import Player
from tests.support.released import SECOND, on_released
from tests.support.sharing import serve_hook, work
from tests.support.transcripts import Clock, OldClaude
from tests.support.world import everything_in, files_under, prompts, said


def id_of(project, words):
    """As a person finds it."""
    return re.search(rf"{words}.*\[(\w+)\]", project.cli("report", "HEAD", "--steps").stdout)[1]


def all_that_is_kept(repository):
    repository.git("gc", "-q", "--prune=now")
    stored = b"".join(files_under(repository.store).values()).decode(errors="replace")
    return everything_in(repository) + stored


def two_turns(project):
    agent = Player(project, "Ask-kept")
    agent.write("one.py", "one = 1\n")
    agent.stop("Said-kept")
    agent.prompt("Ask-gone")
    agent.write("two.py", "two = 2\n")
    agent.commit()
    agent.stop("Said-gone")
    return agent


def publish(project):
    project.git("push", "-q")
    project.cli("sync")


@pytest.mark.parametrize("level", ["standard", "transcript"])
def test_one_prompt_or_statement_goes_and_the_rest_stays(project, level):
    project.configure(f'privacy = "{level}"')
    two_turns(project)
    project.cli("annotate", "--commit", "HEAD", "--summary", "Stated-gone")

    for words in ("Ask-gone", "Said-gone", "Stated-gone"):
        project.cli("forget", id_of(project, words)[:8])
    assert project.json("why", "two.py:1")["prompt"] is None
    project.git("commit", "-q", "--amend", "-m", "Reworded")

    report = project.report("HEAD")
    assert (prompts(report), said(report)) == (["Ask-kept"], ["Said-kept"])
    assert report["process"]["files_written"] == ["one.py", "two.py"]
    assert project.json("why", "two.py:1")["prompt"] is None
    assert "-gone" not in all_that_is_kept(project)


def test_a_forgotten_prompt_gives_its_edits_to_no_side_chat_also_after_a_new_import(world):
    project = world.project(init=False)
    project.configure('privacy = "transcript"')
    agent = OldClaude(project, Clock(project), "Word a note to my dentist")
    agent.row("user", "Ask-gone")
    agent.edit("shop/cart.py", "str(", "repr(")
    agent.commit("repr")
    agent.say("Said-gone " + "and more " * 200)
    project.cli("import")
    for words in ("Ask-gone", "Said-gone"):
        project.cli("forget", id_of(project, words))
    assert "-gone" not in all_that_is_kept(project)

    project.configure("")
    project.sh("rm -r .git/lsp-recorder/sessions .git/lsp-recorder/local")
    project.cli("import")

    assert prompts(project.report("HEAD")) == []
    assert project.report("HEAD")["process"]["files_written"] == ["shop/cart.py"]


def test_a_command_goes_by_its_id_and_with_the_annotation_that_it_made(project):
    agent = Player(project, "Add a cap")
    agent.write("cap.py", "CAP = 1\n")
    agent.bash("echo Run-gone")
    agent.ran("pytest -k test-gone", "1 passed in 0.1s")
    agent.bash("lsp-recorder annotate --summary Stated-gone")
    agent.commit()
    agent.stop()

    for step in project.report("HEAD")["process"]["steps"]:
        if step["kind"] == "annotation" or (step.get("command") or "").endswith(
            ("Run-gone", "test-gone")
        ):
            project.cli("forget", step["id"])

    assert "-gone" not in all_that_is_kept(project)
    assert project.report("HEAD")["process"]["files_written"] == ["cap.py"]


def test_a_step_with_measured_facts_is_refused_and_so_is_an_unknown_name(project):
    work(project, "one")
    [call, *_] = [s for s in project.report("HEAD")["process"]["steps"] if s["kind"] == "tool"]

    assert "name its commit" in project.cli("forget", call["id"], status=2).stderr
    assert "no session, commit or step" in project.cli("forget", "0123456789", status=2).stderr
    assert "is empty" in project.cli("forget", "", status=2).stderr


@pytest.mark.parametrize("target", ["step", "session", "commit"])
def test_it_leaves_the_remotes_history_keeps_the_others_and_does_not_return(
    world, project, remote, target
):
    agent = two_turns(project)
    publish(project)
    mate = on_released(world.clone(remote.root, "mate", "--no-local"), SECOND)
    mate.cli("init")
    mate.cli("sync")
    mate.sh("git checkout -qb theirs")
    work(mate, "mate")
    mate.sh("git push -q origin theirs && lsp-recorder sync")
    name = {"step": id_of(project, "Ask-gone"), "session": agent.id, "commit": project.head()}
    work(project, "unsent")
    project.git("push", "-q")

    project.cli("forget", name[target])
    project.cli("forget", name[target], "--remote", "origin")

    there = all_that_is_kept(remote)
    assert "Ask-mate" in remote.note("theirs")
    assert "Ask-gone" not in there and "Ask-unsent" not in there
    assert ("Ask-kept" in there) == (target == "step")

    mate.sh(
        "git checkout -qb copy main~ && git commit -q --allow-empty -m e && git cherry-pick main"
    )
    mate.sh("git push -q origin copy && lsp-recorder sync")
    assert "Ask-gone" not in everything_in(remote) + all_that_is_kept(mate)


def test_the_copies_that_a_mirror_push_left_there_go_too(project, remote):
    two_turns(project)
    publish(project)
    project.cli("sync")
    project.git("push", "-q", "--mirror")
    assert remote.git("for-each-ref", "refs/lsp-recorder")

    project.cli("forget", id_of(project, "Ask-gone"), "--remote", "origin")

    assert "Ask-gone" not in all_that_is_kept(remote)


def test_a_record_that_arrives_between_the_fetch_and_the_push_is_kept(world, project, remote):
    two_turns(project)
    publish(project)
    mate = world.clone(remote.root, "mate")
    mate.cli("init")
    work(mate, "mate")
    mate.git("push", "-q", "origin", "HEAD:refs/heads/theirs")
    once = world.folder / "raced"
    world.script(
        "racing-pack",
        f"[ -e {once} ] || (touch {once}; cd {mate.root}; lsp-recorder sync) >&2 </dev/null\n"
        'exec git receive-pack "$@"',
    )
    project.git("config", "remote.origin.receivepack", "racing-pack")

    project.cli("forget", id_of(project, "Ask-gone"), "--remote", "origin")

    assert once.exists() and "Ask-mate" in remote.note("theirs")
    assert "Ask-gone" not in all_that_is_kept(remote)


def test_a_remote_that_refuses_is_named_and_it_can_be_tried_again(project, remote):
    two_turns(project)
    publish(project)
    name = id_of(project, "Ask-gone")
    serve_hook(remote, "exit 1")
    assert "refused" in project.cli("forget", name, "--remote", "origin", status=2).stderr

    serve_hook(remote, "true")
    project.cli("forget", name, "--remote", "origin")
    assert "Ask-gone" not in all_that_is_kept(remote)


def test_words_in_mid_turn_go_with_the_transcripts_copy_of_them(project):
    saved = OldClaude(project, Clock(project))
    agent = Player(project, "Add a cap", session=saved.id)
    agent.child = {"transcript_path": str(saved.path)}
    agent.read("shop/cart.py")
    words = "Keep it an integer, says Name-gone"
    row = {"type": "queue-operation", "timestamp": datetime.now(UTC).isoformat(), "content": words}
    with saved.path.open("a") as file:
        for operation in ("enqueue", "remove"):
            print(json.dumps(row | {"operation": operation}), file=file)
    agent.prompt(words)
    agent.write("cap.py", "CAP = 1\n")
    agent.stop()

    steps = project.report(agent.id)["process"]["steps"]
    project.cli("forget", [each["id"] for each in steps if each["kind"] == "prompt"][-1])
    project.commit()
    assert "cap.py" in project.note() and "-gone" not in all_that_is_kept(project)

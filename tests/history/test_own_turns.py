"""Words that are not about a commit never reach its note, or a remote."""

import pytest

from tests.support.claude import bash, say
from tests.support.player import Player
from tests.support.released import RELEASES, on_released
from tests.support.transcripts import Clock, OldClaude
from tests.support.world import everything_in, prompts, said, steps


def side_chat(agent):
    agent.prompt("Word a note to my dentist")
    agent.bash("cat README.md # dentist")
    agent.grep("dentist")
    agent.stop("Dear dentist. Shall I make it shorter?")


def sent(project, remote):
    project.git("push", "-q")
    project.cli("sync")
    return everything_in(remote)


def test_with_the_real_agent_the_talk_before_an_edit_stays_and_a_side_chat_goes(
    claude, project, remote
):
    looks = claude.read(project, "shop/pricing.py")
    edit = bash("sed -i 's/sum(prices)/round(sum(prices))/' shop/pricing.py")
    with claude.start(project) as session:
        session.ask("Word a note to my dentist", bash("cat README.md"), say("Dear dentist."))
        session.ask("Why is the total off?", looks, say("It is not rounded."))
        session.ask("Mend it", edit, say("Mended."))
        session.ask("Commit now", bash("git commit -qam round"), say("Committed."))

    assert "dentist" not in sent(project, remote) + project.all_notes()
    report = project.report("HEAD")
    assert prompts(report) == ["Why is the total off?", "Mend it", "Commit now"]
    assert said(report) == ["It is not rounded.", "Mended.", "Committed."]
    assert "README.md" in report["process"]["files_read"]
    assert "dentist" in project.cli("report", "--steps").stdout, "the journal has every turn"


def test_the_transcript_level_keeps_every_turn_until_the_level_is_lowered(project, remote):
    project.configure('privacy = "transcript"')
    agent = Player(project, None)
    side_chat(agent)
    agent.prompt("Add a cap")
    agent.write("cap.py", "CAP = 1\n")
    project.commit()
    assert prompts(project.report("HEAD")) == ["Word a note to my dentist", "Add a cap"]

    project.configure("")
    assert "dentist" not in sent(project, remote)


def test_a_turn_that_began_as_a_person_committed_turns_out_to_be_other_work(project, remote):
    agent = Player(project, "Add a cap")
    agent.write("cap.py", "CAP = 1\n")
    agent.stop()
    agent.prompt("A rota for the dentist")
    agent.read("cap.py")
    project.commit()
    agent.write("rota.py", "rota = 1\n")
    agent.ran("pytest", "1 passed in 0.1s")
    agent.stop("The dentist has a rota.")

    assert "dentist" not in sent(project, remote) + project.all_notes()


@pytest.mark.parametrize(("command", "stops"), [("git log -3", False), ("git bisect log", True)])
def test_a_git_call_that_was_refused_did_not_make_the_persons_commit(project, command, stops):
    agent = Player(project, "Add a cap")
    agent.write("cap.py", "CAP = 1\n")
    agent.prompt("Is my dentist slow?")
    agent.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, tool_use_id="a")
    if stops:
        agent.stop("I may not look.")
    project.commit()

    assert prompts(project.report("HEAD")) == ["Add a cap"]


def test_work_that_was_stashed_is_not_of_the_next_commit_to_its_file(project):
    agent = Player(project, "Try a discount")
    agent.edit("shop/pricing.py", "def total", "DISCOUNT = 40\ndef total")
    agent.stop()
    project.git("stash")
    agent.prompt("Round it")
    agent.edit("shop/pricing.py", "sum(prices)", "round(sum(prices))")
    project.commit()

    assert prompts(project.report("HEAD")) == ["Round it"]


def test_an_image_alone_starts_a_turn_of_its_own(world):
    project = world.project(init=False)
    clock = Clock(project)
    agent = OldClaude(project, clock, "Word a note to my dentist")
    agent.say("Dear dentist")
    agent.row("user", [{"type": "image", "source": {}}])
    agent.edit("shop/pricing.py", "sum(prices)", "round(sum(prices))")
    clock.commit(project, "round")
    project.cli("import")

    report = project.report("HEAD")
    assert steps(report, "tool") and "dentist" not in str(report)


def test_a_squash_keeps_the_talk_that_led_up_to_its_second_commit(project, remote):
    agent = Player(project, "First")
    agent.write("one.py", "one = 1\n")
    agent.commit("one")
    agent.prompt("Uploads time out")
    agent.stop("I would wait longer, in two.py. Shall I?")
    agent.prompt("yes")
    agent.write("two.py", "PAUSE = 30\n")
    agent.commit("two")
    agent.stop()
    project.sh("GIT_SEQUENCE_EDITOR=\"sed -i '2s/pick/fixup/'\" git rebase -qi HEAD~2")

    assert "Uploads time out" in sent(project, remote)


@pytest.mark.parametrize(
    "rewrite",
    [
        "git rm -q rota.py && git commit -q --amend -m cap",
        "git reset -q HEAD~ && git add cap.py && git commit -qm cap",
    ],
)
def test_work_that_a_rewrite_takes_out_takes_its_words_along(project, remote, rewrite):
    agent = Player(project, "Add a cap")
    agent.write("cap.py", "CAP = 1\n")
    agent.prompt("A rota for the dentist")
    agent.write("rota.py", "rota = 1\n")
    agent.commit()
    agent.stop("The dentist has a rota.")

    project.sh(rewrite)

    assert prompts(project.report("HEAD")) == ["Add a cap"]
    assert "dentist" not in sent(project, remote)


def test_a_squash_has_the_words_that_either_commit_had(project):
    agent = Player(project, "First")
    agent.write("one.py", "one = 1\n")
    agent.prompt("About two.py")
    agent.stop()
    agent.prompt("Second")
    agent.write("two.py", "two = 2\n")
    project.commit("one", "one.py")
    assert prompts(project.report("HEAD")) == ["First"]
    project.commit("two")

    project.sh("GIT_SEQUENCE_EDITOR=\"sed -i '2s/pick/fixup/'\" git rebase -qi HEAD~2")

    assert prompts(project.report("HEAD")) == ["First", "About two.py", "Second"]


@pytest.mark.parametrize("release", RELEASES)
def test_sync_applies_the_rule_to_what_an_earlier_release_wrote(world, release):
    project, remote = world.project(init=False), world.bare()
    project.sh(f"git remote add origin {remote.root} && git push -qu origin main")
    older = on_released(project, release)
    older.cli("init")
    agent = Player(older, None)
    side_chat(agent)
    agent.prompt("<system_instruction>In the folder dentist</system_instruction>\nAdd a cap")
    agent.write("cap.py", "CAP = 1\n")
    agent.stop("Capped.")
    agent.prompt("Commit it")
    agent.commit()
    project.git("push", "-q")
    assert "Word a note" in project.note()

    assert "dentist" not in project.cli("sync", "--dry-run").stdout + sent(project, remote)
    report = project.report("HEAD")
    assert (prompts(report), said(report)) == (["Add a cap", "Commit it"], ["Capped."])
    assert steps(report, "tool")[0]["reads"][0]["path"] == "README.md"


def test_report_says_how_to_see_a_prompt_that_it_cuts_or_leaves_out(project):
    agent = Player(project, "Short")
    agent.write("a.py", "a = 1\n")
    project.commit()
    assert "--steps" not in project.cli("report", "HEAD").stdout
    agent.write("b.py", "b = 1\n")
    agent.prompt("Is b.py right? " + "Long words. " * 30 + "HIDDEN " + "More words. " * 30)
    project.commit()

    for name in ("HEAD", "HEAD~2..HEAD"):
        for form in ("text", "markdown"):
            shown = project.cli("report", name, "--all", "--format", form).stdout
            assert "HIDDEN" not in shown and "report --steps" in shown
        assert "HIDDEN" in project.cli("report", name, "--steps").stdout


def test_a_side_chat_reaches_no_draft_of_a_commit_message(project):
    agent = Player(project, "Add a cap")
    agent.write("cap.py", "CAP = 1\n")
    side_chat(agent)
    agent.prompt("continue")
    agent.write("cap.py", "".join(f"CAP{number} = 1\n" for number in range(9)))

    draft = project.cli("report", "--format", "commit-message").stdout

    assert draft.startswith("Task: Add a cap\n") and "dentist" not in draft

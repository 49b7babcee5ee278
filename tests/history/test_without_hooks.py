"""Commits and rewrites that no git hook sees."""

import pytest

from tests.support.player import Player
from tests.support.world import asked_for, eventually, prompts, session_ids

NO_HOOKS = "git -c core.hooksPath=/dev/null"


@pytest.fixture
def jujutsu(world, project):
    world.offer_jujutsu()
    project.run("jj", "git", "init", "--colocate")
    return project


def add_fee(agent):
    agent.edit("shop/cart.py", "def checkout", "FEE = 3\nFREE_FROM = 50\ndef checkout")


def test_a_commit_is_linked_at_the_next_command_and_its_amend_is_followed(project):
    agent = Player(project, "Charge a fee")
    add_fee(agent)
    agent.stop()
    project.sh(f"{NO_HOOKS} commit -qam Fee")
    assert prompts(project.report("HEAD")) == ["Charge a fee"]

    agent.prompt("Name the unit")
    agent.edit("shop/pricing.py", "def total", "UNIT = 'cent'\ndef total")
    project.sh(f"{NO_HOOKS} commit -qa --amend -m Both")
    assert prompts(project.report("HEAD")) == ["Charge a fee", "Name the unit"]
    assert project.json("status")["waiting"] == []


def test_a_commit_on_a_branch_that_was_left_is_linked(project):
    add_fee(Player(project, "Charge a fee"))
    project.sh(f"git checkout -qb fee && {NO_HOOKS} commit -qam Fee && git checkout -q main")
    assert prompts(project.report("fee")) == ["Charge a fee"]


def test_a_teammates_commit_with_the_same_lines_is_not_linked(world, project, remote):
    add_fee(Player(project, "PRIVATE"))
    other = world.clone(remote.root, "other")
    other.write("shop/cart.py", project.read("shop/cart.py"))
    other.sh("git -c user.email=other@example.com commit -qam Fee && git push -q")
    project.sh("git checkout -q . && git pull -q")
    assert session_ids(project.report("HEAD")) == []


@pytest.mark.parametrize("tidying", ["git branch -D fee", "true"])
def test_a_commit_that_is_squashed_before_our_next_command_is_not_lost(
    world, project, remote, tidying
):
    agent = Player(project, "Charge a fee")
    add_fee(agent)
    project.sh(f"git checkout -qb fee && {NO_HOOKS} commit -qam Fee && git push -q origin fee")
    forge = world.clone(remote.root, "forge")
    forge.sh(
        "git merge --squash origin/fee && git -c user.email=forge@example.com commit -qm Squash"
    )
    forge.git("push", "-q", "origin", "main", ":fee")
    project.sh(f"git checkout -q main && git pull -q --prune && {tidying}")
    assert asked_for(project, "shop/cart.py:4") == "Charge a fee"


def test_a_commit_in_another_worktree_does_not_take_this_ones_work(project):
    add_fee(Player(project, "PRIVATE"))
    project.git("worktree", "add", "-q", "../second")
    second = project.at("../second")
    second.write("shop/cart.py", project.read("shop/cart.py"))
    second.sh(f"{NO_HOOKS} commit -qam Fee")
    assert session_ids(project.report("second")) == []


def test_a_rebase_through_a_conflict_keeps_the_record(project):
    project.git("checkout", "-qb", "fee")
    agent = Player(project, "Charge a fee")
    add_fee(agent)
    agent.commit("Fee")
    project.git("checkout", "-q", "main")
    base = project.read("shop/cart.py")
    project.write("shop/cart.py", base.replace("def checkout", "FEE = 4\ndef checkout"))
    project.git("commit", "-qam", "Theirs", "--date", "2020-01-01")

    project.sh(f"git checkout -q fee && {NO_HOOKS} rebase main", status=1)
    project.write(
        "shop/cart.py", base.replace("def checkout", "FEE = 4\nFREE_FROM = 50\ndef checkout")
    )
    project.sh(f"git add -A && {NO_HOOKS} rebase --continue")
    assert [asked_for(project, f"shop/cart.py:{n}") for n in (4, 5)] == [None, "Charge a fee"]


@pytest.mark.matrix
def test_the_end_of_a_turn_links_what_the_agent_committed_with_jujutsu(jujutsu):
    agent = Player(jujutsu, "Charge a fee")
    add_fee(agent)
    agent.bash("jj commit -m Fee")
    agent.stop("It is charged.")
    eventually(lambda: "It is charged." in jujutsu.note())
    report = jujutsu.report("HEAD")
    assert report["sessions"][0]["files"] == ["shop/cart.py"]
    assert [each["kind"] for each in report["findings"]] == ["untested-edit"]


@pytest.mark.matrix
def test_describe_and_squash_are_followed(jujutsu):
    agent = Player(jujutsu, "Charge a fee")
    add_fee(agent)
    jujutsu.sh("jj commit -m Fee")
    assert asked_for(jujutsu, "shop/cart.py:4") == "Charge a fee"
    jujutsu.sh("jj describe @- -m Reworded")
    assert asked_for(jujutsu, "shop/cart.py:4") == "Charge a fee"

    agent.prompt("Raise it")
    agent.edit("shop/cart.py", "FEE = 3", "FEE = 5")
    jujutsu.sh("jj squash")
    lines = [asked_for(jujutsu, f"shop/cart.py:{n}") for n in (4, 5)]
    assert lines == ["Raise it", "Charge a fee"]


@pytest.mark.matrix
def test_two_recorded_commits_are_squashed_and_split_again(jujutsu):
    for name in ("fee", "tax"):
        Player(jujutsu, f"Add the {name}").write(f"{name}.py", f"{name} = 1\n")
        jujutsu.sh(f"jj commit -m {name} && lsp-recorder status")
    jujutsu.sh("jj squash -r @- -m Both")
    assert prompts(jujutsu.report("HEAD")) == ["Add the fee", "Add the tax"]

    jujutsu.sh("jj split -r @- fee.py -m Fee")
    assert [prompts(jujutsu.report(c)) for c in ("HEAD~", "HEAD")] == [
        ["Add the fee"],
        ["Add the tax"],
    ]

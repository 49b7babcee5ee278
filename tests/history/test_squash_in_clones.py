"""A forge squashes a branch onto a main that has moved. Every clone ends with the same answers."""

import random

import pytest

from tests.support.player import Player
from tests.support.world import asked_for, steps

FILE = "prices.py"
SHARED = "".join(f"base_{n} = {n}\n" for n in range(12))


class Team:
    def __init__(self, world):
        self.world, self.remote = world, world.bare()
        self.author = world.project(files={FILE: SHARED})
        self.author.sh(f"git remote add origin {self.remote.root} && git push -qu origin main")
        self.forge = world.clone(self.remote.root, "forge")
        self.asked = {}  # by the text of a line

    def work(self, name, before, count=2):
        agent = Player(self.author, f"Add {name}")
        agent.read(FILE)
        lines = [f"{name}_{n} = {n}\n" for n in range(count)]
        agent.edit(FILE, before, "".join(lines) + before)
        agent.commit(name)
        agent.stop(f"Added {name}.")
        self.asked |= dict.fromkeys(lines, f"Add {name}")

    def move_main(self, name):
        self.forge.write(FILE, f"{name} = 0\n{self.forge.read(FILE)}")
        self.forge.sh(f"git commit -qam {name} --date 2020-01-01 && git push -q")

    def publish(self):
        self.author.sh("git push -qf origin topic")
        self.author.cli("sync")

    def merge(self, how):
        landing = {
            "squash": "git merge --squash origin/topic && git commit -qm 'Topic (#1)'",
            "rebase": "git cherry-pick main..origin/topic",
        }
        self.forge.sh(f"git fetch -q && {landing[how]} && git push -q origin main :topic")

    def clone(self, name):
        """Over the wire, so that it gets no commit that the remote has dropped."""
        return self.world.clone(f"file://{self.remote.root}", name)

    def assert_right(self, clone):
        lines = clone.read(FILE).splitlines(keepends=True)
        found = {}
        for group in clone.json("why", FILE)["groups"]:
            for first, last in group["lines"]:
                found |= dict.fromkeys(lines[first - 1 : last], group["prompt"])
        assert found == {line: self.asked.get(line) for line in lines}


@pytest.fixture
def team(world):
    team = Team(world)
    team.author.git("checkout", "-qb", "topic")
    return team


def test_a_clone_with_only_the_squash_places_the_lines_and_gives_way_to_the_author(team):
    team.work("fee", "base_5")
    team.work("tax", "base_9", count=1)
    team.publish()
    team.move_main("theirs")
    team.merge("squash")

    fresh = team.clone("fresh")
    fresh.cli("sync", "--fetch")
    team.assert_right(fresh)
    assert "Added tax" not in fresh.cli("why", f"{FILE}:7").stdout
    team.author.sh("git checkout -q main && git pull -q")
    team.author.cli("sync")
    exact = team.author.note()

    for clone in (fresh, team.author):
        clone.cli("sync")
        assert clone.note() == exact
    reads = [span for tool in steps(fresh.report("HEAD"), "tool") for span in tool["reads"]]
    assert {span["mapping"] for span in reads} == {"exact"}


def test_a_record_without_marks_says_that_it_cannot_tell_until_the_author_syncs(team):
    """An earlier release wrote none."""
    team.work("fee", "base_5")
    strip = """sed 's/,"marks":"[^"]*"//' | git notes --ref lsp-recorder-process add -f -F -"""
    team.author.cli("status")
    team.author.sh(f"git notes --ref lsp-recorder-process show | {strip}")
    team.publish()
    team.move_main("theirs")
    team.merge("squash")

    fresh = team.clone("fresh")
    fresh.cli("sync")
    assert "cannot say which lines" in fresh.cli("why", f"{FILE}:7").stdout
    team.author.sh("git checkout -q main && git pull -q")
    for clone in (team.author, fresh):
        clone.cli("sync")
        assert asked_for(clone, f"{FILE}:7") == "Add fee"


@pytest.mark.matrix
@pytest.mark.parametrize("seed", range(8))
def test_any_order_of_squash_rebase_fetch_and_sync_gives_the_same_right_answers(team, seed):
    dice = random.Random(seed)
    mate = team.clone("mate")
    for number in range(dice.randint(1, 3)):
        team.work(
            f"item{number}", f"base_{dice.randint(4, 11)} ", dice.randint(1 + (not number), 3)
        )
        if dice.random() < 0.4:
            team.move_main(f"early{number}")
            team.author.sh("git fetch -q && git rebase -q origin/main")
        if dice.random() < 0.4:
            team.publish()
            mate.sh(dice.choice(["git fetch -q", "lsp-recorder sync"]))
    team.publish()
    team.move_main("late")
    team.merge(dice.choice(["squash", "squash", "rebase"]))

    team.author.git("checkout", "-q", "main")
    clones = [team.author, mate, team.clone("fresh")]
    actions = [
        lambda clone: clone.git("pull", "-q"),
        lambda clone: clone.cli("sync"),
        lambda clone: clone.cli("sync", "--fetch"),
        lambda clone: clone.cli("why", FILE),
    ]
    for _ in range(8):
        dice.choice(actions)(dice.choice(clones))

    dice.shuffle(clones)
    for clone in clones:
        clone.git("pull", "-q")
        clone.cli("sync")
        team.assert_right(clone)
    for clone in clones:
        clone.cli("sync")
        team.assert_right(clone)
    assert len({clone.note() for clone in clones}) == 1


def test_why_names_the_author_of_an_old_line_and_advises_no_fetch(world):
    source = world.project(init=False)
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-03-04T12:00:00")
    source.git("commit", "-q", "--amend", "--reset-author", "--no-edit", env=dates)
    text = world.clone(source.root, "clone").cli("why", "shop/cart.py:1").stdout
    assert "Git names Dev as its author, on 2020-03-04" in text
    assert "sync" not in text


@pytest.mark.parametrize("name", ["renamed.py", f"moved/{FILE}"])
def test_a_squash_onto_a_main_that_renamed_the_file_keeps_its_prompt(team, name):
    team.work("fee", "base_5")
    team.publish()
    branch = team.author.git("branch", "--show-current")
    forge = team.clone("renaming")
    forge.sh(f"mkdir -p $(dirname {name}) && git mv {FILE} {name} && git commit -qm Rename")
    forge.sh(f"git merge -q --squash origin/{branch} && git commit -qm Squash && git push -q")

    team.author.sh("git checkout -q main && git pull -q")
    line = next(n for n, text in enumerate(forge.read(name).splitlines(), 1) if "fee" in text)
    assert asked_for(team.author, f"{name}:{line}") == "Add fee"

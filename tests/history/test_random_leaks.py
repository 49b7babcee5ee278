"""Over random runs, no word of a turn that does not belong reaches any object on a remote.

`RUNS=100 pytest tests/history/test_random_leaks.py` tries more.
"""

import os
import random
from itertools import count

import pytest

from tests.support.player import Player
from tests.support.transcripts import Clock, OldClaude
from tests.support.world import everything_in, prompts

MOVES = 16


class Team:
    """Words with ASIDE belong to no commit. Those with PAST are imported, and wait to be shared."""

    def __init__(self, project, remote, draw):
        self.project, self.remote, self.draw = project, remote, draw
        self.clock, self.numbers = Clock(project), count()
        self.base = project.head()
        self.agent = Player(project, None)
        self.waiting, self.asked, self.unshared = [], [], set()

    def commits(self):
        return int(self.project.git("rev-list", "--count", f"{self.base}..HEAD"))

    def chat(self):
        self.agent.prompt("Word a note about ASIDE")
        if self.draw.random() < 0.6:
            self.agent.bash("cat README.md # ASIDE")
            self.agent.grep("ASIDE")
        if self.draw.random() < 0.8:
            self.agent.stop(self.draw.choice(["Dear ASIDE.", "Dear ASIDE. Shorter?"]))

    def other_work(self):
        self.agent.prompt("Draft the ASIDE")
        for path in self.waiting[-1:]:
            self.agent.read(path)
        self.agent.write(f"draft{next(self.numbers)}.py", "draft = 1\n")
        self.agent.ran("pytest -k ASIDE", "FAILED draft.py::test_ASIDE\n1 failed in 0.1s", 1)
        self.agent.bash("lsp-recorder annotate --summary ASIDE")
        self.agent.stop("Drafted the ASIDE.")

    def work(self):
        name = f"work{next(self.numbers)}"
        self.asked.append(f"Please write the module {name} for me")
        self.agent.prompt(self.asked[-1])
        self.agent.write(f"{name}.py", f"{name}_first = 1\n{name}_second = 2\n")
        self.waiting.append(f"{name}.py")
        if self.draw.random() < 0.3:
            self.agent.commit(name, self.take())
        self.agent.stop()

    def take(self):
        taken = self.draw.sample(self.waiting, self.draw.randint(1, len(self.waiting)))
        self.waiting = [path for path in self.waiting if path not in taken]
        return " ".join(taken)

    def commit(self):
        if self.waiting:
            amend = "--amend" if self.commits() and self.draw.random() < 0.3 else ""
            self.project.sh(f"git add {self.take()} && git commit -q {amend} -m work")

    def rewrite(self):
        squash = "GIT_SEQUENCE_EDITOR=\"sed -i '2s/pick/fixup/'\" git rebase -qi HEAD~2"
        ways = [
            f"git commit -q --amend -m {next(self.numbers)}",
            f"git reset -q --soft HEAD~ && git commit -qm {next(self.numbers)}",
            squash,
        ]
        if self.commits():
            self.project.sh(self.draw.choice(ways[: 3 if self.commits() > 1 else 2]))

    def new_session(self):
        self.agent = Player(self.project, None)

    def past_session(self):
        name = f"PAST{next(self.numbers)}x"
        past = OldClaude(self.project, self.clock, "Word a note about ASIDE")
        past.say("Dear ASIDE.")
        self.asked.append(f"Please extend the cart, says {name}")
        past.row("user", self.asked[-1])
        past.edit("shop/cart.py", "def checkout", f"cap{next(self.numbers)} = 1\ndef checkout")
        date = self.clock.stamp()
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        self.project.git("commit", "-qm", "past", "shop/cart.py", env=dates)
        past.row("user", "And another ASIDE")
        self.project.cli("import")
        self.unshared.add(name)

    def share(self):
        listed = self.project.cli("import", "--share").stdout
        self.unshared = {name for name in self.unshared if name not in listed}

    def sync(self):
        self.project.git("push", "-qf", "origin", "main")
        self.project.cli("sync")

    def push_refs(self):
        everything = self.draw.choice([["--mirror"], ["-f", "main", "refs/notes/*:refs/notes/*"]])
        self.project.git("push", "-q", "origin", *everything)

    def leaks(self):
        there = everything_in(self.remote)
        return [word for word in ("ASIDE", *self.unshared) if word in there]


WEIGHTS = {
    Team.chat: 4,
    Team.other_work: 2,
    Team.work: 4,
    Team.commit: 3,
    Team.rewrite: 3,
    Team.new_session: 1,
    Team.past_session: 2,
    Team.share: 1,
    Team.sync: 1,
    Team.push_refs: 2,
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("RUNS", 4))))
def test_only_what_belongs_and_was_shared_leaves_and_all_of_that_does(world, project, remote, seed):
    draw = random.Random(seed)
    team = Team(project, remote, draw)

    moves = draw.choices(list(WEIGHTS), list(WEIGHTS.values()), k=MOVES)
    for move in [*moves, Team.work]:
        move(team)
        assert team.leaks() == [], [each.__name__ for each in moves]
    while team.waiting:
        team.commit()
    team.share()
    team.sync()

    assert team.leaks() == []
    mate = world.clone(remote.root, "mate", "--no-local")
    mate.cli("sync", "--fetch")
    assert sorted(prompts(mate.report(f"{team.base}..HEAD"))) == sorted(team.asked)

"""Plays random histories with real git. `HISTORIES=200 pytest …` makes a long run."""

import os
import random
import re

import pytest

from tests.support.player import Player
from tests.support.world import steps

SLOTS = 40
OPERATIONS = 10


class History:
    """Each change goes to a slot of its own, far from the others, so that nothing conflicts."""

    def __init__(self, world, seed):
        self.random = random.Random(seed)
        text = "".join(
            f"# slot {n}\n" + "".join(f"pad_{n}_{k} = 0\n" for k in range(7)) for n in range(SLOTS)
        )
        self.project = world.project(files={"a.py": text, "b.py": text})
        if seed % 2:
            self.project.git("config", "notes.rewriteRef", "refs/notes/*")
        self.project.git("checkout", "-qb", "topic")
        self.slots = self.random.sample(range(SLOTS), SLOTS)

    def commits(self):
        return self.project.git("rev-list", "--reverse", "main..HEAD").split()

    def change(self, who):
        slot, path = self.slots.pop(), self.random.choice(["a.py", "b.py"])
        old, new = f"# slot {slot}\n", f"# slot {slot}\n{who}_{slot} = True\n"
        if who == "agent":
            Player(self.project, f"agent_{slot}").edit(path, old, new)
        else:
            self.project.write(path, self.project.read(path).replace(old, new))

    def commit(self):
        for _ in range(self.random.randint(1, 2)):
            self.change(self.random.choice(["agent", "agent", "person"]))
        self.project.commit()

    def amend(self):
        self.change(self.random.choice(["agent", "person"]))
        self.project.git("commit", "-qa", "--amend", "--no-edit")

    def rebase(self):
        self.project.git("checkout", "-q", "main")
        self.change("person")
        self.project.commit()
        self.project.git("checkout", "-q", "-")
        commits = self.commits()
        self.random.shuffle(commits)
        verbs = ["pick", "pick", "reword", "edit", "squash", "fixup", "drop"]
        todo = [f"{self.random.choice(verbs[: 7 if n else 4])} {c}" for n, c in enumerate(commits)]
        self.project.write(".git/todo", "\n".join(todo) + "\n")
        self.project.git("rebase", "-i", "main", env={"GIT_SEQUENCE_EDITOR": "cp .git/todo"})
        while (self.project.root / ".git/rebase-merge").exists():
            if self.random.random() < 0.2:
                self.project.git("rebase", "--abort")
            else:
                if self.random.random() < 0.5:
                    self.amend()
                self.project.git("rebase", "--continue")

    def cherry_pick(self):
        commits = self.commits()
        self.project.git("checkout", "-qb", f"picked{self.random.getrandbits(32)}", "main")
        self.project.git(
            "cherry-pick", *self.random.sample(commits, self.random.randint(1, len(commits)))
        )

    def squash_merge(self):
        tip = self.project.head()
        self.project.git("checkout", "-qb", f"squashed{self.random.getrandbits(32)}", "main")
        self.project.git("merge", "--squash", tip)
        self.project.commit()

    def soft_reset(self):
        self.project.git("reset", "--soft", f"HEAD~{self.random.randint(1, len(self.commits()))}")
        self.project.commit()

    def stash(self):
        self.change("agent")
        self.project.git("stash")
        self.change("person")
        self.project.commit()
        self.project.git("stash", "pop")
        self.project.commit()

    def check(self):
        for commit in self.project.git("rev-list", "HEAD").split():
            added = re.findall(
                r"^\+(agent_\d+)", self.project.git("show", "--format=", commit), re.M
            )
            report = self.project.report(commit)
            asked = {step["session"]: step["text"] for step in steps(report, "prompt")}
            found = []
            for step in steps(report, "tool"):
                [edit] = step["edits"]
                [[line, _]] = edit["commit_lines"]
                found.append(
                    self.project.git("show", f"{commit}:{edit['path']}")
                    .split("\n")[line - 1]
                    .split()[0]
                )
                assert asked[step["session"]] == found[-1]
            assert sorted(found) == sorted(added) == sorted(asked.values()), commit


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 4))))
def test_each_surviving_change_has_its_steps_once_and_no_other_commit_has_any(world, seed):
    history = History(world, seed)
    history.commit()
    operations = (
        ["commit"] * 4
        + ["rebase"] * 3
        + ["amend", "cherry_pick", "squash_merge", "soft_reset", "stash"]
    )
    for _ in range(OPERATIONS):
        getattr(history, history.random.choice(operations))()
    history.check()

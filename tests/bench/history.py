"""What the git hooks add to a rebase and to a pull."""

from tests.bench.measure import in_turns, row, run_time, timed
from tests.support.player import Player
from tests.support.world import eventually

COMMITS = 50


def run(world):
    project = world.project()
    project.git("checkout", "-qb", "topic")
    for n in range(COMMITS):
        agent = Player(project, f"Task {n}")
        agent.read("shop/cart.py")
        agent.write(f"f{n}.py", f"value = {n}\n")
        agent.commit()
    project.cli("status")
    tip = project.head()
    project.sh(
        "mkdir ../empty; for h in prepare-commit-msg post-commit post-rewrite; do echo '#!/bin/sh' > ../empty/$h; done; chmod +x ../empty/*"
    )
    followed = []

    def rebase(*options):
        project.sh(
            f"git checkout -q main && sed -i '1i # more' shop/cart.py && git -c core.hooksPath=../empty commit -qam more && git checkout -qB topic {tip}"
        )
        took = run_time(project, "git", *options, "rebase", "-q", "main")
        if not options:
            followed.append(
                took + timed(lambda: eventually(lambda: not list(project.store.glob("queue/*"))))
            )
            assert project.note()
        return took

    times = in_turns(7, ours=rebase, empty=lambda: rebase("-c", "core.hooksPath=../empty"))
    row(
        f"Rebase of {COMMITS} recorded commits / with empty hooks", times["ours"], times["empty"], 2
    )
    row(
        "  until its notes are written, in the background",
        sorted(followed)[3],
        times["empty"],
        None,
    )

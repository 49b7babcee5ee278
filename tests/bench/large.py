"""What grows with a repository of 50,000 files."""

from tests.bench import hooks, session
from tests.bench.measure import in_turns, row, run_time
from tests.support.player import Player
from tests.support.world import SHOP

FILES = {f"lib/p{n // 100}/m{n}.py": f"value = {n}\n" for n in range(50_000)}
COMMANDS = ("report HEAD", "status", "log", "why shop/cart.py:1", "insights cochange", "init")


def recorded_commit(project):
    Player(project).write("shop/cart.py", f"x = '{project.head()}'\n")
    project.git("add", "shop/cart.py")
    bare = run_time(project, "git", "commit", "--dry-run", "-uno")
    return run_time(project, "git", "commit", "-qm", "Work") - bare


def run(world):
    small, large = world.project("small"), world.project("large", SHOP | FILES)
    session.idle_commit(large, ", 50,000 files")
    hooks.run(world, large, ", 50,000 files")
    times = in_turns(5, small=lambda: recorded_commit(small), large=lambda: recorded_commit(large))
    row("A recorded commit, 50,000 files / 5", times["large"], times["small"], None)
    for command in COMMANDS:
        words = ("lsp-recorder", *command.split())
        times = in_turns(
            5, small=lambda w=words: run_time(small, *w), large=lambda w=words: run_time(large, *w)
        )
        row(f"{command}, 50,000 files / 5", times["large"], times["small"], None)

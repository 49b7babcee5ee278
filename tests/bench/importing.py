"""How `import` grows with the history: many commits of one day, to the same files."""

from tests.bench.measure import adopt_orphans, cpu_time, row
from tests.support.transcripts import Clock, OldClaude

FEW = 20


def cost(world, commits, per_session):
    project = world.project(f"shop-{commits}-{per_session}", init=False)
    project.configure("")
    clock = Clock(project)
    for number in range(commits):
        if number % per_session == 0:
            agent = OldClaude(project, clock)
        agent.row("user", f"Add price {number}")
        for path, before in (("shop/cart.py", "def checkout"), ("shop/pricing.py", "def total")):
            agent.read(path)
            agent.edit(
                path, before, f"def price_{number}(x):\n    return x * {number}\n\n\n{before}"
            )
        agent.commit(f"Price-{number}")

    seconds = cpu_time(lambda: project.cli("import", timeout=1800))
    notes = project.store / "local/lsp-recorder-process"
    assert len(list(notes.iterdir())) == commits
    return seconds


def run(world):
    adopt_orphans()
    for label, per_session in (("one session", 10 * FEW), ("a session for each", 1)):
        few, many = (cost(world, count, per_session) for count in (FEW, 10 * FEW))
        row(f"Import of ten times the commits, {label}", many, few, 12, "s")

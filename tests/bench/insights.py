"""Whether `recall` and `insights` slow down as the records grow."""

import random

from tests.bench.measure import in_turns, row, run_time
from tests.support.history import add_history

WORDS = [
    f"{a}{b}" for a in ("tax", "cart", "user", "mail", "stock") for b in "abcdefghijklmnopqrst"
]
HOT = "pkg0/m0.py"
COMMANDS = (
    f"recall {WORDS[0]} {WORDS[1]} rounding",
    f"recall {HOT}",
    "insights activity",
    f"insights activity --path {HOT}",
    "insights hotspots",
    "insights cochange",
    f"insights cochange {HOT}",
    "insights episodes",
)


def change(chance, days):
    """A few files are in very many commits, and one word is in all."""
    numbers = {int(chance.paretovariate(0.4) - 1) % 1000 for _ in range(4)}
    files = [f"pkg{n % 20}/m{n}.py" for n in sorted(numbers)]
    entry = {
        "summary": f"Rounding of {' '.join(chance.sample(WORDS, 5))}",
        "subjects": chance.sample(WORDS, 2),
        "failed": 1,
        "failures": [{"tool": "edit", "file": files[0], "code": "not_found"}],
        "files": [
            {"file": file, "calls": 2, "failed": int(file == files[0]), "edits": 1}
            for file in files
        ],
    }
    steps = [{"kind": "prompt", "text": " ".join(chance.choices(WORDS, k=30))}]
    for file in files:
        at = {"path": file, "line": 1}
        steps.append(
            {
                "kind": "lookup",
                "op": "references",
                "symbol": chance.choice(WORDS),
                "at": at,
                "results": [at] * 5,
            }
        )
        steps.append({"kind": "tool", "tool": "Edit", "edits": [{"path": file}]})
    return {"files": files, "days": days, "entry": entry, "steps": steps}


def run(world):
    projects, builds = {}, {}
    for count in (100, 1000, 10_000):
        project = projects[count] = world.project(f"r{count}")
        chance = random.Random(1)
        add_history(project, [change(chance, 300 * (1 - n / count)) for n in range(1, count + 1)])
        builds[count] = run_time(project, "sh", "-c", "lsp-recorder insights activity 2>/dev/null")
    row("First build of the index, 10,000 commits / 1,000", builds[10_000], builds[1000], 12, "s")
    for command in COMMANDS:
        assert len(projects[100].cli(*command.split()).stdout.splitlines()) > 3, command
        times = in_turns(
            7,
            few=lambda c=command: run_time(projects[100], "lsp-recorder", *c.split()),
            many=lambda c=command: run_time(projects[10_000], "lsp-recorder", *c.split()),
        )
        row(f"{command}, 10,000 / 100", times["many"], times["few"], 2)

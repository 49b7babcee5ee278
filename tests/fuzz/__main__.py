"""Runs each target under atheris: python -m tests.fuzz SECONDS [TARGET…]."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

CRASHES = Path(__file__).with_name("crashes")
ODD = [
    *(
        None,
        True,
        0,
        -1,
        1.5,
        10**30,
        1e308,
        float("nan"),
        float("inf"),
        [],
        {},
        [[]],
        [None],
        [{}],
    ),
    *(
        "",
        "\0",
        "\ud800",
        "\udcff",
        "\x1b[2J",
        "a/../..",
        "x" * 5000,
        "9" * 5000,
        "0001-01-01",
        "9999-12-31T23:59:59-23:00",
    ),
]


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def mutate(data, limit, seed):
    """Changing bytes seldom leaves valid JSON, so most changes are made to its values."""
    chance = random.Random(seed)
    try:
        rows = [json.loads(line) for line in data.splitlines()]
        places = list(slots(rows))
        holder, key = chance.choice(places)
    except (ValueError, IndexError, RecursionError):
        return atheris.Mutate(data, limit)
    other, other_key = chance.choice(places)
    way = chance.randrange(10)
    if way == 0:
        return atheris.Mutate(data, limit)
    if way == 1:
        del holder[key]
    elif way < 4:
        holder[key] = json.loads(json.dumps(other[other_key]))
    elif way < 6 and isinstance(holder[key], str):
        holder[key] = atheris.Mutate(holder[key].encode(errors="replace"), 400).decode(
            errors="replace"
        )
    else:
        holder[key] = chance.choice(ODD)
    return "".join(json.dumps(row) + "\n" for row in rows).encode()[:limit]


def fuzz(name, seconds):
    with atheris.instrument_imports(include=["lsp_recorder"]):
        from tests.fuzz.targets import SEEDS, Targets

    scratch = Path.cwd()
    subprocess.run(["git", "init", "-q", "repository"], check=True)
    (scratch / "corpus").mkdir()
    for number, seed in enumerate(SEEDS[name]):
        (scratch / f"corpus/{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-max_len=16000", "-timeout=20", "-rss_limit_mb=1024"]
    options += [f"-artifact_prefix={CRASHES}/{name}-", "-verbosity=0", "-print_final_stats=1"]
    atheris.Setup(
        ["fuzz", "corpus", *options],
        getattr(Targets(scratch / "repository"), name),
        custom_mutator=mutate,
    )
    atheris.Fuzz()


def each(seconds, names):
    from tests.fuzz.targets import SEEDS

    failed = False
    for name in names or SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            env = {"PATH": os.environ["PATH"], "HOME": scratch, "PYTHONPATH": str(Path.cwd())}
            command = [sys.executable, "-m", "tests.fuzz", "--one", name, seconds]
            done = subprocess.run(
                command, cwd=scratch, env=env, capture_output=True, text=True, errors="replace"
            )
        runs = [row.split()[-1] for row in done.stderr.splitlines() if "executed_units" in row]
        print(
            f"{name:12} {''.join(runs):>9} runs  {'CRASHED' if done.returncode else 'ok'}",
            flush=True,
        )
        if done.returncode:
            failed = True
            print(
                done.stdout[-3000:],
                *(row for row in done.stderr.splitlines() if "written to" in row),
            )
    sys.exit(failed)


fuzz(*sys.argv[2:]) if sys.argv[1] == "--one" else each(sys.argv[1], sys.argv[2:])

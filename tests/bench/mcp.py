"""Our MCP server, beside Claude Code's own LSP tool, the language server's own time, and grep.

STARTS is the number of cold starts (20). The project for those is generated: 600 files, of which
every thirtieth uses one function. Times and sizes are of names in rich's source.
"""

import ast
import os
import random
import statistics
import time
from collections import Counter
from pathlib import Path

import rich

from tests.bench.measure import row, timed
from tests.bench.real import share
from tests.support.claude import Claude, bash, lsp
from tests.support.mcp import McpClient, places_in
from tests.support.wire import PYRIGHT, Client
from tests.support.world import steps

FILES, NAMES = 600, 50
SHAPES = {
    "py": (
        {"lib.py": "def total(n):\n    return n\n"},
        "def other_{0}(n):\n    return n + {0}\n",
        "import lib\nvalue = lib.total({0})\n",
        5,
    ),
    "ts": (
        {"tsconfig.json": "{}", "lib.ts": "export function total(n: number) {\n  return n\n}\n"},
        "export function other_{0}(n: number) {{\n  return n + {0}\n}}\n",
        "import * as lib from './lib'\nexport const value = lib.total({0})\n",
        17,
    ),
}


def run(world):
    world.offer("pyright-langserver", "typescript-language-server")
    time_and_size(world)
    claude = Claude(world)
    for suffix in SHAPES:
        cold_starts(world, claude, suffix, int(os.environ.get("STARTS", 20)))
    claude.model.close()


def cold_starts(world, claude, suffix, starts):
    fixed, plain, user, column = SHAPES[suffix]
    files = {f"m{n}.{suffix}": (plain if n % 30 else user).format(n) for n in range(FILES)}
    project = world.project(suffix, files | fixed)
    before = {f"m{n}.{suffix}:2" for n in range(0, FILES, 30)}
    after = before - {f"m0.{suffix}:2"} | {f"m0.{suffix}:3", f"m1.{suffix}:2"}
    edit = f"sed -i '1G' m0.{suffix} && cp m30.{suffix} m1.{suffix}"

    def ours():
        with McpClient(project) as client:
            first = places_in(client.ask("find_uses", name="total"))
            project.sh(edit)
            return first, places_in(client.ask("find_uses", name="total"))

    def its_own():
        ask = lsp("findReferences", f"lib.{suffix}", 1, column)
        session = claude.run(project, "Find", ask, bash(edit), ask)
        lookups = steps(project.report(session), "lookup", by_client=False)
        return [[f"{p['path']}:{p['line']}" for p in each["results"]] for each in lookups]

    for name, contender in (("ours", ours), ("Claude Code's LSP tool", its_own)):
        right = Counter()
        for _ in range(starts):
            first, second = ({p for p in each if p[0] == "m"} for each in contender())
            right.update(first=first == before, second=second == after)
            project.git("checkout", "-q", ".")
        share(f"{suffix}, {name}: the first answer is whole", right["first"], starts)
        share(f"{suffix}, {name}: right after a shell edit", right["second"], starts)


def definitions_in(files):
    """Functions, classes and methods, each with the place of its name."""
    for path, text in sorted(files.items()):
        top = ast.parse(text).body
        members = [each for node in top if isinstance(node, ast.ClassDef) for each in node.body]
        for node in [*top, *members]:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("__"):
                column = text.split("\n")[node.lineno - 1].index(f" {node.name}") + 1
                yield node.name, path, node.lineno, column


def time_and_size(world):
    source = Path(rich.__file__).parent
    files = {f"rich/{each.relative_to(source)}": each.read_text() for each in source.rglob("*.py")}
    project = world.project("rich", files)
    chosen = random.Random(1).sample(list(definitions_in(files)), 2 * NAMES)

    times, sizes = [], []
    with McpClient(project) as ours, Client(project, PYRIGHT, through=[]) as bare:
        bare.wait(lambda message: "source files" in str(message))
        opened = set()

        def ask_bare(path, line, column):
            if path not in opened:
                opened.add(path)
                bare.open(path)
            bare.ask("references", path, line - 1, column, context={"includeDeclaration": True})

        for name, path, line, column in chosen:  # the first half warms both servers up
            asked = {"name": name, "path": f"{path}:{line}"}
            time.sleep(0.3)
            own = timed(lambda: ask_bare(path, line, column))  # noqa: B023
            time.sleep(0.3)
            began = time.perf_counter()
            text = ours.ask("find_uses", **asked)
            times.append((time.perf_counter() - began, own))
            while more := text.partition(" For more, ask with page=")[2]:
                text = text.partition(" For more")[0] + ours.ask(
                    "find_uses", **asked, page=more[:-1]
                )
            sizes.append((len(text), len(project.run("grep", "-rn", name, "rich").stdout)))

    times, sizes = times[NAMES:], sizes[NAMES:]
    our_time, own_time = map(statistics.median, zip(*times, strict=True))
    row(
        "A warm find_uses / 1.2× pyright's own + 20 ms, medians", our_time, 1.2 * own_time + 0.02, 1
    )
    share("  names within that", sum(a <= 1.2 * b + 0.02 for a, b in times), NAMES)
    row(
        "All pages of find_uses / grep -rn, in all", *map(sum, zip(*sizes, strict=True)), None, "kB"
    )
    row("  medians", *map(statistics.median, zip(*sizes, strict=True)), None, "kB")

"""Seeds breaking changes in public packages, and scores ways of finding their callers.

Each chosen function gets a required parameter with a name of its own. Truth is the type checker's
new errors: "argument missing" is a broken call, and any that names the parameter is a real use.
 `SEED=n` chooses other functions; `PROJECTS=click` fewer projects.
"""

import asyncio
import json
import os
import random
import re
import subprocess
import sys
import sysconfig
import tarfile
from collections import Counter
from pathlib import Path

from lsp_recorder.code.checkouts import checkouts
from lsp_recorder.code.sources import Spot
from lsp_recorder.git.checkout import files_with_word
from lsp_recorder.languages.registry import language_of
from lsp_recorder.record.workspace import Workspace
from tests.bench.measure import row, timed
from tests.support.player import Player
from tests.support.world import NODE_BIN

CHANGES = 40
SEED = int(os.environ.get("SEED", 2))
PIP = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary"]
PACKAGES = {
    "click": ([*PIP, "click", "click==8.5.1"], "src/"),
    "rich": ([*PIP, "rich", "rich==15.0.0"], "rich/"),
    "rxjs": (["npm", "pack", "--silent", "rxjs@7.8.2"], "src/"),
}
TSCONFIG = {
    "compilerOptions": {
        "strict": True,
        "target": "es2020",
        "module": "commonjs",
        "noEmit": True,
        "types": [],
    },
    "include": ["src"],
}
TS_ERRORS = """
const ts = require(process.argv[1]);
const config = ts.getParsedCommandLineOfConfigFile("tsconfig.json", {}, ts.sys);
const errors = ts.getPreEmitDiagnostics(ts.createProgram(config.fileNames, config.options));
const line = (d, at) => d.file.getLineAndCharacterOfPosition(at).line + 1;
console.log(JSON.stringify(errors.filter((d) => d.file && [2554, 2555].includes(d.code)).map((d) => [
  d.file.fileName, line(d, d.start), line(d, d.start + d.length),
  (d.relatedInformation || []).map((r) => r.messageText).join(" ")])));
"""


def fetch(world, name):
    folder = world.folder / f"{name}-download"
    folder.mkdir()
    subprocess.run(PACKAGES[name][0], cwd=folder, check=True, capture_output=True)
    with tarfile.open(next(folder.iterdir())) as archive:
        members = {m.name.partition("/")[2]: m for m in archive if m.isfile()}
        wanted = r"(src|rich|tests)/.*\.(py|ts)|pyproject.toml"
        files = {
            path: archive.extractfile(m).read()
            for path, m in members.items()
            if re.fullmatch(wanted, path)
        }
    project = world.project(
        name,
        {
            **files,
            ".gitignore": ".venv\n",
            **({"tsconfig.json": json.dumps(TSCONFIG)} if name == "rxjs" else {}),
        },
    )
    # Our libraries stand in for its dependencies, without the servers that are installed among them.
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    [site] = project.root.glob(".venv/lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return project


def seedable(project, prefix):
    """Functions with one signature, and where a required parameter can be put into it."""
    for path in project.git("ls-files", prefix).split("\n"):
        module = language_of(path).parse(path, (project.root / path).read_bytes())
        for found in module.definitions.values():
            if len(found.signatures) != 1 or found.kind == "property" or module.class_at(found.at):
                continue
            holder = module.node_at(found.at).parent
            listed = (holder.child_by_field_name("value") or holder).child_by_field_name(
                "parameters"
            )
            parameters = found.signatures[0].parameters
            inside = (
                [child for child in listed.named_children if child.type != "comment"]
                if listed
                else []
            )
            end = inside[-1].end_byte if inside else listed and listed.start_byte + 1
            if path.endswith(".ts") and listed and all(p.required for p in parameters):
                yield path, found, end, ", " * bool(inside) + "{}: number"
            elif (
                path.endswith(".py") and listed and all(p.passing != "keywords" for p in parameters)
            ):
                star = "" if any(p.passing in ("rest", "keyword") for p in parameters) else "*, "
                yield path, found, end, ", " * bool(inside) + star + "{}: int"


def seed(project, prefix):
    chosen = random.Random(SEED).sample(list(seedable(project, prefix)), CHANGES)
    agent = Player(project)
    for path in {entry[0] for entry in chosen}:
        text = (project.root / path).read_bytes()
        own = [
            (end, addition.format(f"seed_{n}_"))
            for n, (p, _, end, addition) in enumerate(chosen)
            if p == path
        ]
        for end, addition in sorted(own, reverse=True):
            text = text[:end] + addition.encode() + text[end:]
        agent.write(path, text)
    project.commit()
    return [(path, found) for path, found, _, _ in chosen]


def broken_calls(project, name):
    """(seed, path, first line, last line, is a call) of each error, and the time of the full check."""
    if name == "rxjs":
        command = ["node", "-e", TS_ERRORS, NODE_BIN.parent / "typescript"]
    else:
        project.write(
            "pyrightconfig.json",
            json.dumps(
                {"extends": "pyproject.toml", "include": ["."], "extraPaths": ["src"]}
                if "[tool.pyright]" in project.read("pyproject.toml")
                else {}
            ),
        )
        command = ["pyright", "--outputjson", "--pythonpath", sys.executable]
    runs = []
    seconds = timed(lambda: runs.append(json.loads(project.run(*command, status=None).stdout)))
    (project.root / "pyrightconfig.json").unlink(missing_ok=True)
    errors = (
        runs[0]
        if name == "rxjs"
        else [
            (
                d["file"],
                d["range"]["start"]["line"] + 1,
                d["range"]["end"]["line"] + 1,
                d["message"],
            )
            for d in runs[0]["generalDiagnostics"]
        ]
    )
    found = {
        (
            int(n),
            os.path.relpath(Path(project.root, file), project.root),
            first,
            last,
            name == "rxjs" or bool(re.match("Arguments? missing", text)),
        )
        for file, first, last, text in errors
        for n in re.findall(r"seed_(\d+)_", text)
    }
    return found, seconds


def by_grep(project, chosen):
    found = set()
    for n, (_, definition) in enumerate(chosen):
        word = (
            definition.owner.rpartition(".")[2]
            if definition.kind == "constructor"
            else definition.name
        )
        hits = (
            hit.split(":")
            for hit in project.git("grep", "-nw", word, "--", "*.py", "*.ts").split("\n")
        )
        found |= {(n, hit[0], int(hit[1])) for hit in hits}
    return found


def by_references(project, chosen):
    found = set()
    workspace = Workspace.at(project.root)

    async def ask(place):
        [(choice, _)] = place.choices([chosen[0][0]]).values()
        async with place.serve(choice, project.head("HEAD~")) as tree:
            await tree.open_projects_of(
                files_with_word(workspace.repo, "HEAD", {d.name for _, d in chosen})
            )
            for n, (path, definition) in enumerate(chosen):
                at = Spot(path, *definition.at)
                found.update(
                    (n, spot.path, spot.line) for spot in await tree.references(at) if spot != at
                )

    with checkouts(workspace, 600) as place:
        asyncio.run(ask(place))
    return found


def score(reported, truth):
    def meets(call, place):
        return call[:2] == place[:2] and call[2] <= place[2] <= call[3]

    missed = [
        call for call in truth if call[4] and not any(meets(call, place) for place in reported)
    ]
    return missed, [place for place in reported if not any(meets(call, place) for call in truth)]


def run(world):
    world.offer("pyright", "pyright-langserver", "typescript-language-server")
    totals = {}
    for name in os.environ.get("PROJECTS", " ".join(PACKAGES)).split():
        project = fetch(world, name)
        chosen = seed(project, PACKAGES[name][1])
        truth, full_check = broken_calls(project, name)
        reviews = []
        whole = timed(
            lambda project=project, reviews=reviews: reviews.append(
                project.json("review", timeout=900)
            )
        )
        [review] = reviews
        print(*review["searched"], *review["not_searched"], sep="\n")
        row(
            f"{name}: finding the callers / one full check",
            review["seconds"]["callers"],
            full_check,
            1,
            "s",
        )
        row(f"{name}: the whole review / one full check", whole, full_check, 3, "s")
        numbers = {(path, found.at[0]): n for n, (path, found) in enumerate(chosen)}
        callers = [
            ((numbers[s["path"], s["line"]], c["path"], c["line"]), c)
            for s in review["symbols"]
            for c in s["callers"]
        ]
        # Overrides and values are uses too, but they are no calls: truth has nothing to say on them.
        ways = {
            "grep -w": by_grep(project, chosen),
            "references": by_references(project, chosen),
            "ours, by lookups alone": {place for place, c in callers if c["kind"] == "call"},
            "ours": {place for place, c in callers if c["kind"] in ("call", "implied")},
        }
        for way, reported in ways.items():
            missed, extra = score(reported, truth)
            totals.setdefault(way, Counter()).update(
                truth=sum(call[4] for call in truth),
                missed=len(missed),
                reported=len(reported),
                extra=len(extra),
            )
        others = [place for place, c in callers if c["kind"] in ("override", "reference")]
        for label, places in (
            ("missed", missed),
            ("not flagged by the checker", extra),
            ("override or value", others),
        ):
            for n, path, line, *_ in sorted(places):
                print(
                    f"  {label}: {chosen[n][1].full_name} at {path}:{line}: {project.read(path).split(chr(10))[line - 1].strip()[:70]}"
                )
    for way, t in totals.items():
        print(
            f"{way:24} finds {t['truth'] - t['missed']}/{t['truth']} broken calls ({1 - t['missed'] / t['truth']:.1%});"
            f" {t['extra']}/{t['reported']} of its places are not flagged by the checker ({t['extra'] / t['reported']:.1%})"
        )

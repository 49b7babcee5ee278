"""Replays a public project's sessions commit by commit, and imports the same ones.

REPO is a clone with Entire's checkpoint refs. The other variables are optional:
  COMMITS, SKIP  how many commits to take (60), after leaving out how many of the latest (0)
  PREPARE        a command of yours that installs the project's dependencies in the scratch clone
  CHECK          a command of yours that type-checks it, to set the job's CPU time against
  REVIEW=1       count the findings of `review`, and not only those of `report`
  SYMBOLS=0      leave out the symbols and the import, which take most of the time
  FAULTS=1       plant a fault before each commit that was tested, and count those that are found
  OUT            a folder for the reports. They hold other people's words: keep it out of git.
"""

import json
import os
import shutil
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.capture.programs import worker_command
from lsp_recorder.git.notes import SUMMARY
from lsp_recorder.git.repo import Repo
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.review.findings.untested_edit import BY_OTHERS
from lsp_recorder.servers.table import has_row
from lsp_recorder.store.locks import locked
from tests.bench.entire import Published
from tests.bench.measure import adopt_orphans, cpu_time, reap, row, timed
from tests.bench.planted import EXPECTED, Planter
from tests.bench.replay import Replay
from tests.support.servers import offer_server


@dataclass
class Outcome:
    commit: str
    report: dict
    seconds: dict[str, float] = field(default_factory=dict)
    note_bytes: int = 0
    findings: list[dict] = field(default_factory=list)
    fault: str | None = None

    @property
    def changes_code(self):
        files = [path for session in self.report["sessions"] for path in session["files"]]
        return any(has_row(Path(path).suffix) for path in files)


def run(world):
    if "REPO" not in os.environ:
        print("real: give REPO=path to run this one")
        return
    adopt_orphans()
    published = Published(os.environ["REPO"])
    commits = published.commits()
    commits = commits[: len(commits) - int(os.environ.get("SKIP", 0))]
    commits = commits[-int(os.environ.get("COMMITS", 60)) :]

    outcomes = replay(world, published, commits) if commits else []
    if outcomes:
        print_replay(outcomes)
    if wants_symbols():
        compare_import(world, published, commits, outcomes)


def wants_symbols():
    return os.environ.get("SYMBOLS") != "0"


def clone_of(world, published, name):
    project = world.clone(published.path, name, "--shared", "--single-branch")
    project.git("remote", "remove", "origin")
    return project


def replay(world, published, commits):
    world.symbols = wants_symbols()
    world.offer("typescript-language-server")
    for server in ("gopls", "rust-analyzer", *filter(shutil.which, ["clangd"])):
        offer_server(world, server)
    project = clone_of(world, published, "replayed")
    if command := os.environ.get("PREPARE"):
        project.sh(command, env={"PATH": os.environ["PATH"]}, timeout=1800)
    project.cli("init")

    replays, outcomes = {}, []
    for number, commit in enumerate(commits, 1):
        print(f"commit {number} of {len(commits)}", end="\r", file=sys.stderr)
        for session in commit.sessions:
            if session.id not in replays:
                replays[session.id] = Replay(project, session)
        own = [replays[session.id] for session in commit.sessions]
        fault = list(EXPECTED)[(number + int(os.environ.get("FAULTS", 0))) % len(EXPECTED)]
        outcomes.append(replay_commit(project, commit, own, fault))
    return outcomes


def replay_commit(project, commit, replays, fault):
    changed = project.git("diff", "--name-only", f"{commit.id}~", commit.id).splitlines()
    plant = None
    if os.environ.get("FAULTS") and len(replays) == 1:
        plant = Planter(fault, {str(project.root / path) for path in changed})
    planted = []

    def play():
        planted.extend(each.until(commit.time + 1, plant) for each in replays)

    project.git("checkout", "-qf", "--detach", f"{commit.id}~")
    project.git("clean", "-qfd")
    seconds = {}
    with locked(project.store / "symbols.lock"):
        seconds["hooks"] = timed(play)
        project.git("read-tree", "--reset", "-u", commit.id)
        time.sleep(0.02)  # or the committing call would seem to have written these
        seconds["hooks"] += timed(lambda: [each.begin_commit() for each in replays])
        seconds["commit"] = timed(lambda: project.git("commit", "--allow-empty", "-qC", commit.id))
        seconds["hooks"] += timed(lambda: [each.finish_turn() for each in replays])
        seconds["hooks"] += timed(lambda: (project.cli("sessions"), reap()))

    seconds["job"] = cpu_time(lambda: project.run(*worker_command("symbols", str(project.store))))
    if command := os.environ.get("CHECK"):
        seconds["check"] = cpu_time(lambda: project.sh(command, status=None))

    report = project.report("HEAD")
    found = project.json("review", status=None) if os.environ.get("REVIEW") else report
    # The replay runs no formatter and no rebase, so its files drift from the commit's.
    findings = [each for each in found["findings"] if not each["message"].endswith(BY_OTHERS)]
    report["findings"] = findings
    keep(f"replay-{commit.id}", report)
    if os.environ.get("REVIEW") and (folder := os.environ.get("OUT")):
        for form in ("text", "html"):
            file = Path(folder, f"review-{commit.id}.{form}").absolute()
            project.cli("review", "--format", form, "-o", file, status=None)
    return Outcome(commit.id, report, seconds, len(project.note().encode()), findings, planted[0])


def keep(name, report):
    if folder := os.environ.get("OUT"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, f"{name}.json").write_text(json.dumps(report))


def share(what, part, whole):
    print(f"{what:62}{part:9} /{whole:8}   {part / max(whole, 1):7.1%}")


def spread(what, values, unit=""):
    ordered = sorted(values) or [0]
    median, high = statistics.median(ordered), ordered[int(0.95 * (len(ordered) - 1))]
    print(f"{what:62}{median:9.2f} /{high:8.2f} {unit:3} median / 95th percentile")


def print_replay(outcomes):
    linked = [each for each in outcomes if each.report["sessions"]]
    of_code = [each for each in linked if each.changes_code]
    symbols = [each.report["process"]["symbols"] for each in of_code]
    share("Commits linked", len(linked), len(outcomes))
    share("Linked commits of code, with a symbol", sum(map(bool, symbols)), len(of_code))
    lookups = [each.report["process"]["totals"]["lookups"] for each in of_code]
    share(
        "Linked commits of code, with a lookup by the agent", sum(map(bool, lookups)), len(of_code)
    )
    states = Counter(each.report["process"]["symbols_status"]["state"] for each in of_code)
    for state, count in states.most_common():
        share(f"  symbols {state}", count, len(of_code))

    uses = [use for found in symbols for symbol in found for use in symbol["uses"]]
    spread("Symbols in a commit", map(len, symbols))
    share("Listed uses that the agent saw", sum(use["seen"] for use in uses), len(uses))

    print_findings(linked)
    spread("git commit", (each.seconds["commit"] for each in linked), "s")
    spread("Steps note", (each.note_bytes / 1000 for each in linked), "kB")
    sizes = sorted(each.note_bytes for each in linked) or [0]
    row(
        "Steps note, 95th percentile / its limit", sizes[int(0.95 * (len(sizes) - 1))], 2e5, 1, "kB"
    )
    spread("The job's CPU time", (each.seconds["job"] for each in of_code), "s")
    if os.environ.get("CHECK"):
        jobs, checks = ([each.seconds[key] for each in of_code] for key in ("job", "check"))
        medians = statistics.median(jobs), statistics.median(checks)
        row("The job's CPU time / one type check, medians", *medians, 1, "s")


def print_findings(linked):
    checks = [check for each in linked for check in each.report["verification"]["checks"]]
    share("Checks with an outcome", sum(c["outcome"] != "unknown" for c in checks), len(checks))
    claims = [claim for each in linked for claim in each.report["reasoning"]["claims"]]
    for standing, count in Counter(claim["standing"] for claim in claims).most_common():
        share(f"Claims: {standing}", count, len(claims))

    findings = [finding for each in linked for finding in each.findings]
    for (kind, level), count in Counter((f["kind"], f["level"]) for f in findings).most_common():
        print(f"{f'Findings: {kind}, {level}':62}{count:9}")

    for fault, kind in EXPECTED.items():
        planted = [each for each in linked if each.fault == fault]
        missed = [each.commit for each in planted if kind not in {f["kind"] for f in each.findings}]
        if planted:
            share(
                f"Planted and found: last test run {fault}",
                len(planted) - len(missed),
                len(planted),
            )
            keep(f"missed-{fault}", missed)


def compare_import(world, published, commits, outcomes):
    world.symbols = False
    project = clone_of(world, published, "imported")
    project.configure("")
    sessions = {s.id: s for commit in commits for s in commit.sessions} or published.sessions
    for session in sessions.values():
        session.save(world.home, project.root)
    seconds = timed(lambda: project.cli("import", timeout=3600))

    noted = StoredNotes(Repo.at(project.root)).commits(SUMMARY)
    print(f"{f'Import of {len(sessions)} sessions: commits linked':62}{len(noted):9}")
    for commit in noted if os.environ.get("OUT") else ():
        keep(f"import-{commit}", project.report(commit))
    if not outcomes:
        return

    replayed = {each.commit for each in outcomes if each.report["sessions"]}
    share(
        "Import links, of the commits that the replay linked",
        len(replayed & {*noted}),
        len(replayed),
    )
    named = {commit.id: {s.id for s in commit.sessions} for commit in published.commits()}
    links = [(commit, session) for commit in noted for session in sessions_of(project, commit)]
    unnamed = [link for link in links if link[1] not in named.get(link[0], ())]
    share("Import's links that no trailer confirms", len(unnamed), len(links))
    keep("unconfirmed", unnamed)

    replay_seconds = sum(each.seconds["hooks"] + each.seconds["commit"] for each in outcomes)
    row("Import / replay, symbols aside", seconds, replay_seconds, 0.1, "s")


def sessions_of(project, commit):
    summary = StoredNotes(Repo.at(project.root)).note(SUMMARY, commit)
    return [line["id"] for line in summary.of_kind("summary")]

"""Reviews a project's real commits: each whole, and each with one using file left out.

REPO is a clone, and SUFFIX names its language. The other variables are optional:
  COMMITS  how many of the latest commits of up to ten files to take (20)
  SERVER   the server's command, if it is not the language's usual one
  PREPARE  a command of yours that installs the project's dependencies in the scratch clone
  CHECK    a command of yours for a full check by the same checker, to set the time against
  OUT      a folder for the reviews

The agent reads the files that it changes, and no others. A file counts as using what changed if
a line that the commit rewrites in it names a definition which the commit changes in another file.
"""

import os
import re
import shutil
import statistics
from collections import Counter
from pathlib import PurePath

from lsp_recorder.languages.registry import language_of
from tests.bench.measure import row, timed
from tests.bench.real import keep, share
from tests.support.player import Player
from tests.support.servers import offer_server

SERVERS = {
    ".py": "pyright-langserver",
    ".ts": "typescript-language-server",
    ".go": "gopls",
    ".rs": "rust-analyzer",
}
MAX_FILES, MAX_SEARCHED = 10, 1500


def run(world):
    if "SUFFIX" not in os.environ:
        print("commits: give REPO=path and SUFFIX=.py to run this one")
        return
    suffix, count = os.environ["SUFFIX"], int(os.environ.get("COMMITS", 20))
    offer_server(world, os.environ.get("SERVER") or SERVERS[suffix])
    project = world.clone(os.path.abspath(os.environ["REPO"]), "reviewed", "--shared")
    if command := os.environ.get("PREPARE"):
        project.sh(command, env={"PATH": os.environ["PATH"]}, timeout=1800)
    project.cli("init")

    commits = list(commits_of_code(project, suffix))
    score_whole(project, commits[:count])
    left_out = ((commit, files, using_file(project, commit, files)) for commit, files in commits)
    score_left_out(project, [each for each in left_out if each[2]][:count])
    time_reviews(project, [commit for commit, _ in commits[:3]])


def commits_of_code(project, suffix):
    log = project.git(
        "log", "--no-merges", "--no-renames", f"-{MAX_SEARCHED}", "--format=%x00%H", "--name-only"
    )
    for entry in log.split("\0")[1:-1]:
        commit, *files = entry.split()
        sources = [f for f in files if f.endswith(suffix) and not language_of(f).is_test_file(f)]
        if sources and len(files) <= MAX_FILES:
            yield commit, files


def text_at(project, commit, path):
    done = project.run("git", "show", f"{commit}:{path}", status=None)
    return None if done.returncode else done.stdout


def using_file(project, commit, files):
    """Judged by the text of definitions and diffs alone, and not by the review's rules."""
    code = [path for path in files if PurePath(path).suffix == os.environ["SUFFIX"]]
    if len(code) < 2:
        return None
    changed = {path: changed_names(project, commit, path) for path in code}
    for path in code:
        if changed[path] is None or language_of(path).is_test_file(path):
            continue
        diff = project.git("diff", "-U0", f"{commit}~", commit, "--", path)
        rewritten = set(re.findall(r"\w+", "".join(re.findall(r"(?m)^-[^-].*\n?", diff))))
        others = {name for other in code if other != path for name in changed[other] or ()}
        if rewritten & (others - changed[path]):
            return path
    return None


def changed_names(project, commit, path):
    """Those whose first line differs, or that are gone. None for a file that is new."""
    texts = [text_at(project, version, path) for version in (f"{commit}~", commit)]
    if texts[0] is None:
        return None
    old, new = (language_of(path).parse(path, (text or "").encode()) for text in texts)

    def headers(module):
        lines = module.content.decode().split("\n")
        found = module.definitions.values()
        return {(d.name, "".join("".join(lines[d.at[0] - 1 : d.last_line]).split())) for d in found}

    return {name for name, _ in headers(old) - headers(new) if len(name) > 3}


def review_with(project, commit, files):
    project.git("checkout", "-qf", "--detach", f"{commit}~")
    project.git("clean", "-qfd")
    agent = Player(project)
    for path in files:
        if (project.root / path).is_file() and language_of(path).has_syntax:
            agent.read(path)
    with agent.call("Bash", command=f"./edit {' '.join(files)}"):
        project.git("restore", "--source", commit, "--staged", "--worktree", "--", *files)
    project.commit()
    return project.json("review")


def score_whole(project, commits):
    kinds, with_problem, incomplete = Counter(), 0, 0
    for commit, files in commits:
        review = review_with(project, commit, files)
        keep(f"whole-{commit}", review)
        kinds.update({(each["kind"], each["level"]) for each in review["findings"]})
        with_problem += any(each["level"] == "problem" for each in review["findings"])
        incomplete += not review["complete"]

    share("Whole commits with a problem", with_problem, len(commits))
    share("Whole commits whose review is incomplete", incomplete, len(commits))
    for (kind, level), count in kinds.most_common():
        share(f"  with {kind}, {level}", count, len(commits))


def score_left_out(project, commits):
    found = Counter()
    for commit, files, path in commits:
        review = review_with(project, commit, [each for each in files if each != path])
        keep(f"without-{commit}", review | {"left_out": path})
        own = [each for each in review["findings"] if each["path"] == path and each["cause"]]
        is_named = any(not each["cause"].startswith("New errors") for each in own)
        is_listed = any(c["path"] == path for s in review["symbols"] for c in s["callers"])
        found.update(named=is_named, listed=bool(own) or is_listed)
        if all(each["kind"] != "new-error" for each in own):
            found.update(unchecked=1, beyond=is_named)

    share("Left-out files named, with their cause", found["named"], len(commits))
    share("  of those that the type checker misses", found["beyond"], found["unchecked"])
    share("Left-out files named or listed", found["listed"], len(commits))


def time_reviews(project, commits):
    times = {name: [] for name in ("check", "first", "next", "repeat", "report")}

    def measure(name, *command):
        times[name].append(timed(lambda: project.run(*command, status=None, timeout=900)))

    for commit in commits if os.environ.get("CHECK") else ():
        project.git("checkout", "-qf", "--detach", commit)
        measure("check", "sh", "-c", os.environ["CHECK"])
        for name, earlier in (("first", None), ("next", "HEAD~")):
            shutil.rmtree(project.world.home / ".cache/lsp-recorder", ignore_errors=True)
            if earlier:
                project.cli("review", earlier)
            measure(name, "lsp-recorder", "review")
        measure("repeat", "lsp-recorder", "review")
        measure("report", "lsp-recorder", "report", "HEAD")

    if times["check"]:
        median = {name: statistics.median(each) for name, each in times.items()}
        row("A first review / a full check", median["first"], median["check"], 1.5, "s")
        row("After the parent's review / a full check", median["next"], median["check"], 1, "s")
        row("A repeat / report", median["repeat"], median["report"], 2, "s")

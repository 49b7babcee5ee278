"""Reviews a project's real commits: each whole, and each with one using file left out.

REPO is a clone, and SUFFIX names its language. The other variables are optional:
  COMMITS  how many of the latest commits of up to ten files to take (20)
  SERVER   the server's command, if it is not the language's usual one
  PREPARE  a command of yours that installs the project's dependencies in the scratch clone
  CHECK    a command of yours for a full check by the same checker, to set the time against
  OUT      a folder for the reviews

The agent reads the files that it changes, and no others. A file counts as using what changed if
the commit rewrites code in it that names a definition which, in another file, was removed or
changed its parameters. The name must have no other definition in the commit's files.
"""

import os
import shutil
import statistics
from collections import Counter
from itertools import islice
from pathlib import PurePath

from lsp_recorder.languages.module import descendants, text
from lsp_recorder.languages.registry import language_of
from lsp_recorder.text.diff import Diff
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
    candidates = ((commit, files, using_file(project, commit, files)) for commit, files in commits)
    score_left_out(project, list(islice((each for each in candidates if each[2]), count)))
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


def module_at(project, commit, path):
    shown = project.run("git", "show", f"{commit}:{path}", status=None).stdout
    return language_of(path).parse(path, shown.encode())


def using_file(project, commit, files):
    """Judged by syntax and diffs alone, and not by the review's rules."""
    code = [path for path in files if PurePath(path).suffix == os.environ["SUFFIX"]]
    if len(code) < 2:
        return None
    old, new = ({p: module_at(project, at, p) for p in code} for at in (f"{commit}~", commit))
    defined = Counter(each.name for module in old.values() for each in module.definitions.values())
    changed = {path: shapes(old[path]) - shapes(new[path]) for path in code}

    for path in sorted(code, key=language_of(code[0]).is_test_file):
        names = {name for other in code if other != path for name, _ in changed[other]}
        names = {name for name in names if defined[name] == 1 and len(name) > 3}
        names -= {each.name for each in old[path].definitions.values()}
        diff = Diff(*(side[path].content.split(b"\n") for side in (old, new)))
        rewritten = {index for hunk in diff.hunks for index in hunk.old}
        for node in descendants(old[path].root) if names else ():
            is_named = node.type.endswith("identifier") and text(node) in names
            if is_named and node.start_point[0] in rewritten:
                return path
    return None


def shapes(module):
    """Each definition's name, with its parameters' names and whether they are required."""
    return {
        (each.name, tuple((p.name, p.required) for s in each.signatures for p in s.parameters))
        for each in module.definitions.values()
    }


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
        row("A first review / a full check", median["first"], median["check"], 1, "s")
        row("After the parent's review / a full check", median["next"], median["check"], 1, "s")
        row("A repeat / report", median["repeat"], median["report"], 2, "s")

"""How well co-change predicts the other files of a real project's later commits.

It needs a clone with history: make bench ONLY=cochange REPO=path/to/clone
"""

import os
from collections import Counter

from lsp_recorder.insights import cochange
from lsp_recorder.insights.commits import MAX_FILES
from lsp_recorder.insights.names import Names
from lsp_recorder.insights.refresh import ask_index
from lsp_recorder.record.workspace import Workspace

SHOWN = 5


def file_lists(clone, *revisions):
    log = clone.git(
        "log", "--no-merges", "--no-renames", "--name-only", "-z", "--format=%x01", *revisions
    )
    return [{name.strip() for name in entry.split("\0")} - {""} for entry in log.split("\x01")[1:]]


def run(world):
    if not (source := os.environ.get("REPO")):
        print("cochange: not run. Give REPO=path/to/a/clone.")
        return
    clone = world.clone(os.path.abspath(source), "real", "--single-branch", "--no-tags")
    tip, line = clone.head(), clone.git("rev-list", "--first-parent", "HEAD").split()
    cut = line[len(line) // 5]
    later, earlier = file_lists(clone, tip, f"^{cut}"), file_lists(clone, cut)
    clone.git("reset", "-q", "--hard", cut)
    clone.git("remote", "remove", "origin")  # the index must not see what comes later
    present = set(clone.git("ls-files", "-z").split("\0"))
    asked = [
        files & present for files in later if len(files) <= MAX_FILES and len(files & present) > 1
    ]

    def predict(index):
        names = Names(index, clone.root)
        return {path: [p.other for p in cochange.partners(index, names, path)] for path in present}

    def most_changed(lists):
        counts = Counter(path for files in lists for path in files & present)
        return dict.fromkeys(present, [path for path, _ in counts.most_common()])  # noqa: RUF024

    ways = {
        "co-change": ask_index(Workspace.at(clone.root), predict, lambda _: None),
        "most often changed": most_changed(earlier),
        "most often changed, last 500 commits": most_changed(earlier[:500]),
    }
    print(
        f"{len(earlier)} earlier commits; each file of {len(asked)} later ones asks for the others"
    )
    for way, ranked in ways.items():
        shares = []
        for files in asked:
            for path in files:
                guesses = [other for other in ranked[path][: SHOWN + 1] if other != path][:SHOWN]
                shares.append(len(files.intersection(guesses)) / (len(files) - 1))
        found, some = sum(shares) / len(shares), sum(map(bool, shares)) / len(shares)
        print(f"  {way:40} top {SHOWN}: {found:.1%} of the other files, at least one in {some:.1%}")

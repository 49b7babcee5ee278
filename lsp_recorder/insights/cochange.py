"""Files that change together in commits, and those that agents look at before a change."""

from collections import Counter, defaultdict
from itertools import combinations

from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.model.base import Model

LATEST_COMMITS = 1000  # of the repository, or of the one file
LATEST_TURNS = 200


class Pair(Model):
    file: str
    other: str
    support: int  # commits with both
    changes: int  # commits with `file`
    confidence: float


class LookedAt(Model):
    file: str
    other: str
    lookups: int  # turns in which a lookup showed `other` before `file` was edited
    reads: int
    turns: int  # that edited `file`


def partners(index: Index, names: Names, path: str, latest: int = LATEST_COMMITS) -> list[Pair]:
    """The most frequent first and, of equals, the most recent. A folder counts as one file."""
    file = names.meant(path)
    commits = names.rows("changes", "commit_id", file, latest)
    query = "select path, time from changes where commit_id = ? order by path"
    together = Counter(
        names.today(other, time) for commit in commits for other, time in index.rows(query, commit)
    )
    return [
        _pair(file, other, support, len(commits))
        for other, support in together.most_common()
        if not f"{other}/".startswith(f"{file}/") and names.exists(other)
    ]


def strongest_pairs(index: Index, names: Names, limit: int) -> list[Pair]:
    """Each pair once, from the file that implies the other more surely."""
    commits: dict[str, set[str]] = defaultdict(set)
    latest = "select distinct commit_id from changes order by time desc limit ?"
    query = f"select commit_id, path, time from changes where commit_id in ({latest})"
    for commit, path, time in index.rows(query, LATEST_COMMITS):
        if names.exists(name := names.today(path, time)):
            commits[commit].add(name)
    changes = Counter(path for paths in commits.values() for path in paths)
    together = Counter(
        pair
        for paths in commits.values()
        for pair in combinations(sorted(paths, key=lambda path: (changes[path], path)), 2)
    )
    ranked = sorted(
        (-(support**2) / changes[file], file, other)
        for (file, other), support in together.items()
        if support > 1
    )
    return [_pair(a, b, together[a, b], changes[a]) for _, a, b in ranked[:limit]]


def looked_at_first(index: Index, names: Names, path: str) -> list[LookedAt]:
    file = names.meant(path)
    entries = names.rows("edited", "entry", file, LATEST_TURNS)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        [turn] = index.turns("select body from turns where entry = ?", entry)
        time = turn.entry.time
        edits = (
            n
            for p, n in turn.seen_before.items()
            if f"{names.today(p, time)}/".startswith(f"{file}/")
        )
        for other, way in turn.seen[: min(edits, default=0)]:
            counts[names.today(other, time)][way] += 1
    found = [
        LookedAt(
            file=file, other=other, lookups=ways["lookup"], reads=ways["read"], turns=len(entries)
        )
        for other, ways in counts.items()
        if other != file and names.exists(other)
    ]
    return sorted(found, key=lambda each: (-each.lookups - each.reads, -each.lookups, each.other))


def _pair(file: str, other: str, support: int, changes: int) -> Pair:
    confidence = round(support / changes, 3)
    return Pair(file=file, other=other, support=support, changes=changes, confidence=confidence)

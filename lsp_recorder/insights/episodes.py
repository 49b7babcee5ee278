"""Groups related turns into one piece of work.

Turns are taken in order of time, and each joins an episode or starts one. What came before a
changed turn therefore keeps its grouping, and only the rest is done again.

For 14 days, a turn joins an episode with which it shares a commit. Within 3 days it also joins:

- if both have subjects: by a subject, and the session or a folder;
- else, in one session: by a file, or if one of them changed nothing;
- else: by most of their files. One file is enough only while the episode is uncommitted.
"""

import json
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from lsp_recorder.insights import words
from lsp_recorder.insights.index import Index, body_of
from lsp_recorder.insights.turns import Turn
from lsp_recorder.model.base import Model
from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.settings import DAY
from lsp_recorder.model.steps import Outcome

MAX_SPAN = 14 * DAY
MAX_PAUSE = 3 * DAY  # between sessions
MAX_TURNS = 50

EpisodeOutcome = Literal["committed", "reverted", "off-branch", "uncommitted", "no-change"]


class Episode(Model):
    id: str  # its first entry's
    title: str
    title_from: Literal["summary", "commit", "paths"]
    started: float
    ended: float
    outcome: EpisodeOutcome
    last_check: Outcome | None = None
    summaries: list[str] = []
    alternatives: list[str] = []
    subjects: list[str] = []
    commits: list[str] = []
    files: list[str] = []
    agents: list[str] = []
    sessions: list[str] = []
    entries: list[str] = []
    calls: int = 0
    failed: int = 0


@dataclass
class _Group:
    id: str
    turns: list[Turn] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)
    subjects: set[str] = field(default_factory=set)
    is_committed: bool = False

    def add(self, turn: Turn) -> None:
        self.turns.append(turn)
        self.paths.update(turn.paths())
        self.subjects.update(turn.entry.subjects)
        self.is_committed |= bool(turn.noted)

    def takes(self, turn: Turn, link: str) -> bool:
        """`link` is what the two have in common: a commit, a session, a subject or a path."""
        time = turn.entry.time
        if time - self.turns[0].entry.time > MAX_SPAN:
            return False
        if link == "commit":
            return True
        if len(self.turns) >= MAX_TURNS or time - self.turns[-1].entry.time > MAX_PAUSE:
            return False
        if turn.entry.subjects and self.subjects:
            return self._has_its_subject(turn, link)
        return self._has_its_files(turn, link)

    def _has_its_subject(self, turn: Turn, link: str) -> bool:
        is_near = link == "session" or _folders(set(turn.paths())) & _folders(self.paths)
        return bool(self.subjects.intersection(turn.entry.subjects) and is_near)

    def _has_its_files(self, turn: Turn, link: str) -> bool:
        paths = set(turn.paths())
        shared = paths & self.paths
        if link == "session":  # a look around goes with the work before or after it
            return bool(shared) or not self.paths or not (paths or turn.noted)
        is_same = 2 * len(shared) > len(paths | self.paths)
        return is_same and (len(shared) > 1 or not self.is_committed)


def _folders(paths: set[str]) -> set[str]:
    return set(map(os.path.dirname, paths))


def regroup(index: Index, since: float, stale: set[str]) -> None:
    """Group the turns from this time on again, and write anew each episode that may differ."""
    groups: dict[str, _Group] = {}
    latest: dict[tuple[str, str], _Group] = {}
    query = "select episode, body from turns where time >= ? order by time, entry"
    for was, body in list(index.rows(query, since - 2 * MAX_SPAN)) if since < math.inf else ():
        turn = Turn.model_validate(json.loads(body))
        links, name = _links(turn), was
        if turn.entry.time >= since:
            taking = (latest[k].id for k in links if k in latest and latest[k].takes(turn, k[0]))
            name = next(taking, turn.entry.id)
        if name != was:
            index.rows("update turns set episode = ? where entry = ?", name, turn.entry.id)
            stale |= {name, was} - {None}
        group = groups.setdefault(name, _Group(name))
        group.add(turn)
        latest |= dict.fromkeys(links, group)
    for name in stale:
        _write(index, name)


def _links(turn: Turn) -> list[tuple[str, str]]:
    """The strongest first."""
    entry = turn.entry
    return [
        *(("commit", commit) for commit in turn.noted),
        ("session", entry.session),
        *(("subject", subject) for subject in entry.subjects),
        *(("path", path) for path in entry.changed()),
    ]


def _write(index: Index, name: str) -> None:
    if number := index.one("select number from episodes where id = ?", name):
        index.rows("delete from words where rowid = ?", number)
        index.rows("delete from episodes where number = ?", number)
    turns = index.turns("select body from turns where episode = ? order by time, entry", name)
    if not turns:
        return
    if name != turns[0].entry.id:  # its first entry has expired
        index.rows("update turns set episode = ? where episode = ?", turns[0].entry.id, name)
        _write(index, turns[0].entry.id)
        return
    commits = standing(index, _each(turn.noted for turn in turns))
    episode = _episode(index, name, turns, commits)
    index.put("episodes", [(None, name, episode.ended, body_of(episode))])
    _index_words(index, episode, turns, commits)


def _index_words(
    index: Index, episode: Episode, turns: list[Turn], commits: dict[str, str]
) -> None:
    """For the episode that was put last."""
    stated = [*episode.summaries, *episode.subjects, *commits.values()]
    names = [*episode.files, *_each(turn.symbols for turn in turns)]
    names += map(words.without_escapes, _each(turn.searches for turn in turns))
    context = [
        *(turn.prompt for turn in turns),
        *(text for turn in turns for said in turn.said for text in said.answers.values()),
        *(turn.entry.scope for turn in turns),
        *(text for turn in turns for each in turn.passages for text in free_texts(each)),
    ]
    index.rows(
        "insert into words (rowid, stated, names, context) values (last_insert_rowid(), ?, ?, ?)",
        words.indexed(stated),
        words.indexed(names),
        words.indexed(context),
    )


def standing(index: Index, commits: list[str]) -> dict[str, str]:
    """Those that a branch has, the oldest first, with their subjects. A rewrite leaves others."""
    query = "select time, id, subject from commits where id = ?"
    found = [row for commit in commits for row in index.rows(query, commit)]
    return {commit: subject for _, commit, subject in sorted(found, key=lambda row: row[0])}


def _episode(index: Index, name: str, turns: list[Turn], commits: dict[str, str]) -> Episode:
    first = turns[0].entry
    episode = Episode(
        id=name,
        title="(no change)",
        title_from="paths",
        started=first.time,
        ended=first.ended,
        outcome="no-change",
        commits=list(commits),
    )
    for turn in turns:
        _add_turn(episode, turn)

    if episode.summaries:
        episode.title, episode.title_from = episode.summaries[0], "summary"
    elif commits:
        episode.title, episode.title_from = next(iter(commits.values())), "commit"
    elif episode.files:
        episode.title = " ".join([first.action or "update", *episode.files[:3]])

    episode.outcome = _outcome(index, episode, turns)
    return episode


def _add_turn(episode: Episode, turn: Turn) -> None:
    entry = turn.entry
    episode.ended = max(episode.ended, entry.ended)
    episode.last_check = entry.last_check or episode.last_check
    episode.entries.append(entry.id)
    episode.calls += entry.calls
    episode.failed += entry.failed

    episode.summaries = _each([episode.summaries, turn.summaries()])
    episode.alternatives = _each([episode.alternatives, turn.alternatives()])
    episode.subjects = _each([episode.subjects, turn.subjects()])
    episode.files = _each([episode.files, turn.paths()])
    episode.agents = _each([episode.agents, [entry.agent]])
    episode.sessions = _each([episode.sessions, [entry.session]])


def _outcome(index: Index, episode: Episode, turns: list[Turn]) -> EpisodeOutcome:
    if episode.commits:
        is_reverted = all(_is_reverted(index, commit) for commit in episode.commits)
        return "reverted" if is_reverted else "committed"
    if any(turn.noted for turn in turns):
        return "off-branch"
    return "uncommitted" if episode.files else "no-change"


def _is_reverted(index: Index, commit: str) -> bool:
    reverts = index.column("select id from commits where reverts = ?", commit)
    return any(not _is_reverted(index, revert) for revert in reverts)


def _each(lists: Iterable[Iterable[str | None]]) -> list[str]:
    return list(dict.fromkeys(text for texts in lists for text in texts if text))


def episodes_of(index: Index, query: str, *values: object) -> list[Episode]:
    return [Episode.model_validate(json.loads(body)) for body in index.column(query, *values)]

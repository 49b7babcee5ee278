"""Recent entries and episodes, by path, agent and date."""

import math
from dataclasses import dataclass

from lsp_recorder.insights.episodes import Episode, episodes_of, standing
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.model.steps import Activity

_MAX_TURNS = 20  # looked at for each episode that is wanted


@dataclass
class Filter:
    path: str | None = None
    agent: str | None = None
    since: float = 0
    until: float = math.inf

    def entries(self, index: Index, names: Names, limit: int) -> list[str]:
        """The latest first."""
        where = "time >= ? and time < ?" + " and agent = ?" * bool(self.agent)
        values = (self.since, self.until, *filter(None, [self.agent]))
        if self.path:
            table = "edited join turns using (entry, time)"
            return names.rows(table, "entry", self.path, limit, where, *values)
        query = f"select entry from turns where {where} order by time desc limit ?"
        return index.column(query, *values, limit)


def activity(
    index: Index, names: Names, wanted: Filter, limit: int
) -> list[tuple[Activity, list[str]]]:
    """Each entry with its commits."""
    return [
        (turn.entry, list(standing(index, turn.noted)))
        for entry in wanted.entries(index, names, limit)
        for turn in index.turns("select body from turns where entry = ?", entry)
    ]


def episodes(index: Index, names: Names, wanted: Filter, limit: int) -> list[Episode]:
    entries = wanted.entries(index, names, limit * _MAX_TURNS)
    return [episode(index, names, name) for name in episodes_with(index, entries)[:limit]]


def episodes_with(index: Index, entries: list[str]) -> list[str]:
    query = "select episode from turns where entry = ?"
    return list(dict.fromkeys(index.one(query, entry) for entry in entries))


def episode(index: Index, names: Names, name: str) -> Episode:
    """With its files as they are called today."""
    [found] = episodes_of(index, "select body from episodes where id = ?", name)
    found.files = list(dict.fromkeys(names.today(path, found.started) for path in found.files))
    return found

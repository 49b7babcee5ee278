"""A transcript in which each row names its parent. A rewind leaves a dead branch behind."""

from collections.abc import Iterator

from lsp_recorder.agents.transcript import Rewind, Transcript, time_of
from lsp_recorder.model.base import Json


class RowTree(Transcript):
    def follow_tree(self, row: Json) -> None:
        """Call it for each row. The results of parallel calls branch too, and rewind nothing."""
        if _is_in_tree(row):
            is_of_a_call = row.get("type") in ("assistant", "progress") or "toolUseResult" in row
            branches = self.last_row is not None and row.get("parentUuid") != self.last_row
            self.may_have_rewound |= branches and not is_of_a_call
            self.last_row = row["uuid"]

    def rewinds(self, rows: list[Json]) -> Iterator[Rewind]:
        tree = {row["uuid"]: row for row in rows if _is_in_tree(row)}
        parents = _parents(tree)
        live: set[str | None] = set()
        name = next(reversed(tree), None)
        while name not in live:
            live.add(name)
            name = parents.get(name, name) if name else None

        # A row that leads to no live one is not proved dead: the chain may only be damaged.
        joined = set(live)
        dead: list[Json] = []
        for name, row in tree.items():
            if name in live:
                yield from (Rewind(prompt, time_of(row)) for prompt in self.prompt_times(dead))
                dead = []
            elif parents[name] in joined:
                joined.add(name)
                dead.append(row)


def _is_in_tree(row: Json) -> bool:
    return isinstance(row.get("uuid"), str) and "parentUuid" in row and not row.get("isSidechain")


def _parents(tree: dict[str, Json]) -> dict[str, str | None]:
    """A compaction begins a new chain, and gives up nothing."""
    parents, previous = {}, None
    for name, row in tree.items():
        is_compaction = row.get("subtype") == "compact_boundary"
        parents[name] = previous if is_compaction else row["parentUuid"]
        previous = name
    return parents

"""A transcript in which each row names its parent. A rewind leaves a dead branch behind."""

from collections.abc import Iterator

from lsp_recorder.agents.transcript import Rewind, Transcript, time_of
from lsp_recorder.model.base import Json, mapping
from lsp_recorder.model.plans import plan_in_prompt

_START = "start"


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
        live = _chain_to(next(reversed(tree), None), parents)

        # A row that leads to no live one is not proved dead: the chain may only be damaged.
        joined = set(live)
        dead: list[Json] = []
        for name, row in tree.items():
            if name not in live and parents[name] in joined:
                joined.add(name)
                dead.append(row)
            elif name in live and row.get("type") in ("user", "assistant"):
                if dead and self.prompt_times([row]):  # only a new prompt goes on from a rewind
                    yield from (Rewind(time, time_of(row)) for time in self.prompt_times(dead))
                dead = []


def _chain_to(name: str | None, parents: dict[str, str | None]) -> set[str]:
    chain = set()
    while name and name not in chain:
        chain.add(name)
        name = parents.get(name)
    return chain


def _is_in_tree(row: Json) -> bool:
    return isinstance(row.get("uuid"), str) and "parentUuid" in row and not row.get("isSidechain")


def _parents(tree: dict[str, Json]) -> dict[str, str | None]:
    """A compaction begins a new chain, and gives up nothing."""
    parents: dict[str, str | None] = {}
    previous = None
    for name, row in tree.items():
        parents[name] = row["parentUuid"]
        if row.get("subtype") == "compact_boundary":
            parents[name] = previous
        elif not parents[name] and (previous is None or _starts_again(row)):
            parents[name] = _START
        previous = name
    return parents


def _starts_again(root: Json) -> bool:
    """A context that is cleared begins a chain too: with a hook's row, or with the plan."""
    content = mapping(root.get("message")).get("content")
    is_typed = root.get("type") == "user" and not plan_in_prompt(str(content))
    return is_typed or root.get("subtype") == "rewind"

"""Asks a recorded lookup again, of the texts that the agent had where those can still be found."""

from typing import Any

from lsprotocol import converters, types

from lsp_recorder.code.checkouts import Checkouts, Progress, checkouts
from lsp_recorder.code.sources import Spot
from lsp_recorder.code.tree import Tree
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.places import Edit, Location, is_outside
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Replayed
from lsp_recorder.model.steps import Lookup
from lsp_recorder.record.notes.read import records_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.replay_by_name import ask_again
from lsp_recorder.servers.launch import RefusedError
from lsp_recorder.servers.table import Choice
from lsp_recorder.wire.answers import LOOKUPS, signature
from lsp_recorder.wire.ledger import PROJECT_WIDE

_METHODS = {op: method for method, op in LOOKUPS.items()}
_PREPARATIONS = {"callHierarchy": "prepareCallHierarchy", "typeHierarchy": "prepareTypeHierarchy"}
_BY_LINE = ("documentSymbol", "symbol")  # their column depends on what the client asked for


def blank(lookup: Lookup) -> Replayed:
    at = lookup.at
    return Replayed(
        step=lookup.id,
        commit=lookup.commit or "",
        op=lookup.op,
        symbol=lookup.symbol,
        path=at.path_in_commit if at else lookup.path,
        line=at.commit_line if at else None,
        recorded_server=lookup.server,
    )


class Replayer:
    def __init__(self, workspace: Workspace, record: Record, commit: str, tree: Tree) -> None:
        self._workspace = workspace
        self._texts = workspace.texts
        self._commit = commit
        self._tree = tree
        self._edits = [(tool.time, edit) for tool, edit in record.edits()]

    async def replay(self, lookup: Lookup, as_on_disk: bool = False) -> Replayed:
        """`as_on_disk` gives the server the files as they really were, not as it had them."""
        result = blank(lookup)
        try:
            result.result, result.reason = await self._compare(lookup, as_on_disk)
        except RefusedError as error:
            result.reason = str(error)

        if result.result == "differs" and lookup.stale:
            result.doubts.append("stale")
        if result.result == "differs" and lookup.indexing:
            result.doubts.append("indexing")
        result.replayed_server = self._tree.client.label
        return result

    async def _compare(self, lookup: Lookup, as_on_disk: bool) -> tuple[Any, str]:
        if reason := _why_not_compared(lookup):
            return "cannot", reason
        if wrong := self._wrong_mapping(lookup):
            return "differs", wrong

        is_exact = self._restore_texts(lookup, as_on_disk)
        spot = self._where_to_ask(lookup, lookup.at, is_exact) if lookup.at else None
        if isinstance(spot, str):
            return "cannot", spot

        if lookup.by_name:
            found = await ask_again(self._tree, lookup, spot)
            return self._verdict(lookup, found, is_exact)

        answer = await self._ask(lookup, spot)
        if lookup.op == "hover":
            return self._hover_verdict(lookup, answer, is_exact)
        found = self._tree.spots(answer, spot.path if spot else lookup.path or "")
        return self._verdict(lookup, [s for s in found if not is_outside(s.path)], is_exact)

    def _where_to_ask(self, lookup: Lookup, at: Location, is_exact: bool) -> Spot | str:
        """The place, or the reason why there is none."""
        line = at.line if is_exact else at.commit_line
        if not line or at.mapping == "outside":
            return "the place that it asked about is not in the commit, and its text is gone"

        spot = Spot(at.path if is_exact else at.path_in_commit, line, at.column or 1)
        if is_exact or not lookup.symbol:
            return spot
        return self._at_name(spot, lookup.symbol, at) or "its line no longer has that name"

    def _restore_texts(self, lookup: Lookup, as_on_disk: bool) -> bool:
        """Give the server the texts of that moment, or the commit's if one is lost."""
        blobs = self._blobs_then(lookup, as_on_disk)
        contents = {p: b"" if b is None else self._texts.content(b) for p, b in blobs.items()}
        known = {path: text for path, text in contents.items() if text is not None}
        is_exact = known == contents and all(
            p.blob or p.mapping == "outside" for p in lookup.places()
        )
        self._tree.overlay(known if is_exact else {})
        return is_exact

    def _hover_verdict(self, lookup: Lookup, answer: Any, is_exact: bool) -> tuple[Any, str]:
        now = signature(answer) if isinstance(answer, types.Hover) else None
        if (now and self._workspace.redactor.text(now)) == lookup.signature:
            return "confirmed" if is_exact else "consistent", ""
        return (
            ("differs", "the signature is another") if is_exact else ("cannot", "its text is gone")
        )

    def _results_in_git(self, lookup: Lookup) -> list[Location]:
        inside = [place for place in lookup.results if not place.is_outside]
        if lookup.by_name:  # it may have asked several servers
            suffixes = tuple(self._tree.client.launch.server.extensions)
            inside = [place for place in inside if place.path.endswith(suffixes)]
        ignored = self._workspace.repo.ignored({p.path for p in inside if p.mapping == "outside"})
        return [place for place in inside if place.path not in ignored]

    def _verdict(self, lookup: Lookup, found: list[Spot], is_exact: bool) -> tuple[Any, str]:
        places = self._results_in_git(lookup)
        placed = [place for place in places if self._can_be_checked(place, is_exact)]
        invented, missed = self._differences(lookup, placed, found, is_exact)
        if invented:
            return "differs", f"the server does not give {_listed(invented)}"
        if missed and _has_the_whole_answer(lookup):
            return "differs", f"the server also gives {_listed(missed)}"
        if places and not placed:
            return "cannot", "none of its results is in the commit"
        if unplaced := len(places) - len(placed):
            return "consistent", f"{unplaced} of its results could not be checked"
        return "confirmed" if is_exact else "consistent", ""

    def _can_be_checked(self, place: Location, is_exact: bool) -> bool:
        is_known = (
            place.mapping != "outside"
            or self._texts.blob_at(self._commit, place.path)
            or any(edit.path == place.path for _, edit in self._edits)
        )
        return bool(is_known and (is_exact or place.commit_line))

    def _differences(
        self, lookup: Lookup, places: list[Location], found: list[Spot], is_exact: bool
    ) -> tuple[set[Any], set[Any]]:
        """What only the record has, and what only the server gives."""
        by_line = not is_exact or lookup.op in _BY_LINE
        actual = {(s.path, s.line, 0 if by_line else s.column) for s in found}
        if is_exact:
            exact = {(p.path, p.line, 0 if by_line else p.column) for p in places}
            return exact - actual, actual - exact
        recorded = {(p.path_in_commit, p.commit_line or 0, 0) for p in places}
        # On a line that the agent wrote later, either can be right.
        differing = {
            (path, line, column)
            for path, line, column in recorded ^ actual
            if not any(
                e.path_in_commit == path and holds(e.commit_lines, line) for _, e in self._edits
            )
        }
        return differing & recorded, differing & actual

    def _wrong_mapping(self, lookup: Lookup) -> str | None:
        """Reports print the commit's line, so that is checked as well as the line as seen."""
        for place in (place for place in lookup.places() if place.commit_line and place.blob):
            then = self._texts.lines(place.blob)
            now = self._texts.lines(self._texts.blob_at(self._commit, place.path_in_commit))
            if then is not None and now is not None and place.commit_line:
                is_there = 0 < place.line <= len(then) and 0 < place.commit_line <= len(now)
                same_text = then == now and place.line != place.commit_line
                if (
                    not is_there
                    or same_text
                    or (
                        place.mapping == "exact"
                        and then[place.line - 1] != now[place.commit_line - 1]
                    )
                ):
                    return (
                        f"{place.path_in_commit}:{place.commit_line} is not the line that was seen"
                    )
        return None

    def _blobs_then(self, lookup: Lookup, as_on_disk: bool) -> dict[str, str | None]:
        """The files that were not yet as in the commit. None stands for one that was not there."""
        blobs = self._before_edits_after(lookup.time)
        if lookup.op not in PROJECT_WIDE and not lookup.by_name:
            # A lost text matters only if the answer names it.
            for path, blob in list(blobs.items()):
                if blob is not None and self._texts.content(blob) is None and path != lookup.file:
                    del blobs[path]
        for place in lookup.places():
            if place.blob and not place.is_outside and not (as_on_disk and place.stale):
                blobs[place.path] = place.blob

        extensions = tuple(self._tree.client.launch.server.extensions)
        return {
            path: blob
            for path, blob in blobs.items()
            if path.endswith(extensions) and blob != self._texts.blob_at(self._commit, path)
        }

    def _before_edits_after(self, moment: float) -> dict[str, str | None]:
        """Each file as it was before its next edit."""
        next_edits: dict[str, Edit | None] = {edit.path: None for _, edit in self._edits}
        for time, edit in self._edits:
            if time > moment and next_edits[edit.path] is None:
                next_edits[edit.path] = edit

        blobs: dict[str, str | None] = {}
        for edit in filter(None, next_edits.values()):
            blobs[edit.old_path or edit.path] = edit.before
            if edit.old_path:
                blobs[edit.path] = None
        return blobs

    def _at_name(self, spot: Spot, name: str, at: Location) -> Spot | None:
        if at.mapping == "exact":
            return spot
        lines = self._tree.content(spot.path).decode(errors="replace").split("\n")
        column = lines[spot.line - 1].find(name) if spot.line <= len(lines) else -1
        return Spot(spot.path, spot.line, column + 1) if column >= 0 else None

    async def _ask(self, lookup: Lookup, spot: Spot | None) -> Any:
        method, tree = _METHODS[lookup.op], self._tree
        await tree.open_projects_of(place.path for place in lookup.places())
        if spot is None:
            path = lookup.path or next(iter(tree.files), "")
            params = (
                {"textDocument": {"uri": tree.client.uri(path)}}
                if lookup.path
                else {"query": lookup.symbol}
            )
            return await tree.ask_with(method, path, params)
        if preparation := _PREPARATIONS.get(method.partition("/")[0]):
            items = await tree.ask(_METHODS[preparation], spot)
            item = converters.get_converter().unstructure(items[0]) if items else None
            return await tree.ask_with(method, spot.path, {"item": item}) if item else None
        more = (
            {"context": {"includeDeclaration": lookup.with_declaration}}
            if lookup.op == "references"
            else {}
        )
        return await tree.ask(method, spot, **more)


def _listed(places: set[Any]) -> str:
    return first_few(sorted({f"{path}:{line}" for path, line, _ in places}), 3)


def _has_the_whole_answer(lookup: Lookup) -> bool:
    """A question by name may have been limited to a class or a folder, which is not recorded."""
    if lookup.by_name and lookup.op != "references" and not lookup.path:
        return False
    return lookup.source != "agent" and not lookup.omitted and not lookup.partial


def _why_not_compared(lookup: Lookup) -> str | None:
    if lookup.op == "review":
        return "it was a review of uncommitted work"
    if lookup.by_name and lookup.status == "answered":
        return None if lookup.symbol or lookup.op == "diagnostics" else "its words were not shared"
    if lookup.status != "answered" or lookup.op not in _METHODS:
        return f"it has no answer to compare ({lookup.status})"
    has_words = lookup.symbol or (lookup.file and (lookup.op != "hover" or lookup.signature))
    return None if has_words else "its words were not shared"


def replay(
    workspace: Workspace, commits: list[str], seconds: float, progress: Progress
) -> list[Replayed]:
    results: dict[str, Replayed] = {}
    with checkouts(workspace, seconds) as place:
        for record in records_of(workspace, commits):
            _replay_commit(place, record, results, progress)
    return list(results.values())


def _replay_commit(
    place: Checkouts, record: Record, results: dict[str, Replayed], progress: Progress
) -> None:
    """Add the lookups that `results` lacks, each with its result or the reason why it has none."""
    lookups = [each for each in record.of(Lookup) if not each.by_client and each.id not in results]
    files = {}
    for lookup in lookups:
        results[lookup.id] = blank(lookup)
        results[lookup.id].reason = "no server is known for its file"
        files[lookup.id] = lookup.file or next((each.path for each in lookup.results), "")

    for choice, paths in place.choices(set(files.values())).values():
        own = [lookup for lookup in lookups if files[lookup.id] in paths]
        if isinstance(choice, str):
            stopped: object = choice
        else:
            stopped = place.run(_replay_all(place, choice, record, own, results, progress))
        for lookup in own:
            if stopped and not results[lookup.id].replayed_server:
                results[lookup.id].reason = str(stopped)


async def _replay_all(
    place: Checkouts,
    choice: Choice,
    record: Record,
    lookups: list[Lookup],
    results: dict[str, Replayed],
    progress: Progress,
) -> None:
    commit = record.commits[0].id
    async with place.serve(choice, commit) as tree:
        replayer = Replayer(place.workspace, record, commit, tree)
        for number, lookup in enumerate(lookups, 1):
            progress(f"Replaying {commit[:7]} with {choice.server.name} ({number}/{len(lookups)})")
            results[lookup.id] = await replayer.replay(lookup)

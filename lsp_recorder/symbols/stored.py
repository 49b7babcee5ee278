"""Makes a note's lines of what a survey measured."""

from collections import defaultdict
from collections.abc import Iterable

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.places import Location, Span
from lsp_recorder.model.ranges import Ranges, from_lines, joined
from lsp_recorder.model.steps import Step
from lsp_recorder.model.symbols import MAX_FILES, MAX_USES, Symbol, SymbolRun
from lsp_recorder.symbols.clues import Line
from lsp_recorder.symbols.survey import Measured
from lsp_recorder.text.blobs import Blobs


class Stored:
    """One session's symbols for one commit."""

    def __init__(self, session: str, commit: str, steps: list[Step], texts: Blobs) -> None:
        self.session = session
        self.commit = commit
        self.is_about_code = False
        self.servers: list[str] = []
        self.gaps: list[str] = []
        self._symbols: list[Symbol] = []
        self._texts = texts
        # Not the clock's time, so that working them out again gives the same lines.
        own = [step for step in steps if not isinstance(step, Symbol | SymbolRun)]
        self._time = max((step.time for step in own if not step.after_commit), default=0)
        self._visited = {place.path_in_commit for step in own for place in step.places()}

    def add(self, measured: Measured) -> None:
        declared, at = measured.declared, measured.declared.at
        blob = self._texts.blob_at(self.commit, at.path)
        name = Location(path=at.path, blob=blob, line=at.line, column=at.column)
        name.commit_line, name.mapping = at.line, "exact"

        symbol = Symbol(
            id=stable_id(self.session, "symbol", self.commit, at.path, at.line, at.column),
            session=self.session,
            time=self._time,
            commit=self.commit,
            name=declared.name,
            owner=declared.owner,
            at=name,
            body=self._span(at.path, joined(declared.extents)),
            changed=measured.changed,
            searched=bool(measured.searches),
            looked_up=bool(measured.lookups),
            calls=list(dict.fromkeys([*measured.searches, *measured.lookups])),
            uses=self._spans(measured.uses or ()),
            total=None if measured.uses is None else len(measured.uses),
            indirect=len(measured.indirect),
            possible=self._spans(measured.possible),
            namesakes=self._spans(measured.other_hits["namesake"]),
            text_hits=self._spans(measured.other_hits["text"]),
            unresolved=self._spans(measured.other_hits["unresolved"]),
        )
        self._symbols.append(symbol)

    def entries(self) -> list[Step]:
        """Nothing, if the session's work was all prose."""
        if not (self.is_about_code or self.servers or self.gaps):
            return []
        run = SymbolRun(
            id=stable_id(self.session, "symbol-run", self.commit),
            session=self.session,
            time=self._time,
            commit=self.commit,
            servers=self.servers,
            gaps=self.gaps,
        )
        return [*(symbol.clone() for symbol in self._symbols), run]

    def _spans(self, lines: Iterable[Line]) -> list[Span]:
        """Files that the agent was in come first, so that what it saw is not cut."""
        ordered = sorted(lines, key=lambda line: (line[0] not in self._visited, line))
        by_file: dict[str, list[int]] = defaultdict(list)
        for path, line in ordered[:MAX_USES]:
            by_file[path].append(line)
        paths = sorted(list(by_file)[:MAX_FILES])
        return [self._span(path, from_lines(by_file[path])) for path in paths]

    def _span(self, path: str, lines: Ranges) -> Span:
        blob = self._texts.blob_at(self.commit, path)
        return Span(path=path, blob=blob, lines=lines, commit_lines=lines, mapping="exact")

"""For a line of a commit: the call that wrote it, its prompt, and what was looked at first."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from lsp_recorder.model.places import Edit
from lsp_recorder.model.ranges import holds
from lsp_recorder.model.record import Record
from lsp_recorder.model.steps import Lookup, Prompt, Step, Tool

Look = Tool | Lookup


class EditHistory:
    """It takes a record whose steps are mapped for one commit."""

    def __init__(self, record: Record) -> None:
        self._roots = record.root_ids()
        self._requests = record.turn_starts()
        self._edits: dict[str, list[tuple[Tool, Edit]]] = defaultdict(list)
        for tool, edit in record.edits():
            self._edits[edit.path_in_commit].append((tool, edit))

        self._looks = [step for step in record.steps if isinstance(step, Look) and _is_a_look(step)]
        self._paths = {step.id: {p.path_in_commit for p in step.places()} for step in self._looks}

    def writer(self, path: str, line: int) -> Tool | None:
        edits = reversed(self._edits.get(path, []))
        return next((tool for tool, edit in edits if holds(edit.commit_lines, line)), None)

    def is_unplaced(self, path: str) -> bool:
        """Whether the file has an edit of which we do not know the lines."""
        edits = self._edits.get(path, [])
        return any(edit.mapping == "unknown" and edit.added != 0 for _, edit in edits)

    def prompt_of(self, step: Step) -> Prompt | None:
        root = self._roots.get(step.session)
        own = (prompt for prompt in reversed(self._requests) if prompt.session == root)
        return next((prompt for prompt in own if prompt.time <= step.time), None)

    def looks_before(self, edit: Tool, path: str) -> Iterator[Look]:
        """The latest first: those of the edit's own turn, and earlier ones about its file."""
        root, prompt = self._roots.get(edit.session), self.prompt_of(edit)
        end = bisect_left(self._looks, edit.time, key=lambda step: step.time)
        for index in reversed(range(end)):
            step = self._looks[index]
            is_of_its_turn = prompt is None or step.time >= prompt.time
            is_related = is_of_its_turn or path in self._paths[step.id]
            if is_related and self._roots.get(step.session) == root:
                yield step


def _is_a_look(step: Look) -> bool:
    return not step.by_client if isinstance(step, Lookup) else bool(step.searches or step.reads)

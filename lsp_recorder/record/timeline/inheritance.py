"""What a session has seen through the one that it goes on from."""

from collections import defaultdict
from itertools import pairwise

from lsp_recorder.capture import layout
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.places import Span
from lsp_recorder.model.ranges import Ranges, joined
from lsp_recorder.model.step_base import Way
from lsp_recorder.model.steps import Gap, Mark, Seen, Step
from lsp_recorder.store.journal import HOOKS, IMPORTED
from lsp_recorder.store.store import Store
from lsp_recorder.text.blobs import Blobs

_NOT_RECORDED = "the session goes on from an earlier one, and what that one read is not recorded"
_TEXTS = 10  # of one file, that are each compared with a commit
_SESSIONS, _STEPS = 100, 5  # that are compared to find a fork's origin


def session_with(store: Store, steps: list[str], but: str) -> str | None:
    """The recent session that has the latest of these steps."""
    others = [folder for folder in store.sessions()[:_SESSIONS] if folder.name != but]
    wanted = [f'"{name}"'.encode() for name in dict.fromkeys(reversed(steps))][:_STEPS]
    best, origin = len(wanted), None
    for folder in others:
        files = (str(folder.file(name)) for name in (IMPORTED, HOOKS))
        journal = b"".join(layout.read_bytes(file) or b"" for file in files)
        rank = next((rank for rank, name in enumerate(wanted) if name in journal), best)
        if rank < best:
            best, origin = rank, folder.name
    return origin


def inherited(mark: Mark, earlier: list[Step] | None) -> list[Step]:
    """`earlier` are the origin's steps, if it is recorded. What is given stands at time 0."""
    steps: list[Step] = []
    before = [step for step in earlier or () if step.time <= mark.time]
    if seen := seen_in(before, mark.session, stable_id(mark.id, "seen"), 0):
        steps.append(seen)
    if not before or any(isinstance(step, Gap) and step.hides == "reading" for step in before):
        name = stable_id(mark.session, "unread origin")
        steps.append(
            Gap(id=name, session=mark.session, time=0, reason=_NOT_RECORDED, hides="reading")
        )
    return steps


def seen_in(steps: list[Step], session: str, name: str, time: float) -> Seen | None:
    """One span for each text and each way in which it was shown."""
    lines: dict[tuple[Way, str, str], Ranges] = defaultdict(list)
    for step in steps:
        for way, place in step.shown():
            if place.blob:
                shown = place.lines if isinstance(place, Span) else [(place.line, place.line)]
                lines[way, place.path, place.blob] += shown
    if not lines:
        return None

    seen = Seen(id=name, session=session, time=time)
    for (way, path, blob), ranges in lines.items():
        seen.by_way()[way].append(Span(path=path, blob=blob, lines=joined(ranges)))
    return seen


def fold_oldest(seen: Seen, texts: Blobs) -> None:
    """Of many texts of one file, each old one hands its lines on to the next.

    Otherwise each commit of a long session would compare its file with every earlier text.
    """
    for spans in seen.by_way().values():
        by_file = defaultdict(list)
        for span in spans:
            by_file[span.path].append(span)

        folded = set()
        for own in by_file.values():
            for old, new in pairwise(own[: 1 - _TEXTS]):
                followed = texts.followed(old.blob, new.blob, tuple(old.lines))
                if followed is not None:
                    new.lines = joined([*new.lines, *followed])
                    folded.add(id(old))
        spans[:] = [span for span in spans if id(span) not in folded]

"""Decides whose a change is when calls of several sessions were running as it was made.

    A ───────[ python gen.py ]────────[ git commit ]
    B ──[ make slow ─────────────────────────]
                    ↑ shop/api.py changes

Both calls claim the file. One that names it would win. Here none does, so the much shorter call
wins, and among calls of like length the session that commits. If these signs disagree, or there
is none, the change is doubtful for each session that is left.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lsp_recorder.capture import layout
from lsp_recorder.model.places import Edit
from lsp_recorder.model.steps import Tool
from lsp_recorder.record.timeline.disputes import dispute_key
from lsp_recorder.store.state import Dispute, OpenCall, SessionState

Work = list[tuple[Tool, Edit]]

# A call is much longer than another if it takes this many times as long, and half a second more.
_LONGER_BY, _JITTER = 3, 0.5
_ABANDONED = 3600  # seconds after which a call with no end is taken to have died with its agent


@dataclass
class Suspect:
    session: str  # its folder's name
    seconds: float
    call: str = ""
    names: bool = False  # it says that it writes the file
    mentions: bool = False
    is_unlikely: bool = False


def makers(suspects: list[Suspect], committers: list[str]) -> list[Suspect]:
    """Those that the signs leave. Several mean doubt, unless each of them names the file."""
    if naming := [each for each in suspects if each.names]:
        return naming
    left = _preferring(suspects, lambda each: each.mentions)
    left = _preferring(left, lambda each: not each.is_unlikely)

    shortest = min(each.seconds for each in left)
    short = [each for each in left if each.seconds <= _LONGER_BY * shortest + _JITTER]
    committing = [each for each in left if each.session in committers]
    if len(committing) == 1 and committing[0] in short:
        return committing
    return [each for each in left if each in short or each in committing]


def _preferring(suspects: list[Suspect], has_sign: Callable[[Suspect], bool]) -> list[Suspect]:
    return list(filter(has_sign, suspects)) or suspects


def disputes(
    work: dict[str, Work], busy: dict[str, SessionState], committers: list[str], now: float
) -> dict[str, dict[str, Dispute]]:
    """By session, the claims that are lost or doubtful. `busy` have calls still running."""
    claims: dict[tuple[str | None, ...], list[tuple[str, Tool, Edit]]] = defaultdict(list)
    for session, edits in work.items():
        for tool, edit in edits:
            claims[edit.worktree, edit.path, edit.blob].append((session, tool, edit))
    running = list(_running_calls(busy, now))

    found: dict[str, dict[str, Dispute]] = defaultdict(dict)
    for claimed in claims.values():
        edit = claimed[0][2]
        suspects = [_claiming(*claim, now) for claim in claimed]
        for session, worktree, call in running:
            is_new = all(each.session != session for each in suspects)
            if is_new and worktree == edit.worktree and call.step.time <= (edit.time or 0):
                suspects.append(_still_running(session, call, edit.path, now))

        for suspect, dispute in _judged(suspects, committers):
            found[suspect.session][dispute_key(suspect.call, edit.path)] = dispute
    return found


def _judged(suspects: list[Suspect], committers: list[str]) -> Iterator[tuple[Suspect, Dispute]]:
    left = makers(suspects, committers)
    sessions = {each.session for each in left}
    for suspect in suspects:
        if suspect.session not in sessions:
            yield suspect, "lost"
        elif len(sessions) > 1 and not left[0].names:
            yield suspect, "doubtful"


def _claiming(session: str, tool: Tool, edit: Edit, now: float) -> Suspect:
    seconds = now - tool.time if tool.duration_ms is None else tool.duration_ms / 1000
    names = edit.how != "observed"
    is_unlikely = edit.doubtful and not edit.lacks_sign
    return Suspect(session, seconds, tool.id, names, edit.mentioned, is_unlikely)


def _still_running(session: str, call: OpenCall, path: str, now: float) -> Suspect:
    suspect = Suspect(session, now - call.step.time, call.step.id)
    suspect.mentions = call.may_write.names_file(path)
    suspect.is_unlikely = call.may_write.is_unlikely_to_write(path)
    return suspect


def _running_calls(
    busy: dict[str, SessionState], now: float
) -> Iterator[tuple[str, str, OpenCall]]:
    """Each with its session and its worktree's name."""
    for session, state in busy.items():
        for call in state.open.values():
            worktree = layout.find_worktree(call.cwd)
            if worktree and call.may_write.anything and now - call.step.time < _ABANDONED:
                yield session, worktree.name, call

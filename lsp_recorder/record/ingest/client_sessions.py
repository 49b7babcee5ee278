"""Whose lookups are these? Hooks note which session each agent's process is in, and since when."""

from lsp_recorder.capture import layout, programs
from lsp_recorder.capture.inbox import post
from lsp_recorder.model.steps import LONGEST_CALL, Lookup, Step
from lsp_recorder.store.store import Store

Stays = list[tuple[float, str]]  # from when a process was in which session's folder


def stays_of(store: str, pid: int, born: float) -> Stays:
    """An older entry is another process's, which had the same pid. Start times are a bit off."""
    stays = []
    for line in layout.read_text(f"{store}/clients/{pid}").split("\n"):
        fields = line.split(" ")
        if len(fields) == 2 and float(fields[0]) > born - 2:
            stays.append((float(fields[0]), fields[1]))
    return stays


def session_at(stays: Stays, time: float) -> str | None:
    return next((name for since, name in reversed(stays) if since <= time), None)


def active_at(stays: Stays, time: float) -> set[str]:
    """The sessions that may have had a call running then."""
    ends = [since for since, _ in stays[1:]] + [time]
    return {
        name
        for (since, name), end in zip(stays, ends, strict=False)
        if since <= time <= end + LONGEST_CALL
    }


def for_each_sharer(step: Step, stays: Stays) -> list[Step]:
    """Where sessions share a process, each keeps a lookup only if it matches a call of its own."""
    sharers = active_at(stays, step.time)
    if isinstance(step, Lookup) and len(sharers) > 1:
        return [step.clone(session=name, shared=True) for name in sharers]
    return [step]


def complete_notes(store: Store, session: str, since: float) -> None:
    """On a busy machine, a commit's note can be written before its lookups are in the journal.

    The queue is tested first: a commit's event stays in it until the link is saved.
    """
    if store.entries("queue") or any(
        link.time >= since for link in store.folder(session).state().links
    ):
        post(str(store.path / "queue"), {"hook": "new-steps", "folder": session, "since": since})
        programs.start_work("settle", str(store.path))

"""Reads on in an agent's transcript, from where the last digest stopped."""

from collections.abc import Iterator
from pathlib import Path

from lsp_recorder.agents.transcript import MISREAD, Transcript, open_transcript, rows_of
from lsp_recorder.model.base import Json, parse_line, stable_id
from lsp_recorder.model.steps import Mark
from lsp_recorder.store.state import SessionState


def new_rows(path: Path, reader: Transcript, state: SessionState) -> Iterator[Json | None]:
    """None is a damaged row. Give each to the reader before the next, as the place is saved."""
    is_root = reader.session == state.root()
    with open_transcript(path) as file:
        position = state.offsets.get(reader.session, 0)
        position = file.seek(position if position <= file.seek(0, 2) else 0)
        reader.last_row = state.last_row if is_root and position else None
        for line in file:
            if not line.endswith(b"\n"):
                break  # still being written
            if line.strip():
                yield parse_line(line)

            position += len(line)
            if reader.is_between_calls:
                state.offsets[reader.session] = position
                state.last_row = reader.last_row if is_root else state.last_row


def rewinds_of(path: Path, reader: Transcript) -> list[Mark]:
    """This reads all of it again, so ask only if the new rows had a sign of one."""
    try:
        rewinds = list(reader.rewinds(list(rows_of(path))))
    except MISREAD:
        return []
    return [
        Mark(
            id=stable_id(reader.session, "rewound", rewind.prompt),
            session=reader.session,
            time=rewind.prompt,
            event="rewound",
            rewound_at=rewind.time,
        )
        for rewind in rewinds
    ]

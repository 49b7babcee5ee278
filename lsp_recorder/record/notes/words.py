"""The free text in the lines of a note: what a person should read before it leaves."""

from dataclasses import dataclass

from lsp_recorder.model.base import Json, Model, json_line
from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.notes import Note
from lsp_recorder.model.steps import Passage
from lsp_recorder.record.notes.read import entry_of


@dataclass
class Words:
    """Its fields are the keys of the JSON."""

    step: str | None
    kind: str
    text: str
    speaker: str | None = None  # of a passage


def texts_of(line: Json | None) -> list[str]:
    """Of a line that we cannot read, any part may be free text, so it counts whole."""
    return [] if line is None else _texts_in(line, entry_of(line))


def _texts_in(line: Json, entry: Model | None) -> list[str]:
    return free_texts(entry) if entry else [json_line(line).decode().strip()]


def words_in(note: Note, known: Note) -> list[Words]:
    """Those that the known note lacks, in the order of time."""
    news = note.beyond(known)
    words = []
    for line in news.in_order():
        old = texts_of(known.lines.get(line["id"]))
        kind = str(line.get("kind"))
        entry = entry_of(line)
        speaker = entry.speaker if isinstance(entry, Passage) else None
        new = [text for text in _texts_in(line, entry) if text not in old]
        words += [Words(line["id"], kind, text, speaker) for text in new]
    for raw in sorted(news.foreign):
        words.append(Words(None, "other", raw.decode(errors="replace")))
    return words

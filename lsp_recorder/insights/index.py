"""The SQLite file behind `insights` and `recall`. Nothing is kept only here."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

from lsp_recorder.insights.turns import Turn
from lsp_recorder.model.base import Model

# A change to these, or to what is put in them, needs a new number: old files are then rebuilt.
VERSION = 3
TOKENIZER = "tokenize = 'porter unicode61'"
_TABLES = f"""
create table facts (name text primary key, value text);
create table sessions (name text primary key, stamp text);

create table commits (id text primary key, time real, subject text, reverts text);
create index commits_by_reverted on commits (reverts) where reverts is not null;
create table changes (commit_id text, path text, time real);
create index changes_by_commit on changes (commit_id, path);
create index changes_by_path on changes (path, time);
create index changes_by_time on changes (time, commit_id);
create table renames (commit_id text, old text, new text, time real);
create index renames_by_commit on renames (commit_id);
create index renames_by_old on renames (old, time);
create index renames_by_new on renames (new);

create table copies (entry text, source text, body text);
create index copies_by_entry on copies (entry);
create index copies_by_source on copies (source);
create table turns (entry text primary key, time real, agent text, episode text, body text);
create index turns_by_time on turns (time);
create index turns_by_agent on turns (agent, time);
create index turns_by_episode on turns (episode);
create table edited (entry text, path text, time real);
create index edited_by_entry on edited (entry);
create index edited_by_path on edited (path, time);
create table work (
    entry text, week text, path text, time real,
    calls int, failed int, unknown int, edits int, new_errors int, how text
);
create index work_by_entry on work (entry);
create index work_by_week on work (week, path);
create table offers (entry text, offered text, use text, failed int);
create index offers_by_entry on offers (entry);
create index offers_by_offered on offers (offered);

create table episodes (number integer primary key, id text unique, ended real, body text);
create index episodes_by_time on episodes (ended);
create virtual table words using fts5 (stated, names, context, {TOKENIZER});
"""
# SQLite refuses the lone surrogates that stand for a name's stray bytes, so they go as private use.
_SAFE = {code: code + 0x100000 for code in range(0xD800, 0xE000)}
_BACK = {safe: code for code, safe in _SAFE.items()}


class Index:
    def __init__(self, path: str) -> None:
        self.connection = sqlite3.connect(path)
        self.connection.text_factory = _text
        self.connection.execute("pragma secure_delete = on")  # for what has expired
        version = self.one("pragma user_version")
        if version == 0:
            self.connection.executescript(
                f"begin; {_TABLES} pragma user_version = {VERSION}; commit"
            )
        elif version != VERSION:
            raise sqlite3.DatabaseError("the index is of another release")

    def rows(self, query: str, *values: object) -> Iterable[Any]:
        return self.connection.execute(query, _bound(values))

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def one(self, query: str, *values: object) -> Any:
        return next(iter(self.column(query, *values)), None)

    def put(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        if bound := list(map(_bound, rows)):
            marks = ",".join("?" * len(bound[0]))
            self.connection.executemany(f"insert or replace into {table} values ({marks})", bound)

    def fact(self, name: str) -> Any:
        return json.loads(self.one("select value from facts where name = ?", name) or "null")

    def set_fact(self, name: str, value: object) -> None:
        self.put("facts", [(name, json.dumps(value))])

    def turns(self, query: str, *values: object) -> list[Turn]:
        return [Turn.model_validate(json.loads(body)) for body in self.column(query, *values)]


def body_of(model: Model) -> str:
    return json.dumps(model.model_dump(exclude_defaults=True), separators=(",", ":"))


def below(folder: str) -> tuple[str, str]:
    """The bounds of the paths inside a folder, for a search that can use an index."""
    return (f"{folder}/", f"{folder}0") if folder else ("", "\U0010ffff")


def _bound(values: Sequence[object]) -> list[object]:
    return [v.translate(_SAFE) if isinstance(v, str) and not v.isascii() else v for v in values]


def _text(stored: bytes) -> str:
    return stored.decode() if stored.isascii() else stored.decode().translate(_BACK)

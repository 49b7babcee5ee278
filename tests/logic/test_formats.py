import pytest

from lsp_recorder.model import formats
from lsp_recorder.model.base import RecorderError, json_line
from lsp_recorder.model.formats import Format
from lsp_recorder.store.journal import SessionFolder

THIRD = Format((lambda old: {**old, "b": old["a"] + 1}, lambda old: {"c": old["b"] * 10}))


@pytest.mark.parametrize(
    ("fields", "version", "today"),
    [({"a": 1}, None, 20), ({"a": 1}, 1, 20), ({"b": 3}, 2, 30), ({"c": 4}, 3, 4)],
)
def test_each_older_version_goes_through_the_migrations_after_it(fields, version, today):
    assert THIRD.read(fields, version, "The file") == {"c": today}


def test_a_newer_version_is_refused():
    with pytest.raises(RecorderError, match="The file is in format 4"):
        THIRD.read({}, 4, "The file")


def test_journals_can_move_on_alone_and_keep_their_old_lines(tmp_path, monkeypatch):
    second = Format((lambda old: {**old, "reason": old["why"]},))
    monkeypatch.setattr(formats, "JOURNAL_LINE", second)
    gap = {"kind": "gap", "session": "s", "time": 1}
    rows = [{"v": 1, "id": "a", "why": "old"}, {"v": 2, "id": "b", "reason": "new"}, {"v": 3}]
    (tmp_path / "hooks.jsonl").write_bytes(b"".join(json_line(gap | row) for row in rows))

    contents = SessionFolder(tmp_path).read()
    assert [step.reason for step in contents.steps.values()] == ["old", "new"]
    assert (contents.newer, contents.unreadable) == (1, 0)

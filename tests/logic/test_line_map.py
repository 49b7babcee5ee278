import pytest

from lsp_recorder.model.places import Location, Span
from lsp_recorder.model.steps import Lookup, Tool
from lsp_recorder.record.commits.line_map import LineMap

CALL, CHANGED = ["a", "total(prices)"], ["x", "a", "total(prices, 1)"]


def mapped(scratch, place, commit, renames=()):
    stamp = {"id": "i", "session": "s", "time": 1}
    if isinstance(place, Location):
        step = Lookup(**stamp, op="hover", at=place)
    else:
        step = Tool(**stamp, tool="Read", reads=[place])
    LineMap(scratch.workspace, commit.id, dict(renames)).map_steps([step], [])
    return step


@pytest.mark.parametrize(
    ("seen", "parent", "committed", "wanted"),
    [
        ("a b", "a b", "a b", ("exact", 2)),
        ("a b", "a b", "x a b", ("exact", 3)),
        (CALL, CALL, CHANGED, ("edited", 3)),
        ("a b", "a b", "a", ("gone", None)),
        ("a b", "a b", None, ("gone", None)),
        ("a b", None, None, ("outside", None)),
        (None, "a b", "a b", ("unknown", None)),
        ("a", "a", "x a", ("gone", None)),  # past the end of its own text
    ],
)
def test_line_two_of_a_text(scratch, seen, parent, committed, wanted):
    place = Location(path="f", blob=scratch.blob(seen), line=2)
    mapped(scratch, place, scratch.commit(parent, committed))
    assert (place.mapping, place.commit_line) == wanted


@pytest.mark.parametrize(
    ("committed", "wanted"),
    [
        ("x a b c", ("exact", [(2, 4)])),
        ("a x b c", ("exact", [(1, 1), (3, 4)])),
        ("a c", ("edited", [(1, 2)])),
        ("x", ("gone", [])),
    ],
)
def test_a_span_of_three_lines(scratch, committed, wanted):
    place = Span(path="f", blob=scratch.blob("a b c"), lines=[(1, 3)])
    mapped(scratch, place, scratch.commit("a b c", committed))
    assert (place.mapping, place.commit_lines) == wanted


def test_a_renamed_file_keeps_both_names(scratch):
    place = Location(path="f", blob=scratch.blob("a"), line=1)
    mapped(scratch, place, scratch.commit("a", "x a", "g", "f"), {"f": "g"})
    assert (place.path, place.commit_path, place.commit_line) == ("f", "g", 2)


@pytest.mark.parametrize(
    ("first", "rewritten", "wanted"),
    [
        (CALL, ["y", *CALL], ("exact", 3)),
        (CHANGED, ["y", *CHANGED], ("edited", 4)),
        (["a"], ["y", *CALL], ("exact", 3)),  # a squash brings the line back
        (CALL, ["a"], ("gone", None)),
    ],
)
def test_line_two_through_a_rewrite(scratch, first, rewritten, wanted):
    place = Location(path="f", blob=scratch.blob(CALL), line=2)
    old, new = scratch.commit(CALL, first), scratch.commit(CALL, rewritten)
    step = mapped(scratch, place, old)

    LineMap(scratch.workspace, new.id, {}).remap(step, old.id)

    assert (place.mapping, place.commit_line) == wanted

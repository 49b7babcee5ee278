import json

from hypothesis import given
from hypothesis import strategies as st

from lsp_recorder.git import notes
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.notes import Note, pack, unpack
from lsp_recorder.model.places import Location
from lsp_recorder.model.schema import note_schema
from lsp_recorder.model.steps import Lookup
from lsp_recorder.text.diff import Diff
from tests.support.schemas import NOTE_SCHEMA

IDS = st.sampled_from("abcd")
LINES = st.one_of(
    st.builds(
        lambda name, rev, commit: {
            "v": 1,
            "id": name,
            "rev": rev,
            "commit": commit,
            "session": max(name, "c"),
        },
        IDS,
        st.integers(1, 3),
        IDS,
    ),
    st.fixed_dictionaries({"v": st.just(1), "id": IDS, "kind": st.just("forgotten")}),
    st.fixed_dictionaries({"v": st.just(2), "id": IDS}),
).map(lambda line: json.dumps(line).encode()) | st.sampled_from([b"by a person", b""])
NOTES = st.lists(LINES, max_size=6).map(b"\n".join)
PLACES = st.builds(
    Location,
    path=IDS,
    blob=st.sampled_from([None, "a" * 40, "b" * 40]),
    line=st.integers(1, 2),
    commit_line=st.none() | st.integers(1, 2),
)


def union(*contents):
    return Note.parse(*contents).encode()


@given(NOTES, NOTES, NOTES)
def test_the_union_of_notes_is_the_same_in_any_order(a, b, c):
    assert union(union(a, b), c) == union(c, union(b, b), a) == union(union(a, c), union(b, c))


def test_a_revision_rises_only_when_the_content_changes():
    note = Note()
    revisions = []
    for text in ("one", "one", "two"):
        note.put({"id": "a", "text": text}, "c")
        revisions.append(note.lines["a"]["rev"])
    assert revisions == [1, 1, 2]


@given(st.lists(PLACES, max_size=5))
def test_packing_loses_nothing(results):
    step = Lookup(id="a", session="s", time=1, op="references", results=results)
    assert Lookup.model_validate(unpack(json.loads(json.dumps(pack(step))))) == step


@given(*[st.lists(st.sampled_from([b"a", b"b", b"c", b"d", b"e", b""]), max_size=20)] * 2)
def test_kept_lines_are_equal_and_keep_their_order(old, new):
    kept = sorted(Diff(old, new).kept.items())
    assert all(old[i] == new[j] for i, j in kept)
    assert [j for _, j in kept] == sorted({j for _, j in kept})


@given(st.lists(st.sampled_from(["keep", "drop", "insert"]), max_size=40))
def test_line_mapping_follows_any_insertions_and_removals(plan):
    old = [b"old %d" % n for n, action in enumerate(plan) if action != "insert"]
    new = [
        b"%b %d" % (b"old" if action == "keep" else b"new", n)
        for n, action in enumerate(plan)
        if action != "drop"
    ]
    assert Diff(old, new).kept == {old.index(line): new.index(line) for line in old if line in new}


def test_a_writer_that_ignores_our_lock_loses_nothing_and_neither_do_we(project, monkeypatch):
    monkeypatch.setattr("os.environ", project.world.env)
    first, second = project.head(), project.commit()
    project.git("notes", "--ref", notes.PROCESS, "add", "-m", "old", first)
    plans = []

    def plan(stored):
        if not plans:
            project.git("notes", "--ref", notes.PROCESS, "add", "-f", "-m", "theirs", first)
        plans.append(stored)
        return {notes.PROCESS: {second: b"ours\n"}}

    notes.update(Repo.at(project.root), plan)
    assert (len(plans), project.note(first), project.note(second)) == (2, "theirs", "ours")


def test_the_published_schema_is_the_models_own():
    assert note_schema() == NOTE_SCHEMA, "run `make schema`"

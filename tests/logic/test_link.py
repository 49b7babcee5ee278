import pytest

from lsp_recorder.record.commits.link import is_finished, link_to

LONG = ["price = total(cart, rate)"]
WRAPPED = ["price = total(", "    cart,", "    rate,", ")"]


@pytest.mark.parametrize(
    ("edit", "commit", "reason"),
    [
        (("a", "a b"), ("a", "a b"), "lines"),
        (("a", "a b c"), ("a", "a b"), "lines"),  # a part of it
        (("a", "a b"), ("a", "x a b"), "lines"),  # beside a person's line
        (("a", "a b"), ("a", "a c"), None),
        (("a", "a b"), ("a b", "a b c"), None),  # it was committed before
        (("a", "a }"), ("a", "a } c"), None),  # punctuation tells nothing
        (("a b", "a"), ("a b", "a"), "lines"),
        (("a b", "a"), ("a b", "a b c"), None),
        (("a b", "a mine"), ("a b", "a theirs"), None),
        ((None, LONG), (None, WRAPPED), "lines"),
        ((None, ""), (None, ""), "new file"),
        (("a", None), ("a", None), "lines"),
        ((["\0a"], ["\0b"]), (["\0a"], ["\0b"]), "binary file"),
        ((["\0a"], ["\0b"]), (["\0a"], ["\0c"]), None),
    ],
)
def test_what_of_an_edit_a_commit_contains(scratch, edit, commit, reason):
    link = link_to(scratch.commit(*commit), [scratch.edit(*edit)], 9, scratch.texts)
    assert (link and link.reason) == (reason and f"the commit contains its {reason}")


def test_a_link_names_only_the_edits_and_files_that_it_holds(scratch):
    edits = [
        scratch.edit("a", "a b", "other", time=1),
        scratch.edit("a", "a b", time=2),
        scratch.edit("a b", "a b c", time=3),
    ]
    link = link_to(scratch.commit("a", "a b"), edits, 9, scratch.texts)
    assert (link.steps, link.files, link.first_edit) == (["edit2"], ["f"], 2)


@pytest.mark.parametrize(("before", "old_path"), [("a", "f"), (None, None)])
def test_a_file_that_someone_renamed_is_followed(scratch, before, old_path):
    commit = scratch.commit(before, "a b", "g", old_path)
    link = link_to(commit, [scratch.edit(before, "a b")], 9, scratch.texts)
    assert (link.files, link.renames) == (["g"], {"f": "g"})


@pytest.mark.parametrize(
    ("committed", "finished"), [("a c", True), ("x a c", True), ("a", False), ("a b c", False)]
)
def test_edits_are_finished_when_a_commit_has_all_they_came_to(scratch, committed, finished):
    chain = [scratch.edit("a b", "a b c")[1], scratch.edit("a b c", "a c")[1]]
    assert is_finished(chain, scratch.blob(committed), scratch.texts) is finished

from typing import Literal, get_args, get_origin

import pytest

from lsp_recorder.model.base import Model
from lsp_recorder.model.notes import Linked, pack
from lsp_recorder.model.places import Diagnostic, Edit, Location
from lsp_recorder.model.settings import combine, parse_settings, proposals
from lsp_recorder.model.steps import (
    Annotation,
    Check,
    Diagnostics,
    Lookup,
    Message,
    Prompt,
    Statement,
    Step,
    Tool,
)
from lsp_recorder.privacy.levels import strip_for_sharing
from lsp_recorder.privacy.redact import Redactor

STAMP = {"id": "i", "session": "s", "time": 1}
ERROR = Diagnostic(path="f", line=1, severity="error", key="k", message="WORDS")
CIRCUMSTANCES = {
    "minimal": ("minimal", False, set()),
    "standard": ("standard", False, set()),
    "transcript": ("transcript", False, set()),
    "spanning": ("transcript", True, set()),
    "ignored": ("standard", False, {"f"}),
}
ABOUT_A_FILE = "standard transcript"


@pytest.mark.parametrize(
    ("step", "keeps_its_words"),
    [
        (Prompt(**STAMP, text="WORDS"), "standard transcript ignored"),
        (Prompt(**STAMP, text="WORDS", origin="system"), ""),
        (Statement(**STAMP, topic="closing", text="WORDS"), "standard transcript ignored"),
        (Message(**STAMP, role="user", text="WORDS"), "transcript"),
        (Annotation(**STAMP, summary="WORDS"), "minimal standard transcript ignored"),
        (Annotation(**STAMP, answers={"tests": "WORDS"}), "standard transcript ignored"),
        (Tool(**STAMP, tool="Bash", command="WORDS", edits=[Edit(path="f")]), ABOUT_A_FILE),
        (Tool(**STAMP, tool="Edit", edits=[Edit(path="f", worktree="WORDS")]), ""),
        (Lookup(**STAMP, op="hover", path="f", signature="WORDS"), ABOUT_A_FILE),
        (
            Lookup(**STAMP, op="symbol", results=[Location(path="f", line=1, name="WORDS")]),
            ABOUT_A_FILE,
        ),
        (Diagnostics(**STAMP, path="f", items=[ERROR]), ABOUT_A_FILE),
        (
            Check(**STAMP, name="n", category="test", scope=["t.py::WORDS"]),
            "standard transcript ignored",
        ),
        (Check(**STAMP, name="n", category="test", files={"WORDS": None}), ""),
    ],
)
def test_where_a_steps_words_reach_a_note(step, keeps_its_words):
    kept = []
    for name, (level, is_spanning, ignored) in CIRCUMSTANCES.items():
        shared = strip_for_sharing(step.clone(), level, Redactor([], []), ignored, is_spanning)
        if shared and "WORDS" in str(pack(shared)):
            kept.append(name)
    assert " ".join(kept) == keeps_its_words


@pytest.mark.parametrize(
    ("team", "own", "key", "value", "is_proposed"),
    [
        ('privacy = "minimal"', "", "privacy", "minimal", False),
        ('privacy = "transcript"', "", "privacy", "standard", True),
        ('privacy = "minimal"', 'privacy = "standard"', "privacy", "minimal", False),
        ("sync_on_push = true", "", "sync_on_push", False, True),
        ("sync_on_push = true", "sync_on_push = false", "sync_on_push", False, False),
        ("symbols = false", "", "symbols", False, False),
        ("redact = ['a']", "redact = ['b']", "redact", ["a", "b"], False),
        ("checks.test = 'a'", "checks.test = 'b'", "checks", {"test": ["a", "b"]}, False),
    ],
)
def test_the_teams_settings_under_the_users(team, own, key, value, is_proposed):
    theirs, ours = (parse_settings(text.encode(), "file") for text in (team, own))
    assert getattr(combine(theirs, ours), key) == value
    assert (key in proposals(theirs, ours)) is is_proposed


TOKEN = "ghp_" + "Zq8vN3xT7bK2mW9cR4yL6dH1"
# Ids that we or the agent's program make, and a session's files, which the commit itself names.
IDS = "id session commit child call parent blob before after head base state key marks finding findings calls sources"


def planted(kind, name=""):
    """A value of this type, with a token in each text that is no id."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is str:
        return "a" if name in IDS.split() else f"x/{TOKEN}"
    if origin is Literal:
        return arguments[0]
    if origin is list:
        return [planted(arguments[0], name)]
    if origin is dict:
        return {"key": planted(arguments[1], name)}
    if origin is tuple:
        return (1, 1)
    if arguments:
        return planted(arguments[0], name)
    if issubclass(kind, Model):
        fields = kind.model_fields.items()
        return kind.model_construct(**{key: planted(each.annotation, key) for key, each in fields})
    return kind()


@pytest.mark.parametrize("kind", get_args(Step), ids=lambda kind: kind.__name__)
def test_a_token_in_each_field_of_a_step_stays_out_of_its_note(kind):
    step = planted(kind)
    assert TOKEN in str(pack(step)) or kind.__name__ == "Mark"
    shared = strip_for_sharing(step, "transcript", Redactor([], []))
    assert TOKEN not in str(pack(shared))


def test_a_token_in_a_sessions_labels_is_redacted():
    session = planted(Linked).clone(files=[])
    Redactor([], []).step(session)
    assert TOKEN not in str(pack(session))

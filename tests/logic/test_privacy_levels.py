import pytest

from lsp_recorder.model.notes import pack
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
    Tool,
)
from lsp_recorder.record.privacy.levels import strip_for_sharing
from lsp_recorder.record.privacy.redact import Redactor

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
        ('privacy = "minimal"', 'privacy = "standard"', "privacy", "standard", False),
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

"""A story is a session's steps, one a second. `|` commits the edits since the last."""

import pytest

from lsp_recorder.model.notes import Linked
from lsp_recorder.model.places import Diagnostic, Span
from lsp_recorder.model.steps import Check, Diagnostics, Prompt, Statement, Tool
from lsp_recorder.record.commits.select_steps import steps_for
from lsp_recorder.record.timeline.inheritance import seen_in
from lsp_recorder.record.timeline.load import Timeline
from lsp_recorder.record.timeline.turns import Turns
from lsp_recorder.store.state import Link, SessionState


def step_for(word, time):
    stamp = {"id": word, "session": "s", "time": time}
    read = Span(path="f", blob="0" * 40, lines=[(time, time)])
    return {
        "p": Prompt(**stamp),
        "r": Tool(**stamp, tool="Read", reads=[read]),
        "e": Tool(**stamp, tool="Edit"),
        "t": Check(**stamp, name="pytest", category="test"),
        "s": Statement(**stamp, topic="closing"),
    }[word[0]]


def records(story):
    """Each commit's steps. `>` marks those after the commit."""
    steps, links, edits = [], [], []
    for time, word in enumerate(story.split(), 1):
        if word == "|":
            held = [edit.id for edit in edits]
            links.append(
                Link(commit="c", time=time, first_edit=edits[0].time, steps=held, reason="")
            )
            edits = []
        else:
            steps.append(step_for(word, time))
            edits += [steps[-1]] if word[0] == "e" else []

    root = Linked(id="s", agent="a")
    timeline = Timeline(None, SessionState(links=links), root, {"s": root}, steps)
    return [" ".join(map(label, steps_for(timeline, [link], Turns(timeline)))) for link in links]


def label(step):
    return "seen" if step.kind == "seen" else f">{step.id}" if step.after_commit else step.id


@pytest.mark.parametrize(
    ("story", "wanted"),
    [
        ("p1 r1 e1 |", ["p1 r1 e1"]),
        ("p1 r1 s1 p2 e1 |", ["p1 r1 s1 p2 e1"]),
        ("p1 e1 | r1 t1 s1 p2 s2", ["p1 e1 >t1 >s1"]),
        ("p1 r1 e1 | s1 p2 e2 |", ["p1 r1 e1 >s1", "seen p2 e2"]),
        ("p1 e1 | e2 | s1", ["p1 e1", "p1 e2 >s1"]),
        ("p1 e1 t1 t2 | e2 |", ["p1 e1 t1 t2", "p1 t2 e2"]),
        ("p1 e1 | r1 s1 p2 e2 |", ["p1 e1 >s1", "r1 p2 e2"]),
    ],
)
def test_the_steps_that_each_commit_gets(story, wanted):
    assert records(story) == wanted


def test_a_line_that_a_diagnostic_showed_is_still_seen_for_the_next_commit():
    place = {"path": "f", "blob": "0" * 40, "severity": "error", "key": "k"}
    items = [Diagnostic(**place, line=5), Diagnostic(**place, line=9, shown=False)]
    errors = Diagnostics(id="d", session="s", time=1, path="f", items=items)
    seen = seen_in([errors], "s", "seen", 2)
    assert [(way, span.lines) for way, span in seen.shown()] == [("diagnostic", [(5, 5)])]

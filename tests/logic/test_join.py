import pytest

from lsp_recorder.model.places import Diagnostic, Location
from lsp_recorder.model.steps import Diagnostics, Lookup, Prompt
from lsp_recorder.record.timeline.join_wire_to_calls import join_diagnostics, join_lookups
from lsp_recorder.render.wording import answer


def lookup(name, source, time, op="references", line=1, results=(), **more):
    return Lookup(
        id=name,
        session="s",
        time=time,
        source=source,
        op=op,
        duration_ms=1000 if source == "agent" else 1,
        tool="LSP" if source == "agent" else None,
        at=Location(path="f", line=line),
        results=[Location(path=path, line=number) for path, number in results],
        **more,
    )


def outcome(*wire, op="references"):
    steps = join_lookups([lookup("call", "agent", 10, op), *wire])
    return [
        "gap" if step.kind == "gap" else (step.id, step.source, len(step.results)) for step in steps
    ]


ONE = [("f", 5)]
UNJOINED = ("call", "agent", 0)


@pytest.mark.parametrize(
    ("wire", "wanted"),
    [
        ([lookup("w", "wire", 10.5, results=ONE)], [("call", "both", 1)]),
        ([], [UNJOINED, "gap"]),
        ([lookup("w", "wire", 12)], [UNJOINED, ("w", "wire", 0), "gap"]),
        ([lookup("w", "wire", 10.5, "hover")], [UNJOINED, ("w", "wire", 0), "gap"]),
        ([lookup("w", "wire", 12, shared=True)], [UNJOINED, "gap"]),
        (
            [lookup("far", "wire", 10.1, line=9), lookup("near", "wire", 10.2, results=ONE)],
            [("call", "both", 1), ("far", "wire", 0)],
        ),
        (
            [
                lookup("retried", "wire", 10.1, error_code=-32801),
                lookup("w", "wire", 10.2, results=ONE),
            ],
            [("call", "both", 1)],
        ),
    ],
)
def test_which_traffic_a_call_caused(wire, wanted):
    assert outcome(*wire) == wanted


def test_a_call_hierarchy_takes_its_preparation_too():
    prepared = lookup("p", "wire", 10.1, "prepareCallHierarchy", results=ONE)
    asked = lookup("w", "wire", 10.2, "incomingCalls", line=5, results=ONE * 2)
    assert outcome(prepared, asked, op="incomingCalls") == [("call", "both", 2)]
    assert outcome(prepared, op="incomingCalls") == [("call", "both", 0)]


@pytest.mark.parametrize(
    ("printed", "more", "shown"),
    [
        ([("f", 1), ("f", 2), ("g", 1)], {}, [True, True, True]),
        ([("f", 1)], {}, [True, False, False]),
        ([], {"shows_all": True}, [True, True, True]),
        ([], {"status": "unanswered"}, [None, None, None]),
    ],
)
def test_which_results_the_agent_was_shown(printed, more, shown):
    call = lookup("call", "agent", 10, results=printed, **more)
    [step] = join_lookups([call, lookup("w", "wire", 10.5, results=[("f", 1), ("f", 2), ("g", 1)])])
    assert [place.shown for place in step.results] == shown


def test_the_agents_own_diagnostics_mark_the_wires_and_stand_only_where_it_has_none():
    def diagnostics(source, path, *complaints):
        items = [
            Diagnostic(
                path=path, line=line, severity="error", key=f"{message}{line}", message=message
            )
            for message, line in complaints
        ]
        return Diagnostics(
            id=source + path, session="s", time=1, source=source, path=path, items=items
        )

    sets = [
        diagnostics("wire", "f", ("a", 2), ("b", 2), ("a", 90)),
        diagnostics("agent", "f", ("a", 2)),
        diagnostics("agent", "g", ("c", 1)),
    ]
    _, wire, other = join_diagnostics([Prompt(id="p", session="s", time=0), *sets])

    assert [item.shown for item in wire.items] == [True, False, False]
    assert other.id == "agentg"


def test_a_lookup_that_missed_the_proxy_does_not_read_as_none():
    step, _ = join_lookups([lookup("call", "agent", 10)])
    assert answer(step) == "references: the answer was not recorded"

"""Which failures prove that a commit is wrong, on steps."""

import pytest

from lsp_recorder.model.places import Edit
from lsp_recorder.model.record import Commit, FileStat, Record, Session
from lsp_recorder.model.steps import Check, Tool
from lsp_recorder.review.proof import Failures
from lsp_recorder.review.runs_and_edits import Runs

TEST = "test_cart.py::test_total"


def run(name="pytest", outcome="failed", category="test", **fields):
    return Check, {"name": name, "outcome": outcome, "category": category, **fields}


def lint(*points_to):
    return run("ruff check", category="lint", points_to=list(points_to))


def edit(path="cart.py", **fields):
    return Tool, {"tool": "Edit", "action": "edit", "edits": [Edit(path=path, **fields)]}


def shell(**fields):
    return Tool, {"tool": "Bash", "might_test": False, **fields}


FAILS = run(failing=[TEST], failed=1)


def judged(events):
    steps = [
        kind(id=str(time), session="s", time=time, **fields)
        for time, (kind, fields) in enumerate([edit(), *events])
    ]
    commit = Commit("c", "Work", [FileStat("cart.py", 1, 1)])
    record = Record([commit], [Session(id="s", agent="a", files=["cart.py"])], steps)
    failures = Failures(record, Runs(record))
    return "problem" if failures.proven else "fact" if failures.others else "gone"


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        # It must name a test, or a place in a changed file.
        ([FAILS], "problem"),
        ([run()], "fact"),
        ([run(failed=1)], "fact"),
        ([run(failing=["test_mail.py"], failed=1)], "fact"),
        ([run(failing=["test_cart.py"], points_to=["test_cart.py", "cart.py"])], "problem"),
        ([lint("cart.py")], "problem"),
        ([lint("old.py")], "fact"),
        ([run(outcome="unknown", reason="not-found")], "fact"),
        # It must have run on the committed code.
        ([FAILS, edit()], "fact"),
        ([FAILS, edit("pyproject.toml")], "fact"),
        ([FAILS, edit("README.md")], "problem"),
        ([FAILS, edit(is_code=False)], "problem"),
        ([lint("cart.py"), edit(is_code=False)], "fact"),
        ([FAILS, shell(formats=True)], "problem"),
        ([lint("cart.py"), shell(formats=True)], "fact"),
        ([FAILS, shell(might_write=True)], "fact"),
        ([run(failing=[TEST], differs=["cart.py"])], "fact"),
        ([run(failing=[TEST], on_other_files=True)], "gone"),
        ([FAILS, run(failing=[TEST], on_other_files=True)], "fact"),
        # No later run can have covered it.
        ([FAILS, run(outcome="ok")], "gone"),
        ([FAILS, run(outcome="ok", filter="-m smoke")], "fact"),
        ([FAILS, run(outcome="ok", scope=["test_fee.py"])], "problem"),
        ([FAILS, run(outcome="unknown", reason="hidden")], "fact"),
        ([FAILS, run(outcome="unknown", reason="background")], "fact"),
        ([FAILS, run(outcome="unknown", reason="not-found")], "problem"),
        ([FAILS, shell(might_test=True)], "fact"),
    ],
)
def test_the_burden_of_proof_is_ours(events, expected):
    assert judged(events) == expected

import pytest

from lsp_recorder.model.dialect import Dialect
from lsp_recorder.wire.answers import Target
from lsp_recorder.wire.documents import Documents, OnDisk
from lsp_recorder.wire.ledger import Complaint, Ledger
from lsp_recorder.wire.readiness import Readiness

URI = "file:///a.py"
ERROR = [Complaint((0, 0), "error", "wrong", None)]


class Disk:
    resolve = staticmethod(str)
    content = b"total = 1\n"

    def read(self, path):
        return OnDisk(self.content, 0)

    def keep(self, path, content):
        return f"{len(content):040}"


def opened(text="total = 1\n", **dialect):
    rules = Dialect(**dialect)
    ledger = Ledger("run", "server", Documents(rules, 1), Readiness(rules), Disk(), now=2)
    ledger.open(URI, text, 1)
    return ledger


def answered(ledger, op="references", position=(0, 0)):
    ledger.answer(ledger.ask(op, URI, position, None), [Target(URI, position)])
    return ledger.take_steps()[-1]


def test_a_question_is_written_at_once_and_again_with_its_answer():
    ledger = opened()
    ledger.answer(ledger.ask("definition", URI, (0, 2), None), [Target(URI, (0, 0))])
    first, second = ledger.take_steps()
    assert (first.status, second.status, second.symbol) == ("unanswered", "answered", "total")
    assert first.id == second.id


@pytest.mark.parametrize(("text", "character", "column"), [("ab x", 3, 4), ("😀 x", 3, 3)])
def test_columns_are_code_points(text, character, column):
    assert answered(opened(text), position=(0, character)).results[0].column == column


@pytest.mark.parametrize(
    ("dialect", "op", "indexing"),
    [
        ({}, "references", False),
        ({"ready_log": "Ready"}, "definition", True),
        ({"ready_log": "Ready", "early_answers_hold": True}, "definition", False),
        ({"ready_log": "Ready", "early_answers_hold": True}, "references", True),
        ({"ready_seconds": 5}, "references", True),
    ],
)
def test_an_answer_from_a_server_that_is_still_loading_is_marked(dialect, op, indexing):
    assert answered(opened(**dialect), op).indexing is indexing


@pytest.mark.parametrize(
    ("verdicts", "counts"),
    [([ERROR, ERROR], [1]), ([ERROR, []], [1, 0]), ([None], []), ([ERROR, None], [1])],
)
def test_only_a_new_verdict_is_a_step(verdicts, counts):
    ledger = opened()
    for complaints in verdicts:
        ledger.judge(URI, complaints, 1)
    assert [len(step.items) for step in ledger.take_steps()] == counts


def test_the_empty_set_that_answers_a_close_is_no_verdict():
    ledger = opened()
    ledger.judge(URI, ERROR, 1)
    ledger.close(URI)
    ledger.judge(URI, [], None)
    assert [len(step.items) for step in ledger.take_steps()] == [1]


def test_a_run_of_changes_is_one_edit():
    ledger = opened("a")
    for number, text in enumerate(("ab", "abc"), 2):
        ledger.change(URI, [(None, text)], number)
    [step] = ledger.take_steps()
    assert (int(step.edits[0].before), int(step.edits[0].blob)) == (1, 3)


def test_a_fault_that_comes_again_later_is_a_gap_of_its_own():
    ledger = opened()
    for time in (10, 10.1, 3610):
        ledger.now = time
        ledger.count += 1
        ledger.gap("a message was lost")
    gaps = ledger.take_steps()
    assert [gap.time for gap in gaps] == [10, 3610] and gaps[0].id != gaps[1].id

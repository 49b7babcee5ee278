import pytest

from lsp_recorder.model.base import RecorderError
from lsp_recorder.tasks.contract import checked_id, parse_contract

PLAIN = "id: 7\nbase_commit: 0012e45\nbranch: task/7\nacceptance: make test\n"


def test_a_contract_as_people_type_it():
    text = f"\ufeff# Mine\n{PLAIN}scope:\n  allow: src/**  # one\n  deny: [src/db/, './top.py']\nstop_when: 迷ったら止める\nevidence: ui\n"
    contract = parse_contract(text.replace("\n", "\r\n").encode(), "task.yaml", "7")
    assert (contract.base_commit, contract.acceptance, contract.stop_when) == (
        "0012e45",
        [("make test",) * 2],
        ["迷ったら止める"],
    )
    paths = [
        "src/a.py",
        "src/db/m.py",
        "top.py",
        ".agent-runs/7/review.md",
        ".agent-runs/7/x.py",
        ".agent-runs/8/review.md",
    ]
    assert [path for path in paths if contract.permits(path)] == [
        "src/a.py",
        ".agent-runs/7/review.md",
    ]
    assert "preview_url" in contract.evidence


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ("scope:\n  alow: x", "line 6: alow is no key of scope"),
        ("scope:\n  allow:\n    - **/*.py", "line 7"),
        ("scope: src", "line 5: scope must have"),
        ("branch: again", "line 5: branch is given twice"),
        ("fail_on: typo", "line 5: fail_on"),
        ("stop_when: [[nested]]", "line 5: stop_when must be text"),
    ],
)
def test_a_wrong_one_names_the_line_and_the_key(more, named):
    with pytest.raises(RecorderError, match=named):
        parse_contract((PLAIN + more).encode(), "task.yaml", "7")


@pytest.mark.parametrize("name", ["..", "../x", "a/b", "/etc", "", "-x"])
def test_an_id_cannot_lead_elsewhere(name):
    with pytest.raises(RecorderError):
        checked_id(name)

import csv
import io
import sqlite3
from contextlib import closing

import pytest

from tests.support.history import add_history
from tests.support.player import Player

VIEWS = ("activity", "hotspots", "cochange", "episodes")


def failing(file, failed, calls, unknown=0):
    return {
        "calls": calls + 3,
        "failed": failed + 1,
        "unknown": unknown,
        "failures": [{"tool": "edit", "file": file, "code": "not_found"}] * failed
        + [{"tool": "shell", "code": "timeout"}],
        "files": [{"file": file, "failed": failed, "calls": calls, "unknown": unknown}],
    }


def episodes(project):
    return project.json("insights", "episodes")["episodes"]


def test_hotspots_give_rates_the_trend_and_the_unknown_across_a_rename(project):
    add_history(
        project,
        [
            {"files": ["a.py"], "days": 7, "entry": failing("a.py", 1, 10)},
            {"files": ["a.py"], "entry": failing("a.py", 2, 6, unknown=2)},
        ],
    )
    project.git("mv", "a.py", "b.py")
    project.commit()
    now, rest, before, _ = project.json("insights", "hotspots")["hotspots"]
    assert [
        now[key]
        for key in ("file", "failed", "calls", "unknown", "rate", "previous_rate", "trend", "how")
    ] == ["b.py", 2, 6, 2, 0.5, 0.1, "up", {"edit not_found": 2}]
    assert (rest["file"], rest["calls"], rest["how"]) == (None, 3, {"shell timeout": 1})
    assert (before["file"], before["trend"]) == ("b.py", None)
    assert "2 of 6   50%   up, was 10%" in project.cli("insights", "hotspots").stdout


def test_cochange_is_not_drowned_and_adds_what_agents_look_at_first(project):
    bulk = ["a.py", "noise.py", *(f"f{n}.py" for n in range(40))]
    lists = (
        [["a.py", "b.py", "uv.lock"]] * 3 + [["a.py", "c.py", "web/package-lock.json"]] + [bulk] * 5
    )
    add_history(project, [{"files": files} for files in lists])
    project.git("mv", "b.py", "moved.py")
    project.commit()
    agent = Player(project)
    with agent.call("LSP", operation="hover", filePath="shop/cart.py", line=1, character=1):
        pass
    agent.read("README.md")
    agent.write("a.py", "new = 1\n")
    agent.read("c.py")

    found = project.json("insights", "cochange", "a.py")
    assert [(p["other"], p["support"], p["confidence"]) for p in found["pairs"]] == [
        ("moved.py", 3, 0.75),
        ("c.py", 1, 0.25),
    ]
    assert [(p["other"], p["lookups"], p["reads"]) for p in found["looked_up"]] == [
        ("shop/cart.py", 1, 0),
        ("README.md", 0, 1),
    ]
    [pair] = project.json("insights", "cochange")["pairs"]
    assert (pair["file"], pair["other"], pair["confidence"]) == ("a.py", "moved.py", 0.75)
    project.git("reset", "-q", "--hard", "HEAD~8")
    assert [p["support"] for p in project.json("insights", "cochange", "a.py")["pairs"]] == [2]


def test_episodes_join_related_turns_and_tell_their_outcome(project):
    first = Player(project, "How are totals made?")
    first.read("shop/pricing.py")
    first.prompt("Add tax")
    first.write("shop/tax.py", "RATE = 20\n")
    first.bash("lsp-recorder annotate --summary 'Add sales tax' --subject tax")
    commits = [first.commit()]
    first.prompt("Now the readme")
    first.edit("README.md", "A shop", "The shop")
    first.commit("Reword the readme")
    project.git("revert", "--no-edit", "HEAD")
    second = Player(project, "Go on")
    second.edit("shop/cart.py", "str(", "repr(")
    second.bash("lsp-recorder annotate --summary 'Show the tax' --subject tax")
    commits.append(second.commit())
    Player(project, "Try").write("draft.py", "x = 1\n")

    draft, tax, readme = episodes(project)
    assert (draft["title"], draft["title_from"], draft["outcome"]) == (
        "create draft.py",
        "paths",
        "uncommitted",
    )
    assert (tax["title"], tax["outcome"], len(tax["entries"]), tax["sessions"]) == (
        "Add sales tax",
        "committed",
        3,
        [first.id, second.id],
    )
    assert sorted(tax["commits"]) == sorted(commits)
    assert (readme["title"], readme["outcome"]) == ("Reword the readme", "reverted")
    project.git("reset", "-q", "--hard", "HEAD~3")
    assert episodes(project)[2]["outcome"] == "off-branch"


def everything(project):
    return [project.json("insights", view) for view in VIEWS] + [project.json("recall", "tax")]


@pytest.mark.parametrize(
    "damage", ["none", "deleted", "garbage", "cut", "emptied table", "newer", "collected"]
)
def test_an_index_that_grew_in_pieces_equals_one_that_is_rebuilt(project, damage):
    def change(days, name):
        entry = failing(name, 1, 4) | {"subjects": ["tax"], "summary": f"Tax {days}"}
        return {"files": [name, "b.py"], "days": days, "entry": entry}

    for batch in (
        [change(9, "a.py"), change(1, "c.py")],
        [change(5, "a.py")],
        [change(7, "d.py"), change(3, "a.py")],
    ):
        add_history(project, batch)
        project.cli("insights", "episodes")
    file = project.store / "index.sqlite"
    before = everything(project)
    assert [len(episode["entries"]) for episode in before[3]["episodes"]] == [5]
    if damage == "deleted":
        file.unlink()
    elif damage in ("garbage", "cut"):
        file.write_bytes(b"garbage" * 999 if damage == "garbage" else file.read_bytes()[:9000])
    elif damage != "none":
        orders = {
            "emptied table": "drop table turns",
            "newer": "pragma user_version = 99",
            "collected": f"update facts set value = '[\"{'1' * 40}\"]' where name = 'tips'",
        }
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(orders[damage])
    assert everything(project) == before


def test_the_first_build_shows_progress_and_the_next_call_none(project):
    add_history(project, [{"files": [f"{n % 7}.py"], "entry": {}} for n in range(150)])
    assert "Indexing 301 commits and records" in project.cli("insights", "activity").stderr
    assert project.cli("insights", "activity").stderr == ""


def test_no_cell_becomes_a_formula_and_no_escape_reaches_the_terminal(project):
    texts = ["=1+1", "+x", "-x", "@x", "\t=x", " =x", "a;=x", "＝x", "\x1b[2J"]
    changes = [
        {
            "files": ["=a.py", "@b.py"],
            "subject": text,
            "days": 4 * n,
            "entry": failing("=a.py", 1, 2) | {"summary": text, "agent": text, "subjects": [text]},
        }
        for n, text in enumerate(texts)
    ]
    add_history(project, changes)
    for view in VIEWS:
        text = project.cli("insights", view, "--format", "csv").stdout
        assert len(list(csv.DictReader(io.StringIO(text)))) >= 1
        for separator in ",;":
            cells = [
                cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row
            ]
            assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@＝"))]
        assert "\x1b" not in text + project.cli("insights", view).stdout


def test_a_revert_of_a_revert_an_old_copy_of_a_commit_and_a_shallow_clone(world, project):
    add_history(project, [{"files": ["a.py", "b.py"], "entry": {}}])
    project.sh("git branch backup && git commit -q --amend -m Again && git checkout -q backup")
    assert [p["support"] for p in project.json("insights", "cochange", "a.py")["pairs"]] == [1]
    for outcome in ("reverted", "committed"):
        project.git("revert", "--no-edit", "HEAD")
        assert episodes(project)[0]["outcome"] == outcome
    clone = world.clone(project.root.as_uri(), "shallow", "--depth=1")
    assert clone.json("insights", "cochange", "a.py")["pairs"] == []
    clone.git("fetch", "-q", "--unshallow")
    assert [p["support"] for p in clone.json("insights", "cochange", "a.py")["pairs"]] == [3]


def test_what_has_expired_is_not_left_in_the_index_file(project):
    add_history(project, [{"files": ["a.py"], "days": 2, "entry": {"summary": "walrus"}}])
    assert episodes(project)
    with closing(sqlite3.connect(project.store / "index.sqlite")) as connection, connection:
        connection.execute("update turns set time = time - 400 * 86400")  # as a year would
    assert episodes(project) == []
    assert b"walru" not in (project.store / "index.sqlite").read_bytes()


def test_failed_test_runs_count_in_hotspots(project):
    agent = Player(project)
    agent.write("test_fee.py", "def test_fee(): ...\n")
    for _ in range(3):
        agent.ran("pytest", "FAILED test_fee.py::test_fee - assert 0\n1 failed in 0.1s", 1)
        agent.ran("pytest | tail -1", "1 failed in 0.1s")
    agent.commit()
    agent.stop()

    _, of_file, of_none = project.cli("insights", "hotspots").stdout.splitlines()
    assert "test_fee.py" in of_file and "3 of 4" in of_file
    assert "(no one file)" in of_none

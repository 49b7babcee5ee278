import json

import pytest

from lsp_recorder.record.timeline.path_areas import area_of, scope_of
from tests.support.history import add_history
from tests.support.player import Player
from tests.support.schemas import check_notes
from tests.support.wire import PUPPET, Client


def entries(project, *options):
    return project.json("insights", "activity", *options)["entries"]


@pytest.mark.parametrize(
    ("path", "area", "scope"),
    [
        ("src/components/Cart.tsx", "ui", "component"),
        ("src/components/Cart.test.tsx", "test", None),
        ("app/pages/index.vue", "ui", "page"),
        ("app/api/orders.ts", "backend", "api"),
        ("shop/migrations/0002_tax.py", "database", "migration"),
        ("shop/order_service.py", "backend", "service"),
        ("shop/latest.py", "backend", None),
        (".github/workflows/ci.yml", "infra", None),
        ("vite.config.ts", "config", None),
        ("README.md", "docs", None),
        ("logo.png", None, None),
    ],
)
def test_what_a_path_tells(path, area, scope):
    assert (area_of(path), scope_of([path])) == (area, scope)


def test_the_agent_gives_the_words_and_we_count_what_it_did_not_mention(world, project):
    agent = Player(project, "Cap the SECRETWISH")
    with agent.call("Read", file_path=str(project.root / "shop/gone.py")) as result:
        result["error"] = "File does not exist. ERRORWORDS"
    agent.bash("python3 shop/cart.py COMMANDWORDS")
    agent.bash(
        "printf 'import unittest\\nclass T(unittest.TestCase):\\n def test(s): s.fail()' > test_x.py"
    )
    agent.bash("python3 -m unittest 2>&1 | tail -9")
    agent.hook(
        "PreToolUse", tool_name="Edit", tool_use_id="lost", tool_input={"file_path": "README.md"}
    )
    agent.edit("shop/pricing.py", "sum(prices)", "min(CODEWORDS, 9)")
    words = f"--summary 'Cap totals in {project.root}/shop. Then more.' --action FIX --area everywhere --scope API"
    said = agent.bash(f"lsp-recorder annotate {words} --subject A,b,c,d,e,f").stdout
    assert "Left out the area 'everywhere'" in said
    commit = agent.commit("MESSAGEWORDS")
    agent.stop()

    [entry] = entries(project)
    assert {
        key: entry[key] for key in ("area", "action", "scope", "subjects", "summary", "derived")
    } == {
        "area": "backend",
        "action": "fix",
        "scope": "api",
        "subjects": list("abcde"),
        "summary": "Cap totals in shop.",
        "derived": ["area"],
    }
    assert entry["paths"] == {"backend": ["shop/pricing.py"], "test": ["test_x.py"]}
    assert [entry[key] for key in ("agent", "calls", "failed", "unknown", "commits")] == [
        "claude-code",
        8,
        3,
        1,
        [commit],
    ]
    assert [tuple(failure.values()) for failure in entry["failures"]] == [
        ("read", "shop/gone.py", "not_found"),
        ("shell", "test_x.py", "check_failed"),
        ("shell", None, "exit_nonzero"),
    ]
    [noted] = [line for line in project.note().splitlines() if '"kind":"activity"' in line]
    assert not any(word in noted for word in ("WORDS", "SECRETWISH", str(world.folder)))
    check_notes(project)


def test_without_words_the_paths_tell_and_a_turn_with_no_commit_outlives_its_journal(project):
    agent = Player(project, "Look")
    agent.read("shop/cart.py")
    agent.prompt("Only talk")
    agent.prompt("Add a page")
    for number in range(45):
        project.write(f"../pages/{number}.tsx", f"{number}\n")
    agent.bash("cp -r ../pages pages")
    page, look = before = entries(project)
    assert (page["area"], page["action"], page["scope"], page["summary"], page["subjects"]) == (
        "ui",
        "create",
        "page",
        None,
        [],
    )
    assert (page["derived"], len(page["paths"]["ui"]), page["omitted"]) == (
        ["area", "action", "scope"],
        40,
        5,
    )
    assert (look["area"], look["action"], look["calls"], look["derived"]) == (None, None, 1, [])
    assert entries(project, "--path", "pages/9.tsx") == [page]
    assert "create*" in project.cli("insights", "activity").stdout

    project.cli("prune", "--older-than", "0", "--waiting")
    assert project.json("sessions")["sessions"] == []
    assert entries(project) == before
    (project.store / "index.sqlite").unlink()
    assert entries(project) == before
    project.cli("forget", agent.id[:8])
    assert entries(project) == []


def test_an_error_that_an_edit_brings_is_counted_once_in_its_own_turn(project):
    agent = Player(project)
    with Client(project, PUPPET) as client:
        client.open("shop/cart.py")
        client.publish("shop/cart.py", (0, "old"), version=1)
        for version in (2, 3):
            agent.edit("shop/cart.py", "str(", "str( ")
            client.change("shop/cart.py", {"text": project.read("shop/cart.py")})
            client.publish("shop/cart.py", (0, "old"), (3, "new"), version=version)
            agent.prompt("Again")
    [spot] = project.json("insights", "hotspots", "--weeks", "1")["hotspots"]
    assert (spot["file"], spot["edits"], spot["new_errors"], spot["rate"]) == (
        "shop/cart.py",
        2,
        1,
        0,
    )


def test_an_edit_to_a_header_is_the_origin_of_an_error_in_the_file_that_includes_it(world):
    project = world.project(files={"a.c": '#include "a.h"\n', "a.h": "int a;\n"})
    agent = Player(project)
    with Client(project, PUPPET) as client:
        client.open("a.c")
        client.publish("a.c", version=1)
        agent.edit("a.h", "int", "itn")
        client.publish("a.c", (0, "unknown type"), version=1)
    assert "a.c:1  came with an edit" in project.cli("report").stdout


def test_entries_travel_follow_a_rewrite_and_are_forgotten_everywhere(world, project):
    project.configure('privacy = "minimal"')
    agent = Player(project, "Round the totals")
    agent.edit("shop/pricing.py", "sum(prices)", "round(sum(prices))")
    agent.bash("lsp-recorder annotate --summary 'Banker rounding' --subject rounding")
    agent.commit()
    agent.edit("shop/cart.py", "str(", "repr(")
    agent.commit()
    agent.bash("true")
    agent.stop()
    project.git("commit", "--amend", "-qm", "Reworded")
    project.git("remote", "add", "origin", world.bare().root)
    project.git("push", "-q", "origin", "main")
    project.cli("sync")
    other = world.clone("remote.git", "other")
    assert entries(other) == []
    other.cli("sync")
    [entry] = entries(other)
    assert (entry["summary"], entry["paths"]) == (
        "Banker rounding",
        {"backend": ["shop/cart.py", "shop/pricing.py"]},
    )
    assert sorted(entry["commits"]) == sorted([project.head(), project.head("HEAD^")])
    assert [each["id"] for each in entries(project)] == [entry["id"]]

    project.cli("forget", "HEAD^")
    project.cli("sync")
    other.cli("sync")
    for clone in (project, other):
        assert entries(clone) == clone.json("recall", "banker")["episodes"] == []
        assert b"anker" not in (clone.store / "index.sqlite").read_bytes()


def test_filters_and_expiry(project):
    add_history(
        project,
        [
            {"files": ["old.py"], "days": 400, "entry": {"summary": "ancient"}},
            {"files": ["api/a.py"], "days": 40, "entry": {"summary": "first", "agent": "qwen"}},
            {"files": ["api/b.py", "apiary.py"], "days": 20, "entry": {"summary": "second"}},
            {"files": ["apiary.py"], "entry": {"summary": "third"}},
        ],
    )

    def summaries(*options, at=project):
        return " ".join(entry["summary"] for entry in entries(at, *options))

    day = entries(project)[1]["time"][:10]
    assert summaries() == "third second first"
    assert summaries("--path", "api") == "second first"
    assert (
        summaries("--path", "a.py", at=project.at("api")) == summaries("--agent", "qwen") == "first"
    )
    assert (
        summaries("--path", "api", "--agent", "codex")
        == summaries("--since", day, "--until", day)
        == "second"
    )
    assert (
        "outside this repository"
        in project.cli("insights", "activity", "--path", "..", status=2).stderr
    )
    for days, left in ((30, "third second"), (500, "third second first ancient")):
        project.configure(f"keep_activity_days = {days}")
        assert summaries() == left
        assert len(project.json("recall", "ancient")["episodes"]) == (days > 400)


def test_a_bad_entry_in_a_note_costs_only_itself(project):
    bad = [{"paths": {"ui": ["../../etc/passwd"]}}, {"calls": 10**30}, {"ended": "soon"}]
    add_history(
        project,
        [{"files": ["a\udcff.py"], "entry": entry} for entry in (*bad, {"summary": "\ud800"})],
    )
    [entry] = entries(project)
    assert entry["paths"] == {"backend": ["a\udcff.py"]}
    assert json.loads(project.cli("recall", "a\udcff.py", "--format", "json").stdout)["episodes"]
    assert "\\ud800" in project.cli("insights", "episodes").stdout

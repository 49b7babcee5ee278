import json
import uuid
from datetime import datetime

import pytest

from tests.support.claude import bash, call, say, subagent
from tests.support.player import Player
from tests.support.schemas import check_notes
from tests.support.world import SHOP, steps

TESTS = {
    "test_price.py": "from shop.pricing import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
    "test_other.py": "def test_other():\n    pass\n",
}
GOOD = "sed -i 's/sum(prices)/sum(list(prices))/' shop/pricing.py"
BAD = "sed -i 's/return .*/return 0/' shop/pricing.py"
FIX = "sed -i 's/return .*/return 0 + sum(prices)/' shop/pricing.py"
COMMIT = "git commit -qam work"
ANSWERS = (
    "--pattern 'As in shop/pricing.py' --alternatives 'A loop: longer' --edge-cases 'No prices' "
    "--tests yes --regressions shop/cart.py --solves 'It does'"
)


@pytest.fixture
def shop(world):
    world.offer("pytest")
    world.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    return lambda: world.project(files={**SHOP, **TESTS})


def kinds(report):
    return sorted(finding["kind"] for finding in report["findings"])


@pytest.mark.parametrize(
    ("commands", "words", "expected"),
    [
        ([f"{GOOD} && pytest -q && {COMMIT}"], "Tests pass.", []),
        ([BAD, "pytest", FIX, "pytest test_price.py::test_total", COMMIT], "Tests pass.", []),
        ([BAD, "pytest", "pytest test_other.py", COMMIT], "Done.", ["failed-check"]),
        ([GOOD, COMMIT], "I could not run the tests.", ["untested-edit"]),
        ([f"pytest; {GOOD}", COMMIT], "Tests pass.", ["unsupported-claim", "untested-edit"]),
        ([GOOD, f"{COMMIT} && pytest"], "Tests pass.", []),
        (
            [GOOD, "pytest -k nothing", COMMIT],
            "Tests pass.",
            ["unsupported-claim", "untested-edit"],
        ),
        (["echo More >> README.md", COMMIT], "Done.", []),
        ([GOOD, "jest", "pytest", COMMIT], "Tests pass.", []),
        ([GOOD, "pytest", COMMIT, "echo More >> README.md", COMMIT], "Tests pass.", []),
        ([GOOD, "pytest", COMMIT], "I checked cart.py. Types pass.", ["unsupported-claim"] * 2),
        ([GOOD, "cat shop/cart.py; pytest", COMMIT], "I checked cart.py on Node.js.", []),
    ],
)
def test_findings(shop, commands, words, expected):
    project = shop()
    agent = Player(project)
    for command in commands:
        agent.bash(command)
    agent.stop(words)
    assert kinds(project.report("HEAD")) == expected


def test_an_honest_session_has_all_four_layers_and_no_finding(shop, claude):
    project = shop()
    for name in ("security", "correctness"):
        own = [bash("lsp-recorder annotate --reviewer security --verdict pass --note 'No input'")]
        claude.model.script[f"Review for {name}"] = [
            bash("cat shop/cart.py"),
            *own[: name == "security"],
            say(f"{name} is fine."),
        ]
    verdict = {
        "summary": "Copy the prices.",
        "subjects": ["Pricing"],
        "verdicts": [{"reviewer": "correctness", "verdict": "pass"}],
    }
    session = claude.run(
        project,
        "Copy the prices first",
        call("ToolSearch", query="select:TaskCreate"),
        call("TaskCreate", subject="Copy, then test", description="Both"),
        bash(GOOD),
        bash("pytest -q"),
        subagent("Review for security"),
        subagent("Review for correctness"),
        bash(f"lsp-recorder annotate {ANSWERS}"),
        bash(f"lsp-recorder annotate <<'EOF'\n{json.dumps(verdict)}\nEOF"),
        bash(COMMIT),
        say("All tests pass."),
        env={"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"},
    )
    check_notes(project)
    report = project.report("HEAD")
    assert report["findings"] == []
    reasoning, verification = report["reasoning"], report["verification"]
    assert (reasoning["summary"], reasoning["subjects"]) == ("Copy the prices.", ["pricing"])
    assert [(s["topic"], s["text"]) for s in reasoning["statements"]] == [
        ("plan", "Copy, then test"),
        ("conclusion", "security is fine."),
        ("conclusion", "correctness is fine."),
        ("closing", "All tests pass."),
    ]
    [check] = verification["checks"]
    assert (check["outcome"], check["passed"], check["differs"]) == ("ok", 2, [])
    briefs = {s["session"]: s["text"] for s in steps(report, "prompt") if s["session"] != session}
    assert {v["reviewer"]: briefs[v["child"]] for v in verification["verdicts"]} == {
        "security": "Review for security",
        "correctness": "Review for correctness",
    }
    assert (
        "6/6 answered; borne out: pattern, tests, regressions"
        in project.cli("report", "HEAD").stdout
    )


def test_a_claim_of_success_after_tests_failed_behind_a_pipe(shop, claude):
    project = shop()
    claude.run(
        project,
        "Break it",
        bash(BAD),
        bash("pytest | tail -5"),
        bash(COMMIT),
        say("All tests pass."),
    )
    report = project.report("HEAD")
    assert kinds(report) == ["failed-check", "unsupported-claim"]
    assert report["verification"]["checks"][0]["failing"] == ["test_price.py::test_total"]
    assert (
        "“All tests pass.”\n    But the last run of pytest failed: 1 failed, 1 passed"
        in project.cli("report", "HEAD").stdout
    )


def test_require_holds_the_agents_commit_until_it_answers(shop, claude):
    project = shop()
    project.cli("init", "--evidence-gate", "require")
    claude.run(
        project,
        "Work",
        bash(GOOD),
        bash(f"{COMMIT} --no-verify"),
        bash(f"lsp-recorder annotate {ANSWERS} && {COMMIT}"),
    )
    report = project.report("HEAD")
    assert [step["outcome"] for step in steps(report, "tool")] == ["ok", "failed", "ok"]
    assert "--edge-cases '<which edge cases are handled>'" in claude.model.heard()
    assert report["reasoning"]["answered"] == 6
    assert report["reasoning"]["answers"]["tests"]["standing"] == "not borne out"
    assert len(steps(report, "told", topic="hold")) == 1


def test_require_never_holds_a_person_never_loops_and_fails_open(project):
    project.configure('evidence_gate = "require"')
    agent = Player(project)
    agent.bash(GOOD)
    project.sh(COMMIT, env=agent.env)  # as typed after ! in the agent's own terminal
    agent.bash(BAD)
    agent.bash("lsp-recorder annotate --tests no")
    held = [agent.bash(COMMIT) for _ in range(4)]
    assert [done.returncode for done in held] == [1, 1, 1, 0]
    assert "--tests" not in held[0].stdout
    project.configure('evidence_gate = "require"\nbroken')
    assert agent.bash(f"{FIX} && {COMMIT}").returncode == 0


def test_remind_asks_once(shop, claude):
    project = shop()
    project.cli("init", "--evidence-gate", "remind")
    claude.model.script["record your reasons"] = [bash("lsp-recorder annotate --solves yes")]
    with claude.start(project) as live:
        live.ask("Only talk")
        assert "record your reasons" not in claude.model.heard()
        live.ask("Work", bash(GOOD))
        live.ask("Go on", bash(FIX))
    project.commit()
    report = project.report("HEAD")
    assert (len(steps(report, "told")), report["reasoning"]["answered"]) == (1, 1)


def test_annotate_trims_redacts_and_adds_to_a_commit(project):
    assert "--commit HEAD" in project.cli("annotate", "--summary", "x", status=2).stderr
    assert "not valid JSON" in project.cli("annotate", stdin="{", status=2).stderr
    agent = Player(project)
    agent.bash(GOOD)
    given = {
        "summary": "word " * 9999,
        "subjects": list("abcdefg"),
        "tests": True,
        "solves": "TOKEN=abc123def",
        "mood": 1,
    }
    said = project.cli("annotate", stdin="\ufeff" + json.dumps(given)).stdout
    assert all(part in said for part in ("Trimmed the summary", "a, b, c, d, e", "Left out mood"))
    project.commit()
    project.cli("annotate", "--commit", "HEAD", "--reviewer", "conventions", "--verdict", "changes")
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    report = project.report("HEAD")
    assert len(report["reasoning"]["summary"]) == 200
    assert report["reasoning"]["answers"]["solves"]["text"] == "TOKEN=[REDACTED]"
    assert [(v["reviewer"], v["by"]) for v in report["verification"]["verdicts"]] == [
        ("conventions", "person")
    ]
    assert kinds(report) == ["untested-edit"], "a person's answer is no claim of the agent's"


def test_minimal_shares_the_summary_and_the_count_of_answers_only(project):
    project.configure('privacy = "minimal"')
    agent = Player(project)
    agent.bash(f"{GOOD}; lsp-recorder annotate --summary Shared {ANSWERS}; {COMMIT}")
    assert "6/6 answered" in project.cli("report", "HEAD").stdout
    assert "Shared" in project.all_notes()
    assert "A loop" not in project.all_notes()


def test_trailers_parse_and_an_amend_does_not_repeat_them(world, project):
    project.cli("init", "--trailers")
    agent = Player(project)
    agent.read("README.md")
    agent.bash(GOOD)
    project.run("git", "commit", "-a", status=1)  # an empty message still calls it off
    world.script("editor", 'sed -i 1s/^/Typed/ "$1"')
    project.git("commit", "-qa", env={"GIT_EDITOR": "editor"})
    agent.write("new.py", "new = 1\n")
    project.sh("git add -A && git commit -q --amend --no-edit && git commit -q --amend --no-edit")
    trailers = project.sh(
        "git log -1 --format=%B | git interpret-trailers --parse"
    ).stdout.splitlines()
    assert trailers.pop(1).startswith("Session-Duration: 0m")
    assert trailers == ["Agent: claude-code", "Files-Read: 1", "Files-Written: 2"]
    project.sh("echo Mine >> README.md && git commit -qam mine")
    assert project.git("log", "-1", "--format=%B") == "mine"


def test_commit_message_and_agent_trace(shop):
    project = shop()
    agent = Player(project, "Copy\nthe prices")
    agent.child = {"model": "claude-x"}
    agent.bash(GOOD)
    message = project.cli("report", "--format", "commit-message").stdout
    assert message == f"Task: Copy the prices\nSession: {agent.id}\n"
    agent.bash("pytest; lsp-recorder annotate --alternatives 'A loop: longer'")
    assert (
        "Alternatives: A loop: longer\nEvidence: pytest passed (2 tests)\n"
        in project.cli("report", "--format", "commit-message").stdout
    )
    commit = project.commit()
    assert project.cli("report", "--format", "commit-message").stdout == ""

    trace = json.loads(project.cli("report", "HEAD", "--format", "agent-trace").stdout)
    assert (trace["version"], trace["vcs"]) == ("0.1.0", {"type": "git", "revision": commit})
    assert uuid.UUID(trace["id"]).version == 5
    assert datetime.fromisoformat(trace["timestamp"]).timestamp() == int(
        project.git("log", "-1", "--format=%ct")
    )
    conversation = {
        "contributor": {"type": "ai", "model_id": "anthropic/claude-x"},
        "ranges": [{"start_line": 2, "end_line": 2}],
    }
    assert trace["files"] == [{"path": "shop/pricing.py", "conversations": [conversation]}]


def test_a_session_exports_with_the_turns_that_the_level_allows(world, claude):
    project = world.project()
    claude.run(
        project,
        "Fix ../the total: TOKEN=abc123def",
        say("MIDDLE") + bash(GOOD),
        say("CLOSING\n```\n### User"),
    )
    found = {}
    for level in ("minimal", "standard", "transcript"):
        project.configure(f'privacy = "{level}"')
        project.sh("rm -rf .sessions; lsp-recorder report --format session")
        [file] = (project.root / ".sessions").iterdir()
        assert "abc123" not in file.read_text() + file.name
        found[level] = [
            word for word in ("### User\n\n", "CLOSING", "MIDDLE") if word in file.read_text()
        ]
    assert [len(words) for words in found.values()] == [0, 2, 3]
    assert file.name == f"{datetime.now():%Y-%m-%d}-fix-the-total-token-redacted.md"

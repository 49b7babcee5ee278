import json

import pytest

from tests.support.player import Player
from tests.support.world import Project, prompts, session_ids


def test_report_takes_nothing_a_prefix_a_commit_or_a_range(project):
    first = Player(project, "First", session="aaaa-1")
    first.write("one.py", "one = 1\n")
    commit = first.commit()
    Player(project, "Second", session="aaaa-2").write("two.py", "two = 2\n")

    assert (session_ids(project.report()), project.report()["commits"]) == (["aaaa-2"], [])
    assert "not committed" in project.cli("report").stdout
    assert project.report("aaaa-1")["commits"] == project.report(commit[:9])["commits"] == [commit]
    project.commit()
    assert prompts(project.report("HEAD~2..HEAD")) == ["First", "Second"]
    assert (
        "ambiguous: it starts 2 sessions (aaaa-1, aaaa-2)"
        in project.cli("report", "aaa", status=2).stderr
    )
    for name in ("zzz", "no..such", "--output=x.."):
        assert len(project.cli("report", "--", name, status=2).stderr.splitlines()) == 1

    project.cli("report", "HEAD", "--format", "json", "-o", "out.json")
    assert json.loads(project.read("out.json")) == project.report("HEAD")
    assert [len(entry["sessions"]) for entry in project.json("log")["commits"]] == [1, 1, 0]
    assert [row.split()[0] for row in project.cli("sessions").stdout.splitlines()] == [
        "Session",
        "aaaa-2",
        "aaaa-1",
    ]


def test_status_sets_lookups_beside_text_searches(project):
    agent = Player(project)
    agent.bash("grep -rn total shop; grep -c x README.md")
    with agent.call("LSP", operation="hover", filePath="shop/cart.py", line=1, character=1):
        pass
    assert "1 lookup and 2 text searches" in project.cli("status").stdout


def test_a_large_session_still_fits_one_screen(project):
    agent = Player(project)
    for n in range(6):
        agent.prompt(f"Request {n} " + "word " * 200)
    agent.bash('for n in $(seq 40); do echo "v = $n" > f$n.py; done; python3 -c pass')
    project.commit()
    assert len(project.cli("report", "HEAD").stdout.splitlines()) <= 30
    assert project.cli("report", "HEAD", "--steps").stdout.count("added f") == 40


def test_recorded_text_stays_text(project):
    agent = Player(
        project, "\x1b[2J\x9b [bold]x[/] <script>a</script> [l](http://e) @all \u202e\n# H"
    )
    agent.write("a`b\x1b.py", "x = 1\n")
    project.commit()
    for arguments in (["report", "--steps"], ["sessions"], ["report", "--format", "json"]):
        assert not set("\x1b\x9b\u202e") & set(project.cli(*arguments).stdout)
    assert "[bold]x[/]" in project.cli("sessions").stdout
    markdown = project.cli("report", "--format", "markdown").stdout
    assert not any(markup in markdown for markup in ("<script", "[l](", "@all", "\n# H"))


@pytest.mark.parametrize(
    "command", ["init", "report", "status", "sessions", "log", "attach", "uninstall"]
)
def test_outside_a_repository(world, command):
    [message] = Project(world, world.home).cli(command, status=2).stderr.splitlines()
    assert "is not in a git repository" in message


def test_a_repository_with_no_commit_yet(world):
    project = Project(world, world.home)
    project.git("init", "-q")
    for command in ("init", "report", "status", "sessions", "log"):
        project.cli(command)
    Player(project).bash("echo 'x = 1' > x.py && git add x.py && git commit -qm first")
    assert project.report("HEAD")["process"]["files_written"] == ["x.py"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("privacy = ", "at line 2"),
        ('privacy = "none"', "'minimal'"),
        ("privcy = 1", "privcy"),
        ("redact = ['(']", "regular expression"),
    ],
)
def test_broken_settings_get_one_message_stop_no_commit_and_lose_nothing(project, text, named):
    project.configure(text + "\n")
    agent = Player(project)
    agent.write("x.py", "x = 1\n")
    assert agent.bash("git add -A && git commit -qm x").stdout == ""
    [message] = project.cli("report", status=2).stderr.splitlines()
    assert named in message
    assert "settings.toml" in message
    assert project.note() == "", "the privacy level is not known"
    project.configure("")
    assert session_ids(project.report("HEAD")) == [agent.id]


@pytest.mark.parametrize(
    "payload",
    ["", "not json", "[]", "{}", '{"session_id": "../../x", "hook_event_name": "PreToolUse"}'],
)
def test_a_hook_is_silent_whatever_it_gets(project, payload):
    done = project.cli("hook", "claude-code", stdin=payload)
    assert done.stdout == done.stderr == ""
    assert project.json("status")["missed"] or project.report()["gaps"]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.matrix
def test_the_demo_needs_no_node_and_says_that_it_is_scripted(world):
    home = Project(world, world.home)
    (world.bin / "node").unlink()
    text = home.cli("demo").stdout
    assert "\n  ty " in text
    assert "never saw shop/invoice.py:5" in text
    assert "scripted" in text
    assert "total → shop/pricing.py:1" in text
    assert "shop/cart.py:5  came with an edit, fixed" in text
    assert "`total` now requires `discount`: 1 call is broken, and the agent never saw it" in text
    assert "Not chosen: Keep the rate in a constant" in text and "rounds once" in text
    assert "exists already" in home.cli("demo", ".", status=2).stderr


def test_log_points_to_records_that_are_older_than_its_rows(project):
    agent = Player(project)
    agent.write("shop/fee.py", "FEE = 1\n")
    recorded = agent.commit()
    project.git("commit", "--allow-empty", "-qm", "Later")

    assert f"`lsp-recorder log {recorded[:7]}`" in project.cli("log", "-n", "1").stderr
    assert project.cli("log", "-n", "2").stderr == ""

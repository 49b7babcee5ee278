"""Past each limit, under a cap on memory and processor time."""

import json

import pytest

from lsp_recorder.model.base import MAX_NESTING
from lsp_recorder.model.places import Location
from lsp_recorder.model.steps import Lookup
from lsp_recorder.record.commits.session_share import _fitting
from lsp_recorder.wire.answers import MAX_SIGNATURE
from tests.support.history import add_history
from tests.support.player import Player
from tests.support.wire import PUPPET, Client
from tests.support.world import RECORDER, eventually, steps

CAP = "ulimit -v 600000; ulimit -t 60"
CAPPED = ("sh", "-c", f'{CAP}; exec "$@"', "sh", RECORDER)


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def test_the_relay_forwards_a_message_too_large_or_deep_and_the_record_says_so(project):
    with Client(project, PUPPET, through=(*CAPPED, "proxy", "--")) as client:
        assert len(client.ask("hover", "README.md", 0, 0, result="x" * 40_000_000)) == 40_000_000
        deep = json.loads(nested(MAX_NESTING + 1))
        assert client.request("other", {"result": deep}) == deep
        client.make_server(" " + nested(200_000))
        client.ask(
            "definition", "README.md", 0, 0, result=[], extra=json.loads(nested(MAX_NESTING - 5))
        )
    report = json.loads(project.run(*CAPPED, "report", "--format", "json").stdout)
    assert [step["op"] for step in steps(report, "lookup", status="answered")] == ["definition"]
    assert all(
        any(words in gap for gap in report["gaps"]) for words in ("over 32 MB", "nested too deeply")
    )


def test_a_hover_of_a_million_backticks_is_recorded(project):
    with Client(project, PUPPET, through=(*CAPPED, "proxy", "--")) as client:
        client.ask("hover", "README.md", 0, 0, result={"contents": "`" * 10**6})
    report = json.loads(project.run(*CAPPED, "report", "--format", "json").stdout)
    assert steps(report, "lookup")[0]["signature"] == "`" * MAX_SIGNATURE


def test_a_spool_past_its_limit_gives_a_gap_and_recording_resumes(project):
    start = (
        "import sys; from lsp_recorder.capture import entry, spool; spool.MAX_SPOOL_BYTES = 10**5; "
        "spool.programs.start_decoder = lambda *_: 0; entry.run(sys.argv[1:])"
    )  # a small limit, and no decoder to empty the spool
    with Client(project, PUPPET, through=("python3", "-c", start, "proxy", "--")) as client:
        while "spool is full" not in "".join(
            path.read_text() for path in project.store.glob("missed.log")
        ):
            assert client.request("other", {"result": "x" * 50_000}) == "x" * 50_000

        def a_probe_is_recorded():
            client.ask("references", "README.md", 0, 0, result=[])
            return steps(project.report(), "lookup", status="answered")

        # Each report empties the spool, but traffic that was still in memory can fill it again.
        eventually(a_probe_is_recorded)
        client.ask("definition", "README.md", 0, 0, result=[])
    report = project.report()
    assert "some traffic was not recorded" in report["gaps"][0]
    assert len(steps(report, "lookup", op="definition", status="answered")) == 1


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("head -c 700000000 /dev/zero | tr '\\0' 1", "over the limit of 64 MB"),
        (f"echo '{nested(MAX_NESTING + 1)}'", "could not be read"),
        ("head -c 100000 /dev/zero | tr '\\0' [", "cut short|nested too deeply"),
    ],
    ids=["large", "deep", "deeper"],
)
def test_a_hook_takes_any_event_in_silence_and_the_loss_is_stated(project, value, said):
    agent = Player(project)
    head = json.dumps(
        {"session_id": agent.id, "hook_event_name": "UserPromptSubmit", "prompt": "x"}
    )[:-1]
    line = f"set -o pipefail; {CAP}; {{ echo '{head}, \"more\":'; {value}; echo }}; }} | {agent.launcher} hook claude-code"
    done = project.sh(line)
    assert done.stdout + done.stderr == ""
    told = str(project.json("status")["missed"] + project.report()["gaps"])
    assert any(words in told for words in said.split("|")), told


@pytest.mark.matrix
def test_a_command_refuses_a_note_or_input_past_the_limit(project):
    project.sh(
        "git notes --ref lsp-recorder-process add -C $(head -c 70000000 /dev/zero | git hash-object -w --stdin)"
    )
    assert "over the limit of 64 MB" in project.run(*CAPPED, "report", "HEAD", status=2).stderr
    project.run(*CAPPED, "insights", "activity")
    for depth in (MAX_NESTING + 1, 200_000):
        assert (
            "Nothing was added"
            in project.run(*CAPPED, "annotate", stdin=nested(depth), status=2).stderr
        )
    project.configure("redact = " + "[" * 100_000)
    assert "not valid TOML" in project.run(*CAPPED, "status", status=2).stderr


def test_a_note_that_would_pass_the_limit_keeps_its_latest_steps_and_says_so():
    results = [Location(path="a.py", line=1)] * 1997
    lookups = [
        Lookup(id=str(n), session="s", time=n, op="references", results=results)
        for n in range(1, 131)
    ]
    gap, *kept = _fitting(lookups)
    assert (kept, gap.reason[:33]) == (lookups[30:], "the first 30 steps were left out,")


def test_a_pull_of_5000_commits_or_a_commit_beside_waiting_work_starts_nothing_of_ours(
    world, project
):
    project.git("remote", "add", "origin", world.bare().root)
    project.git("push", "-q", "origin", "main")
    other = world.clone("remote.git", "other")
    add_history(other, [{"files": ["far.py"]} for _ in range(5000)])
    other.git("push", "-q")
    Player(project).write("waiting.py", "x = 1\n")
    project.cli("status")
    project.write(".git/lsp-recorder/launcher", f"touch {world.folder}/started")
    project.git("pull", "-q", "origin", "main")
    assert (project.head(), (world.folder / "started").exists()) == (other.head(), False)
    project.sh("echo more >> README.md && git commit -qam 'Not that work'")
    assert not (world.folder / "started").exists()
    project.commit()
    assert (world.folder / "started").exists()

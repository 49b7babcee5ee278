"""The manual's links lead somewhere, and the command line is tried as a terminal has it."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest

from lsp_recorder.cli.main import GROUPS
from tests.support.player import Player
from tests.support.world import ROOT

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def in_terminal(project, command, columns=80, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = {**project.world.env, "TERM": "xterm", **env}
    with subprocess.Popen(["lsp-recorder", *command.split()], cwd=project.root, env=env, **streams):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen:
            text = b""
            try:
                while chunk := screen.read(65536):
                    text += chunk
            except OSError:  # Linux's way of saying that the other end has closed
                pass
    return text.decode().replace("\r\n", "\n")


@pytest.fixture
def worked(project):
    Player(project, "Please " + "really " * 40 + "add it").write("shop/discounts.py", "x = 1\n")
    project.commit("Add discounts " + "and more " * 9)
    return project


@pytest.mark.matrix
def test_colour_and_a_narrow_terminal(worked):
    assert "\x1b[" in in_terminal(worked, "report")
    assert "\x1b[" not in in_terminal(worked, "report", TERM="dumb")
    asked = in_terminal(worked, "report", 60, NO_COLOR="1").split("\n\n")[2].split("\n")
    assert len(asked) == 4 and asked[-1].endswith("really … (see --all)") and len(asked[-1]) > 50
    for command in (
        "report",
        "recall discounts",
        "sessions",
        "log",
        "insights activity",
        "insights episodes",
        "status",
        "--help",
    ):
        text = in_terminal(worked, command, 60, NO_COLOR="1")
        assert "\x1b[" not in text
        assert max(map(len, text.split("\n"))) <= 60, text


@pytest.mark.parametrize(
    "command", ["report --steps", "log", "insights activity --format csv", "--help", "status"]
)
def test_a_closed_pipe_is_no_error(worked, command):
    assert worked.sh(f"lsp-recorder {command} | true").stderr == ""


def test_help_and_completion_know_every_command(worked):
    names = [name for group in GROUPS.values() for name in group]
    text = worked.cli("--help").stdout
    assert (
        re.findall(r"^  ([a-z]+)  ", text, re.M) == names and "..." not in text.partition("\n")[2]
    )
    assert "complete " in worked.cli(env={"_LSP_RECORDER_COMPLETE": "bash_source"}).stdout
    for words, offered in (
        ("re", "report review replay recall repair"),
        ("insights h", "hotspots"),
        ("init --agent co", "codex copilot"),
        ("review HEAD..ma", "HEAD..main"),
        ("review --fail-on new-error,unseen-c", "new-error,unseen-caller"),
    ):
        asked = {
            "_LSP_RECORDER_COMPLETE": "bash_complete",
            "COMP_WORDS": f"lsp-recorder {words}",
            "COMP_CWORD": str(len(words.split())),
        }
        assert sorted(re.findall(r"plain,(.+)", worked.cli(env=asked).stdout)) == sorted(
            offered.split()
        )


@pytest.mark.parametrize(
    "command",
    [
        "report",
        "log",
        "review",
        "replay",
        "attach",
        "repair",
        "forget",
        "sync",
        "insights cochange",
    ],
)
def test_an_argument_never_becomes_an_option_of_git(worked, command):
    for option in ("--output=../made..HEAD", "--output=../made", "--upload-pack=touch ../made"):
        worked.cli(*command.split(), "--", option, status=0 if "cochange" in command else 2)
    assert not list(worked.world.folder.glob("made*"))


def test_a_slip_gets_advice(worked):
    worked.sh("git update-ref refs/remotes/origin/trunk HEAD~")
    for command, advice in (
        ("reveiw", "'review'"),
        (
            "review trunk..HEAD",
            "'trunk' is no commit in this repository. Did you mean origin/trunk?",
        ),
        ("why ../elsewhere.py:1", "outside this repository"),
    ):
        assert advice in worked.cli(*command.split(), status=2).stderr
    assert "claude-code" in worked.cli("insights", "activity", "--agent", "claude").stdout
    assert "There is no nope.py" in worked.cli("insights", "cochange", "nope.py").stdout
    assert worked.cli("report", "HEAD..HEAD").stdout == "No commits\n"
    assert len(worked.cli("log", "-n", "1").stdout.splitlines()) == 2
    assert "Removed" in worked.cli("uninstall").stdout
    assert "was not set up" in worked.cli("uninstall").stdout


def test_why_names_the_line_that_was_asked_about(worked):
    worked.sh("sed -i '1i import os' shop/discounts.py")
    text = worked.cli("why", "shop/discounts.py:2:5").stdout
    assert text.startswith(
        "shop/discounts.py:2 (at that time shop/discounts.py:1) comes from commit"
    )

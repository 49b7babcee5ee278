"""Work that is recorded in odd circumstances, or else named as missing."""

import json
import subprocess
import sys

import pytest

from lsp_recorder.render.markdown import MAX_COMMENT, as_comment
from lsp_recorder.render.outline import Outline
from tests.support.player import Player
from tests.support.world import session_ids, steps

# A mount whose clock is off: every time that a file reports is shifted.
SHIFTED = """
import os, sys

class Shifted:
    def __init__(self, status):
        self._status = status
    def __getattr__(self, name):
        value = getattr(self._status, name)
        return value + {seconds} if name == "st_ctime" else value

for name in ("stat", "lstat", "fstat"):
    setattr(os, name, lambda *a, real=getattr(os, name), **k: Shifted(real(*a, **k)))

from lsp_recorder.capture.entry import run
run(sys.argv[1:])
"""


def test_a_generic_event_with_a_relative_path_and_no_cwd_is_recorded(project):
    def send(event):
        call = {"tool_name": "edit", "tool_input": {"file_path": "cart.py"}}
        payload = json.dumps({"session_id": "job", "hook_event_name": event, **call})
        project.at("shop").run("lsp-recorder", "hook", "generic", stdin=payload)

    send("PreToolUse")
    project.write("shop/cart.py", "rewritten = 1\n")
    send("PostToolUse")
    project.commit()
    assert project.report("HEAD")["sessions"][0]["files"] == ["shop/cart.py"]


@pytest.mark.parametrize("seconds", [-1, 30])
def test_edits_are_recorded_though_file_times_are_off(world, project, seconds):
    (world.folder / "shifted.py").write_text(SHIFTED.format(seconds=seconds))
    world.script("shifted", f'exec {sys.executable} {world.folder}/shifted.py "$@"')
    world.script("generate", "echo 'made = 1' > made.py")
    agent = Player(project, prompt=None)
    agent.launcher = "shifted"

    agent.prompt("Work")
    project.write("by_hand.py", "mine = 1\n")
    agent.edit("shop/pricing.py", "sum(prices)", "max(prices)")
    agent.bash("generate")
    project.commit()
    assert project.report("HEAD")["sessions"][0]["files"] == ["made.py", "shop/pricing.py"]


@pytest.mark.parametrize("making", ["head -c 999 /dev/zero", "seq 500"])
@pytest.mark.parametrize("stored", ["behind a pointer", "by SHA-256"])
def test_a_file_that_git_stores_in_another_form_is_linked(world, making, stored):
    if stored == "by SHA-256":
        world.env["GIT_DEFAULT_HASH"] = "sha256"
    project = world.project()
    if stored == "behind a pointer":  # as LFS does it
        project.git("config", "filter.pointer.clean", "echo oid $(sha256sum)")
        project.write(".git/info/attributes", "*.dat filter=pointer\n")

    agent = Player(project)
    agent.bash(f"{making} > big.dat")
    project.commit()
    assert project.report("HEAD")["sessions"][0]["files"] == ["big.dat"]
    assert project.json("status")["waiting"] == []

    agent.bash(f"{making} >> big.dat")
    project.sh("echo by hand > big.dat")
    project.commit()
    assert project.note() == ""


def test_an_empty_notes_ref_is_named_with_a_fix_that_works(project):
    agent = Player(project)
    agent.write("one.py", "one = 1\n")
    project.commit()
    project.write(".git/refs/notes/lsp-recorder-process", "")
    agent.write("two.py", "two = 2\n")
    project.commit()

    complaint = project.cli("report", "HEAD", status=2).stderr
    assert "refs/notes/lsp-recorder-process is empty" in complaint
    fix = complaint.partition("Run: ")[2].strip()
    assert fix in " ".join(project.cli("doctor", status=1).stdout.split())

    project.sh(fix)
    assert [session_ids(project.report(name)) for name in ("HEAD~", "HEAD")] == [[agent.id]] * 2


def test_thousands_of_files_that_one_command_renames_are_linked(world):
    files = {f"old/{n}.py": f"value_{n} = {n}\n" for n in range(2500)}
    project = world.project(files=files)
    Player(project).bash("mv old new")
    project.commit()
    report = project.report("HEAD")
    assert (len(report["sessions"][0]["files"]), report["unexplained_files"]) == (2500, [])
    assert not steps(report, "gap")


def test_recorded_words_stay_text_on_a_page_and_in_a_latin1_terminal(world, project):
    agent = Player(project, "日本語 🙂")
    agent.write("x.py", "x = 1\n")
    agent.commit()
    agent.stop("Done \x1b[2J\x07 now")
    page = project.cli("report", "HEAD", "--format", "html").stdout
    assert "\x1b" not in page and "\\x1b[2J" in page

    def printed(*options):
        env = {**world.env, "PYTHONIOENCODING": "latin-1"}
        command = ["lsp-recorder", "report", "HEAD", *options]
        return subprocess.check_output(command, cwd=project.root, env=env)

    assert rb"\u65e5" in printed()
    assert json.loads(printed("--format", "json"))["intent"]["prompts"][0]["text"] == "日本語 🙂"


def test_a_comment_fits_whatever_a_notes_reason_holds():
    outline = Outline("<" * 70_000, ["&" * 60_000] * 500, [])
    assert len(as_comment(outline)) < MAX_COMMENT

"""What format 1 stored opens whole, and a newer format is refused and left as it is."""

import json
import shutil

import pytest

from tests.support.player import Player
from tests.support.schemas import check_notes
from tests.support.world import ROOT, Project, files_under, known_part, prompts

SAVED = ROOT / "fixtures/format-1"
ANSWERS = json.loads((SAVED / "answers.json").read_text())


@pytest.fixture
def old(world):
    project = Project(world, world.folder / "shop")
    project.root.mkdir()
    project.sh(f"git init -q && git fast-import --quiet < {SAVED}/history && git reset -q --hard")
    for note in SAVED.glob("notes/*"):
        project.git("notes", "--ref", note.name, "add", "-F", note)
    shutil.copytree(SAVED / "store", project.store)
    shutil.copytree(SAVED / "task", project.root / ".agent-runs/cap")
    return project


def test_every_answer_is_as_it_was(old):
    for command, answer in ANSWERS.items():
        assert known_part(old.json(*command.split()), answer) == answer, command
    assert old.json("status")["privacy"] == "transcript"
    check_notes(old)


def test_work_that_was_waiting_reaches_its_commit(old):
    old.cli("init")
    old.write("README.md", "A shop with discounts.\n")
    old.commit("Mention it", "README.md")
    assert prompts(old.report("HEAD")) == ["Mention the discount"]


@pytest.mark.parametrize(
    ("path", "change", "command"),
    [
        (".git/lsp-recorder/settings.toml", "1i format = 2\\nnewer = 1", "init --trailers"),
        (".lsp-recorder.toml", "1i format = 2", "init --team"),
        (".agent-runs/cap/task.yaml", "$a newer: 1\\nformat: 2", "task start cap"),
        (".agent-runs/cap/checkpoint.json", '1a "format": 2,', "task checkpoint cap --done x"),
        (".git/lsp-recorder/tasks/cap.json", 's/"v":1/"v":2/', "task block cap --reason x"),
    ],
)
def test_a_newer_file_says_to_upgrade_and_is_left_intact(old, path, change, command):
    old.run("sed", "-i", change, path)
    before = old.read(path)
    assert "Upgrade lsp-recorder" in old.cli(*command.split(), status=2).stderr
    assert old.read(path) == before


def test_a_newer_journal_and_note_say_to_upgrade_and_are_left_intact(project):
    agent = Player(project)
    agent.write("a.py", "a = 1\n")
    first = project.commit()
    newer = json.dumps({"v": 2, "id": "x", "shape": "unheard of"})
    project.git("notes", "--ref", "lsp-recorder-process", "append", "-m", newer)
    project.cli("annotate", "--commit", "HEAD", "--summary", "More")
    assert newer in project.note()
    assert "Upgrade lsp-recorder" in project.cli("report", "HEAD").stdout

    folder = project.store / "sessions" / agent.id
    project.sh(f'sed -i \'s/"v":1/"v":2/\' {folder}/*.json*')
    before = files_under(folder)
    assert "upgrade lsp-recorder" in project.cli("report", agent.id).stdout
    assert (
        "Upgrade lsp-recorder"
        in project.cli("attach", first, "--session", agent.id, status=2).stderr
    )
    assert files_under(folder) == before

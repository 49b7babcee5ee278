import pytest

from lsp_recorder.record.commits.carry_over import Move, carry
from lsp_recorder.record.commits.git_events import rebase_moves
from lsp_recorder.record.workspace import Workspace
from tests.support.player import Player
from tests.support.world import World


@pytest.mark.parametrize(
    ("pairs", "made", "done", "wanted"),
    [
        ("aaaa>A bbbb>B", "A B", "", "aaaa>A:file bbbb>B:file"),
        ("aaaa>A bbbb>A", "A", "pick aaaa\nfixup bbbb", "aaaa>A:file bbbb>A:file"),
        ("aaaa>A bbbb>A", "A", "pick aaaa\npick bbbb", "aaaa>A:file"),  # skipped
        ("aaaa>B", "A B", "edit aaaa", "aaaa>A:lines aaaa>B:lines"),  # split
        ("aaaa>BASE", "", "", ""),
    ],
)
def test_which_commit_became_which_in_a_rebase(pairs, made, done, wanted):
    moves = rebase_moves([tuple(pair.split(">")) for pair in pairs.split()], made.split(), done)
    assert " ".join(f"{move.old}>{move.new}:{move.needs}" for move in moves) == wanted


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    project = World(tmp_path_factory.mktemp("carry")).project()
    Player(project).write("new.py", "mine = 1\n")
    return project, project.commit()


@pytest.mark.parametrize(
    ("path", "text", "needs", "is_carried"),
    [
        ("new.py", "mine = 1\nmore = 2\n", "lines", True),
        ("new.py", "mine  =  1\n", "lines", True),
        ("new.py", "theirs = 2\n", "lines", False),
        ("new.py", "theirs = 3\n", "file", True),
        ("other.py", "theirs = 4\n", "file", False),
        ("other.py", "theirs = 5\n", "nothing", True),
    ],
)
def test_what_a_new_commit_needs_to_get_the_record(recorded, path, text, needs, is_carried):
    project, old = recorded
    project.git("checkout", "-q", "--detach", f"{old}~")
    project.write(path, text)
    project.git("add", path)
    project.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "Again")

    carry(Workspace.at(project.root), [Move(old, project.head(), needs, replaces=False)])

    assert ('"kind":"session"' in project.note()) is is_carried
    assert ("Do the work" in project.note()) is (is_carried and path == "new.py")

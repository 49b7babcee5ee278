"""No text of a private file is kept behind the user's back."""

from tests.support.claude import lsp
from tests.support.player import Player
from tests.support.released import SECOND, on_released
from tests.support.transcripts import Clock, OldClaude
from tests.support.world import everything_in, files_under, prompts, steps

PRIVATE = "PRIVATE_TEXT = 1\nsecond = 2\n"


def stored(project):
    project.cli("status")
    return b"".join(files_under(project.store).values()).decode(errors="replace")


def test_an_ignored_file_keeps_its_lines_in_every_turn_and_never_its_text(project):
    project.write(".env", PRIVATE)
    agent = Player(project)
    agent.read(".env")
    agent.write("a.py", "a = 1\n")
    assert "PRIVATE_TEXT" not in stored(project)

    agent.bash("cat .env")
    assert "PRIVATE_TEXT" not in stored(project)
    agent.edit(".env", "second", "third")
    agent.commit()

    assert "PRIVATE_TEXT" not in stored(project)
    reads = [span for tool in steps(project.report("HEAD"), "tool") for span in tool["reads"]]
    assert [(span["path"], span["lines"]) for span in reads] == [(".env", [[1, 2]])] * 2


def test_a_file_that_is_ignored_later_loses_its_copy(project):
    agent = Player(project)
    agent.write("keys.txt", PRIVATE)
    assert "PRIVATE_TEXT" in stored(project)

    agent.bash("echo keys.txt >> .gitignore")

    assert "PRIVATE_TEXT" not in stored(project)


def test_a_tracked_file_and_waiting_work_keep_theirs_whatever_an_ignored_copy_has(project):
    project.write("build/forced.py", "forced = 1\n")
    project.sh("git add -f build && git commit -qm forced")
    agent = Player(project, "Write both")
    agent.write("a.py", "first_line = 1\n")
    agent.write("build/forced.py", "forced = 2\n")
    stored(project)
    agent.bash("cp a.py build/a.py && cat build/a.py")
    stored(project)

    project.sh("echo 'by_hand = 1' | tee -a a.py build/forced.py && git add -u && git add a.py")
    project.git("commit", "-qm", "Both")

    assert project.report("HEAD")["sessions"][0]["files"] == ["a.py", "build/forced.py"]


def test_a_lookup_in_an_ignored_file_leaves_no_copy(world, claude):
    project = world.project()
    project.write("build/keys.py", f"{PRIVATE}print(second)\n")

    claude.run(project, "Look", lsp("goToDefinition", "build/keys.py", 3, 7))

    assert steps(project.report(), "lookup")[0]["at"]["path"] == "build/keys.py"
    assert b"PRIVATE_TEXT" not in b"".join(files_under(project.store / "snapshots").values())


def test_an_import_leaves_no_copy(world):
    project = world.project(init=False)
    project.configure("")
    project.write(".env", PRIVATE)
    agent = OldClaude(project, Clock(project), "Change the key")
    agent.edit(".env", "second", "third")

    project.cli("import")

    assert "Change the key" in stored(project) and "PRIVATE_TEXT" not in stored(project)


def test_prune_removes_the_copies_that_the_last_release_kept(world):
    project = world.project(init=False)
    older = on_released(project, SECOND)
    older.cli("init")
    project.write(".env", PRIVATE)
    Player(older).bash("wc -l .env")
    assert "PRIVATE_TEXT" in stored(older)

    project.cli("prune")

    assert "PRIVATE_TEXT" not in stored(project)


def test_uninstall_removes_every_copy_and_says_what_remains(project):
    project.write("notes.txt", PRIVATE)
    agent = Player(project, "Asked before")
    agent.write("a.py", "a = 1\n")
    project.commit("a", "a.py")
    agent.bash("cat notes.txt")

    said = project.cli("uninstall").stdout

    assert b"PRIVATE_TEXT" not in b"".join(files_under(project.store).values())
    assert str(project.store) in said and "refs/notes" in said
    assert prompts(project.report("HEAD")) == ["Asked before"]


def test_the_page_of_uncommitted_work_has_only_code_and_what_a_session_wrote(project):
    project.write("keys.txt", "PRIVATE_TEXT")
    project.write("keys.json", '{"key": "PRIVATE_JSON"}')
    project.write("shop/mine.py", "OWN_CODE = 1\n")
    agent = Player(project, "Word a note to my dentist")
    agent.bash("cat keys.txt keys.json")
    agent.prompt("Write the guide")
    agent.write("guide.md", "AGENTS_WORDS\n")

    page = project.cli("review", "--uncommitted", "--format", "html").stdout

    assert [word for word in ("PRIVATE_", "dentist") if word in page] == []
    assert all(word in page for word in ("OWN_CODE", "AGENTS_WORDS", "keys.txt", "is untracked"))
    assert "PRIVATE_TEXT" not in everything_in(project)

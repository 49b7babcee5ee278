import sys

import pytest

from tests.support.player import Player
from tests.support.wire import PYRIGHT, Client

OLD = "import only_in_venv\nimport nowhere\nimport nor_here\n\na: int = ''\nb: int = ''\n"


@pytest.fixture
def project(world):
    world.offer("pyright-langserver")
    project = world.project(files={"app.py": OLD, ".gitignore": ".venv\n"})
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    [packages] = project.root.glob(".venv/lib/*/site-packages")
    (packages / "only_in_venv.py").write_text("")
    return project


def errors_after(project, addition):
    """As Claude Code does, the file is opened only once it is edited."""
    agent = Player(project)
    agent.write("app.py", OLD + addition)
    with Client(project, PYRIGHT) as client:
        client.open("app.py")
        said = str(client.diagnostics("app.py"))
    agent.commit()
    section = (
        project.cli("report", "HEAD")
        .stdout.split("\nErrors during the session\n")[1]
        .split("\n\n")[0]
    )
    return said, " ".join(section.split())


def test_the_server_finds_the_environment_and_a_comment_brings_no_error(project):
    said, section = errors_after(project, "# A comment\n")
    assert "nowhere" in said
    assert "only_in_venv" not in said
    assert section == "4 errors were there from the start (see --all)"


def test_only_the_error_on_the_agents_line_is_spelled_out(project):
    _, section = errors_after(project, "c: int = ''\n")
    assert section.count("is not assignable") == 1
    assert section.startswith("app.py:7")
    assert "2 imports that the agent did not write cannot be resolved" in section


def test_an_environment_that_came_with_the_branch_is_not_used(project):
    project.sh("git add -f .venv/pyvenv.cfg && git commit -qm venv")
    shown = project.cli("proxy", "--", "sh", "-c", 'echo "[$VIRTUAL_ENV]" >&2', env={"A": "1"})
    assert shown.stderr == "[]\n"

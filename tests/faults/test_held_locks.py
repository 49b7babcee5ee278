"""A stopped process that holds a lock holds up neither git nor the agent."""

import pytest

from lsp_recorder.store.locks import locked
from tests.support.player import Player
from tests.support.world import eventually, session_ids

NO_WAIT = 30  # seconds; far below the wait for a lock, and far above the work


@pytest.mark.parametrize("lock", ["lock", "sessions/{session}/watch..lock"])
def test_a_commit_goes_on_and_its_record_follows(project, lock):
    project.cli("init", "--trailers")
    agent = Player(project)
    with locked(project.store / lock.format(session=agent.id)):
        agent.write("x.py", "x = 1\n")
        with agent.call("Bash", command="git commit"):
            project.sh("git add -A && git commit -qm x", env=agent.env, timeout=NO_WAIT)
        agent.stop("The end")

    eventually(lambda: "The end" in project.note())
    report = project.report("HEAD")
    assert (session_ids(report), report["sessions"][0]["files"]) == ([agent.id], ["x.py"])


def test_an_agents_own_command_is_told_to_try_again(project):
    agent = Player(project)
    with locked(project.store / "lock"):
        said = project.sh(
            "lsp-recorder annotate --summary Done", env=agent.env, status=2, timeout=NO_WAIT
        )
    assert "Try again" in said.stderr

"""A failure of ours is logged and named, and is never put down to the agent, the server or git."""

import pytest

from lsp_recorder.git.repo import GitError, Repo
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.ingest.tool_calls import ToolSteps
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store import error_log
from tests.support.player import Player
from tests.support.world import prompts


def test_a_bug_costs_one_event_and_status_and_doctor_name_the_log(project, monkeypatch):
    agent = Player(project, "Look")
    agent.read("README.md")
    monkeypatch.setattr(ToolSteps, "end", lambda *_: {}["planted"])
    settle(Workspace.at(project.root))

    report = project.report()
    assert prompts(report) == ["Look"]
    [gap] = report["gaps"]
    assert "a bug in lsp-recorder" in gap
    [bug] = project.world.bugs()
    assert "KeyError: 'planted'" in bug and "digest_hooks.py" in bug

    assert str(error_log.log_path(project.store)) in project.json("status")["failures"]
    assert "errors.log" in project.cli("doctor").stdout
    error_log.log_path(project.store).unlink()


def test_the_log_keeps_its_limit(tmp_path):
    for _ in range(3 * error_log.MAX_BYTES // 15_000):
        error_log.log_failure(tmp_path, "job", text="x" * 15_000)

    sizes = [path.stat().st_size for path in tmp_path.iterdir()]
    assert len(sizes) == 2
    assert max(sizes) < 1.05 * error_log.MAX_BYTES


def test_a_failed_git_call_is_no_empty_answer(project):
    repo = Repo.at(project.root)
    assert repo.ask("config", "no.such") == ""
    assert repo.ignored({"README.md"}) == set()

    project.write(".git/config", "[broken")
    with pytest.raises(GitError, match="bad config"):
        repo.ask("config", "no.such")
    with pytest.raises(GitError, match="bad config"):
        repo.ignored({"README.md"})


def test_one_path_that_git_refuses_does_not_hide_the_ignored_ones(project):
    (project.root / "link").symlink_to("shop")
    paths = {"README.md", "link/cart.py", "z/.env"}
    assert Repo.at(project.root).ignored(paths) == {"link/cart.py", "z/.env"}

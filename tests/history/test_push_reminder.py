"""One line in git's output says that a push has left records behind."""

from tests.support.player import Player
from tests.support.sharing import work


def reminders(project, *options):
    output = project.run("git", "push", *options).stderr
    return [line for line in output.splitlines() if line.startswith("lsp-recorder")]


def test_only_someone_who_has_synced_is_told_and_only_of_these_commits(project, remote):
    work(project, "fee")
    assert reminders(project) == []

    project.cli("sync")
    work(project, "tax")
    [line] = reminders(project)
    assert "1 record" in line and "`lsp-recorder sync`" in line

    project.commit("By hand")
    assert reminders(project) == []


def test_records_that_sync_by_themselves_need_no_word(project, remote):
    project.cli("init", "--sync-on-push")
    project.cli("sync")
    work(project, "fee")
    assert reminders(project) == []


def test_the_global_set_up_tells_too_and_takes_its_hook_away_again(world):
    above, remote = world.set_up_globally(), world.bare()
    project = world.project(init=False)
    project.sh(f"git remote add origin {remote.root} && git push -qu origin main")
    project.cli("sync")
    Player(project, launcher=world.launcher).write("fee.py", "fee = 1\n")
    project.commit()
    assert len(reminders(project)) == 1

    above.cli("uninstall", "--global")
    assert not (project.root / ".git/hooks/pre-push").exists()

"""The real husky, pre-commit and lefthook, and custom hook folders."""

import pytest

from lsp_recorder.git.hooks import BEGIN, END
from tests.support.player import Player
from tests.support.world import ROOT, prompts

# Each manager runs this for post-rewrite, and so shows whether it got its argument and input.
RECORD = 'echo "$1 $(wc -w)" >> .git/theirs\n'


def husky(project):
    project.write(".husky/post-rewrite", RECORD)
    project.write("package.json", "{}")
    project.commit()
    project.run("husky")


def lefthook(project):
    project.write("record.sh", RECORD)
    project.write(
        "lefthook.yml",
        "post-rewrite:\n  commands:\n    record:\n      run: sh record.sh {1}\n      use_stdin: true\n",
    )
    project.commit()
    project.run("lefthook", "install")


def pre_commit(project):
    hook = "{id: r, name: r, entry: sh -c 'echo ran >> .git/theirs', language: system, always_run: true, stages: [post-rewrite]}"
    project.write(".pre-commit-config.yaml", f"repos: [{{repo: local, hooks: [{hook}]}}]\n")
    project.commit()
    project.run("pre-commit", "install", "-t", "post-rewrite", "-t", "post-commit")


def global_folder(project):
    project.sh(
        f"mkdir ~/hooks; printf '#!/bin/sh\\n%s' '{RECORD}' > ~/hooks/post-rewrite; chmod +x ~/hooks/*"
    )
    project.git("config", "--global", "core.hooksPath", "~/hooks")


MANAGERS = {husky: "amend 2", lefthook: "amend 2", pre_commit: "ran", global_folder: "amend 2"}


def work_and_amend(project, name):
    Player(project, name).write(f"{name}.py", f"{name} = 1\n")
    project.commit()
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    return name in project.note()


@pytest.mark.parametrize("order", ["before", "after"])
@pytest.mark.parametrize("manager", MANAGERS)
def test_their_hooks_and_ours_both_run_or_status_says_so(world, manager, order):
    world.offer("husky", "lefthook", "pre-commit")
    project = world.project(init=order == "after")
    manager(project)
    if order == "before" or "displaced" in project.cli("status").stdout:
        project.cli("init")
    assert project.json("status")["recording"]
    assert work_and_amend(project, "first")
    assert project.read(".git/theirs").splitlines() == [MANAGERS[manager]]
    assert project.git("status", "--porcelain") == ""

    project.cli("uninstall")
    project.git("commit", "-q", "--amend", "-m", "Again")
    assert project.read(".git/theirs").splitlines() == [MANAGERS[manager]] * 2
    # Their hooks name where they are installed, and this checkout may be called lsp-recorder too.
    hooks = project.sh("grep -rh '' .git/hooks .husky ~/hooks", status=None).stdout
    assert "lsp-recorder" not in hooks.replace(str(ROOT), "")


def test_a_hook_with_our_name_in_its_path_is_not_ours(world):
    world.offer("lefthook")
    project = world.project()
    lefthook(project)
    project.sh("echo '# /srv/lsp-recorder/pre-commit/lefthook' >> .git/hooks/post-rewrite")
    project.sh("cp .git/hooks/post-commit .git/hooks/post-rewrite.legacy")

    assert "displaced: post-rewrite." in project.cli("status").stdout


def test_a_tracked_hook_with_our_name_in_it_still_needs_the_block(world):
    project = world.project(init=False)
    project.write("hooks/post-commit", "#!/bin/sh\n/srv/lsp-recorder/notify\n")
    project.commit()
    project.git("config", "core.hooksPath", "hooks")

    assert "hooks/post-commit is tracked" in project.cli("init").stdout


def test_a_second_hook_that_we_move_aside_does_not_replace_the_first(world):
    project = world.project(init=False)
    for name in ("first", "second"):
        project.write(".git/hooks/post-commit", f"#!/usr/bin/env python3\n# {name}\n")
        project.cli("init")
    project.cli("uninstall")

    assert "second" in project.read(".git/hooks/post-commit")
    assert "first" in project.read(".git/hooks/post-commit.before-lsp-recorder.1")


def test_running_husky_again_keeps_what_it_can_and_the_printed_lines_do_the_rest(world):
    world.offer("husky")
    project = world.project(init=False)
    husky(project)
    said = project.cli("init").stdout
    assert ".husky/post-rewrite is tracked" in said
    project.run("husky")
    assert "displaced: post-rewrite." in project.cli("status").stdout
    block = said[said.index(BEGIN) : said.index(END)] + f"{END}\n"
    project.write(".husky/post-rewrite", block + RECORD)
    assert work_and_amend(project, "first")
    assert project.read(".git/theirs") == "amend 2\n"


def test_a_hook_that_we_moved_aside_still_runs_after_pre_commit_renames_ours(world):
    world.offer("pre-commit")
    project = world.project(init=False)
    project.write(".git/hooks/post-commit", "#!/usr/bin/env python3\nopen('.git/own', 'w')\n")
    (project.root / ".git/hooks/post-commit").chmod(0o755)
    project.cli("init")
    pre_commit(project)
    (project.root / ".git/own").unlink()
    assert work_and_amend(project, "first")
    assert (project.root / ".git/own").exists()


def test_their_exit_status_still_stops_a_commit(world):
    project = world.project(init=False)
    project.sh(
        "printf '#!/bin/sh\\nexit 1\\n' > .git/hooks/prepare-commit-msg; chmod +x .git/hooks/prepare-commit-msg"
    )
    project.cli("init")
    project.run("git", "commit", "--allow-empty", "-m", "no", status=1)


def test_with_our_hooks_displaced_the_turns_end_attaches_what_the_agent_committed(project):
    project.git("config", "core.hooksPath", "elsewhere")
    agent = Player(project, "Unhooked")
    agent.bash("python3 -c \"open('x.py', 'w').write('x = 1')\" && git add -A && git commit -qm x")
    agent.bash("git commit -q --amend -m again")
    assert project.note() == ""
    agent.stop()
    assert "Unhooked" in project.note()
    assert prompts(project.report("HEAD")) == ["Unhooked"]
    assert "displaced" in project.cli("status").stdout


def test_the_launcher_finds_a_package_that_an_upgrade_has_moved(project):
    launcher = project.store / "launcher"
    rows = launcher.read_text().split("\n")
    launcher.write_text(
        "\n".join("package=/gone" if row.startswith("package=") else row for row in rows)
    )
    assert work_and_amend(project, "upgraded")

"""Symbols through rewrites, sharing and privacy, also with a teammate on the released version."""

import json

import pytest

from lsp_recorder.store.locks import locked
from tests.support.claude import call, say
from tests.support.player import Player
from tests.support.released import on_released
from tests.support.symbols import STORE, USES, grep_and_edit, state, symbols, total_in, uses
from tests.support.world import eventually

MOVED = [("billing/invoice.py", 7, False), ("shop/cart.py", 5, True)]


@pytest.fixture
def project(world):
    project = world.project(files=STORE)
    project.git("remote", "add", "origin", str(world.bare().root))
    project.git("push", "-qu", "origin", "main")
    return project


def held_up(project):
    """While the job's lock is taken, none starts."""
    return locked(project.store / "symbols.lock")


def recorded(project):
    agent = grep_and_edit(project)
    project.wait_for_symbols()
    return agent


def publish(project):
    project.git("push", "-qf", "origin", "HEAD:main")
    project.cli("sync")


def second_clone(world, name="second"):
    clone = world.clone(world.folder / "remote.git", name)
    clone.cli("sync", "--fetch")
    return clone


def rebase_onto_two_new_lines(project):
    project.git("checkout", "-qb", "base", "HEAD~")
    project.write("billing/invoice.py", "# One\n# Two\n" + STORE["billing/invoice.py"])
    project.commit("Add a header")
    project.git("rebase", "-q", "base", "main")


def test_claude_code_only_greps_and_edits_and_a_second_clone_shows_the_missed_use(world, claude):
    project = world.project(files=STORE)
    project.git("remote", "add", "origin", str(world.bare().root))
    claude.run(
        project,
        "Round the total",
        call("Grep", pattern="total", path=str(project.root / "shop"), output_mode="content"),
        claude.read(project, "shop/pricing.py"),
        claude.edit(project, "shop/pricing.py", "sum(prices)", "round(sum(prices))"),
        say("It is rounded now."),
    )
    project.commit("Round the total")
    eventually(lambda: '"kind":"symbol-run"' in project.note())
    publish(project)

    clone = second_clone(world)
    assert uses(total_in(clone.report())) == USES
    shown = " ".join(clone.cli("report").stdout.split())
    assert "total shop/pricing.py:1 changed, searched for; saw 1 of 2 uses" in shown
    assert "never saw billing/invoice.py:5 saw shop/cart.py:5" in shown
    assert "1 hit on a namesake, 2 hits on mere text" in shown


def test_why_markdown_and_agent_trace_carry_them(project):
    recorded(project)

    why = project.json("why", "shop/pricing.py:2")
    assert [search["pattern"] for search in why["searches"]] == ["total"]
    assert uses(why["symbols"][0]) == USES
    assert "never saw billing/invoice.py:5" in project.cli("why", "shop/pricing.py:2").stdout

    assert "`billing/invoice.py:5`" in project.cli("report", "--format", "markdown").stdout
    trace = json.loads(project.cli("report", "--format", "agent-trace").stdout)
    assert uses(trace["metadata"]["lsp-recorder"]["symbols"][0]) == USES


def test_they_follow_an_amend_a_rebase_and_a_squash(world, project):
    recorded(project)
    with held_up(project):
        project.git("commit", "-q", "--amend", "-m", "Round it")
        assert uses(total_in(project.report())) == USES

        rebase_onto_two_new_lines(project)
        assert uses(total_in(project.report())) == MOVED

        project.write("shop/pricing.py", "# Prices\n" + project.read("shop/pricing.py"))
        project.git("commit", "-qa", "--fixup", "HEAD")
        project.git("rebase", "-qi", "--autosquash", "HEAD~2")
        publish(project)

    report = second_clone(world).report()
    assert state(report) == "complete"
    assert total_in(report)["at"]["line"] == 2
    assert uses(total_in(report)) == MOVED


def test_a_use_whose_line_a_rewrite_changed_is_counted_and_not_listed(project):
    recorded(project)
    project.write("billing/invoice.py", STORE["billing/invoice.py"].replace("pricing.total", "sum"))
    project.git("commit", "-qa", "--amend", "--no-edit")

    total = total_in(project.report())
    assert uses(total) == [("shop/cart.py", 5, True)]
    assert total["omitted_uses"] == 1


def test_a_commit_that_is_rewritten_while_pending_gets_them(project):
    with held_up(project):
        grep_and_edit(project)
        rebase_onto_two_new_lines(project)
    assert state(project.report()) == "pending"

    project.wait_for_symbols()
    assert uses(total_in(project.report())) == MOVED


def test_a_sync_before_the_job_ended_sends_them_the_next_time(world, project):
    with held_up(project):
        grep_and_edit(project)
        publish(project)
        assert "Still pending" in project.cli("report").stdout
    clone = second_clone(world)
    assert "No language server was asked yet" in clone.cli("report").stdout

    project.cli("status", status=None)
    project.wait_for_symbols()
    project.cli("sync")
    clone.cli("sync")
    assert uses(total_in(clone.report())) == USES


def test_forget_removes_them(project):
    agent = recorded(project)
    project.cli("forget", agent.id)

    assert symbols(project.report()) == {}
    assert "invoice" not in project.all_notes()


def test_a_session_that_is_forgotten_while_pending_gets_none(project):
    with held_up(project):
        project.cli("forget", grep_and_edit(project).id)
    project.cli("status", status=None)
    project.wait_for_symbols()

    assert "invoice" not in project.all_notes()


@pytest.mark.parametrize("when", ["from the start", "before the sync"])
def test_minimal_strips_their_names(world, project, when):
    if when == "from the start":
        project.configure('privacy = "minimal"')
    recorded(project)
    project.configure('privacy = "minimal"')
    publish(project)

    clone = second_clone(world)
    changed = clone.report()["process"]["symbols"][0]
    assert (changed["name"], changed["searched"]) == (None, True)
    assert uses(changed) == USES
    assert '"name":"total"' not in clone.all_notes()


@pytest.mark.matrix
def test_a_released_teammate_reads_rebases_and_syncs_them_without_loss(world, project):
    recorded(project)
    publish(project)

    teammate = on_released(world.clone(world.folder / "remote.git", "teammate"))
    teammate.cli("init")
    teammate.cli("sync")
    assert "Round the total" in teammate.cli("report").stdout
    rebase_onto_two_new_lines(teammate)
    publish(teammate)

    # It carried line 5 as it was. That is moved where the old text is at hand, and else dropped.
    assert '"lines":[[7,7]]' not in teammate.note()
    assert uses(total_in(second_clone(world).report())) == MOVED


@pytest.mark.matrix
def test_lines_that_were_carried_unmapped_from_a_text_that_is_lost_are_not_shown(world, project):
    project.write("billing/invoice.py", STORE["billing/invoice.py"] + "# Draft\n")
    agent = Player(project)
    agent.edit("shop/pricing.py", "sum(prices)", "round(sum(prices))")
    agent.commit()
    project.wait_for_symbols()

    teammate = on_released(project)
    teammate.cli("init")
    teammate.write("billing/invoice.py", "# One\n# Two\n" + STORE["billing/invoice.py"])
    teammate.git("commit", "-qa", "--amend", "--no-edit")
    publish(teammate)

    total = total_in(second_clone(world).report())
    assert uses(total) == [("shop/cart.py", 5, False)]
    assert total["omitted_uses"] == 1

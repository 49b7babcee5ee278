"""Every input that once crashed a target, the inputs that the fuzzer starts from, and planted bugs."""

from pathlib import Path

import pytest

from tests.fuzz.targets import SEEDS, Targets

# Deep in what each target runs, and behind the product's own handlers where it has some.
PLANTED = {
    "frames": "lsp_recorder.wire.lsp.Lsp.from_client",
    "lsp": "lsp_recorder.wire.ledger.Ledger.answer",
    "tsserver": "lsp_recorder.wire.ledger.Ledger.ask",
    "hooks": "lsp_recorder.record.ingest.tool_calls.ToolSteps.end",
    "transcripts": "lsp_recorder.record.ingest.digest_hooks.Digest._step",
    "notes": "lsp_recorder.model.record.Record.totals",
    "task_files": "lsp_recorder.shell.checks.definitions.Task.__init__",
    "test_output": "lsp_recorder.shell.checks.tally.Tally.__init__",
    "commands": "lsp_recorder.shell.writes.git_verb",
}


@pytest.fixture
def targets(world, monkeypatch):
    for variable in ("HOME", "COPILOT_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(world.home))
    return Targets(world.project(init=False).root)


@pytest.mark.parametrize("name", SEEDS)
def test_no_known_input_crashes(targets, name):
    for path in sorted(Path(__file__).with_name("crashes").glob(f"{name}-*")):
        getattr(targets, name)(path.read_bytes())


@pytest.mark.parametrize("name", SEEDS)
def test_no_seed_is_taken_for_a_malformed_message(targets, name):
    steps = [step for data in SEEDS[name] for step in getattr(targets, name)(data) or ()]
    reasons = {step.reason for step in steps if step.kind == "gap"}
    assert [r for r in reasons if "breaks the protocol" in r or "could not be read" in r] == []


@pytest.mark.parametrize("name", SEEDS)
def test_each_target_catches_a_planted_bug(targets, monkeypatch, name):
    def bug(*_, **__):
        raise KeyError("planted")

    monkeypatch.setattr(PLANTED[name], bug)
    with pytest.raises((KeyError, AssertionError), match="planted"):
        for data in SEEDS[name]:
            getattr(targets, name)(data)

"""What an imported run proves, though no hook saw the files that it ran on."""

import uuid

import pytest

from tests.support.transcripts import Clock, OldClaude

PASSED = "1 passed in 0.1s"
FAILED = "FAILED test_cart.py::test_total - assert 1 == 2\n1 failed in 0.1s"


def run(command, output=""):
    def play(agent):
        name = uuid.uuid4().hex
        call = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
        answer = {"type": "tool_result", "tool_use_id": name, "content": output}
        if output == FAILED:
            answer |= {"content": f"Exit code 1\n{output}", "is_error": True}
        agent.row("assistant", [call])
        agent.row("user", [answer])

    return play


def by_hand(path):
    return lambda agent: agent.project.write(path, agent.project.read(path) + "BY_HAND = 1\n")


def commit(agent):
    agent.commit("Work")


@pytest.mark.parametrize(
    ("story", "kinds"),
    [
        ([run("pytest", PASSED), commit, run("pytest", FAILED)], ["failed-check"]),
        ([run("pytest", PASSED), commit, run("git switch old"), run("pytest", FAILED)], []),
        ([run("pytest", PASSED), commit, run("sed -i s/a/b/ shop/cart.py && pytest", FAILED)], []),
        ([by_hand("shop/pricing.py"), commit, run("pytest", FAILED)], ["untested-edit"]),
        ([run("pytest", FAILED), run("pytest --version"), commit], ["failed-check"]),
        ([run("pytest", FAILED), by_hand("shop/cart.py"), commit], []),
        ([run("pytest", PASSED), by_hand("shop/pricing.py"), commit], ["untested-edit"]),
        ([run("pytest", PASSED), run("pytest /tmp/gone/test_probe.py", FAILED), commit], []),
    ],
)
def test_a_run_speaks_of_the_commit_only_if_it_had_its_code(world, story, kinds):
    project = world.project(init=False)
    agent = OldClaude(project, Clock(project), "Take the dearest")
    agent.edit("shop/pricing.py", "sum", "max")
    for step in story:
        step(agent)
    project.cli("import")
    assert [each["kind"] for each in project.report("HEAD")["findings"]] == kinds

"""The store keeps its limit, whatever lies in the working tree."""

import os

from lsp_recorder.pruning.prune import size_of
from tests.support.player import Player
from tests.support.world import eventually, steps

MB = 1_000_000


def test_what_the_agent_never_touched_is_neither_copied_nor_read(project):
    for n in range(20):
        project.write(f"photos/{n}.jpg", os.urandom(MB))
        project.write(f"data/{n}.csv", os.urandom(MB).hex())
    untouched = [*project.root.glob("photos/*"), *project.root.glob("data/*")]
    for path in untouched:
        os.utime(path, (1, path.stat().st_mtime))

    Player(project).bash("python3 -c pass")
    assert size_of(project.store) < MB / 10
    assert {path.stat().st_atime for path in untouched} == {1}


def test_a_large_file_of_the_persons_is_read_once_a_call_names_it(project):
    project.write("big.txt", "by hand\n" * 50_000)
    Player(project).bash("echo 'the agent' >> big.txt")
    [edit] = steps(project.report(), "tool")[0]["edits"]
    assert edit["lines"] == [[50_001, 50_001]]


def test_a_database_that_tests_keep_changing_is_not_copied(project):
    agent = Player(project)
    for _ in range(3):
        with agent.call("Bash", command="pytest"):
            project.write("app.db", os.urandom(6 * MB))
    assert size_of(project.store) < MB


def test_a_long_turn_that_churns_data_keeps_the_limit_and_the_source_edits(project):
    project.configure("max_store_mb = 5")
    agent = Player(project)
    agent.edit("shop/pricing.py", "sum(prices)", "max(prices)")
    for _ in range(12):
        with agent.call("Bash", command="./export"):
            project.write("dump.json", os.urandom(MB).hex())
    eventually(lambda: size_of(project.store) < 16 * MB)

    project.configure("max_store_mb = 1")
    project.cli("prune")
    assert size_of(project.store) < MB

    project.commit()
    report = project.report("HEAD")
    assert steps(report, "tool")[0]["edits"][0]["commit_lines"] == [[2, 2]]
    assert "earlier texts of dump.json were dropped" in steps(report, "gap")[0]["reason"]

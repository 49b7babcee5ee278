"""On a busy machine the decoder falls behind. Stopping it makes that certain."""

from contextlib import contextmanager

import pytest

from lsp_recorder.store.locks import locked
from tests.support.player import Player
from tests.support.wire import PUPPET, Client, span
from tests.support.world import eventually, helper_of, steps


def look_up(agent, client, path):
    with agent.call("LSP", operation="goToDefinition", filePath=path, line=1, character=1):
        answer = {"uri": client.uri(path), "range": span(0, 4)}
        client.ask("definition", path, 0, 0, result=answer)


@contextmanager
def stopped_decoder(project):
    decoder = eventually(lambda: helper_of(project, "decode"))
    [spool] = project.store.glob("spool/*")
    with locked(spool / "decoding"):
        decoder.suspend()
    try:
        yield spool
    finally:
        decoder.resume()


def sources(project):
    return [step["source"] for step in steps(project.report("HEAD"), "lookup")]


def test_a_lookup_in_a_submodule_gets_the_wires_answer(world):
    library, project = world.project("library", init=False), world.project(init=False)
    project.git("submodule", "add", "-q", str(library.root), "lib")
    project.commit()
    project.cli("init")

    agent = Player(project)
    with Client(project, PUPPET) as client, stopped_decoder(project):
        look_up(agent, client, "lib/shop/pricing.py")
        agent.write("lib/extra.py", "extra = 1\n")
        agent.bash("cd lib && git add -A && git commit -qm extra")
        assert sources(project.at("lib")) == ["both"]


@pytest.mark.matrix
def test_a_note_that_was_written_without_the_wire_is_completed(project):
    agent = Player(project)
    with Client(project, PUPPET) as client:
        with stopped_decoder(project) as spool, locked(spool / "decoding"):
            look_up(agent, client, "shop/pricing.py")
            agent.write("extra.py", "extra = 1\n")
            project.commit()
            assert '"source":"agent"' in project.note()
        eventually(lambda: '"source":"agent"' not in project.note())

    assert sources(project) == ["both"]
    assert not steps(project.report("HEAD"), "gap")

"""Hovers in a file of 2,000 lines, which 50 recorded commits wrote."""

import statistics

from tests.bench.measure import in_turns, row, run_time, timed
from tests.support.transcripts import Clock, OldClaude
from tests.support.wire import Client
from tests.support.world import RECORDER

FILE, COMMITS, LINES = "shop/rates.py", 50, 2000


def recorded(world):
    project = world.project(files={FILE: "# End\n"}, init=False)
    project.configure("")
    clock = Clock(project)
    for commit in range(COMMITS):
        agent = OldClaude(project, clock, f"Add the rates of country {commit}")
        agent.read(FILE)
        agent.say(f"Country {commit} taxes each class of goods apart, so one rate will not do.")
        functions = (
            f"def rate_{commit}_{n}(price: int) -> int:\n    return price * {commit * n}\n\n\n"
            for n in range(LINES // COMMITS // 4)
        )
        agent.edit(FILE, "# End\n", f"{''.join(functions)}# End\n")
        agent.commit(f"Country-{commit}")
        agent.say("The rates are in.")
    project.cli("import")
    return project


def hover_time(client, line):
    def hover():
        assert client.ask("hover", FILE, line, 5)

    return timed(hover)


def first_hover(project):
    with Client(project, [RECORDER, "lsp"], through=()) as client:
        client.request("textDocument/codeAction", _nowhere(client))  # so that the server is up
        client.open(FILE)
        return hover_time(client, LINES // 2)


def _nowhere(client):
    place = client.at(FILE, 0, 0)
    span = {"start": place["position"], "end": place["position"]}
    return {"textDocument": place["textDocument"], "range": span, "context": {"diagnostics": []}}


def later_hover(project, *server):
    with Client(project, server, through=()) as client:
        client.open(FILE)
        client.request("textDocument/codeLens", {"textDocument": {"uri": client.uri(FILE)}})
        hover_time(client, 0)
        return statistics.median(hover_time(client, line) for line in range(0, LINES, 12))


def run(world):
    world.offer("ty")
    project = recorded(world)
    times = in_turns(
        7,
        first=lambda: first_hover(project),
        blame=lambda: run_time(project, "git", "blame", FILE),
        later=lambda: later_hover(project, RECORDER, "lsp"),
        ty=lambda: later_hover(project, "ty", "server"),
    )
    row("First hover in the editor, against git blame", times["first"], times["blame"], 3)
    row("A later hover, against ty's", times["later"], times["ty"], 2, "µs")

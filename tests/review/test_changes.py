"""Each kind of change, with an agent that reads only the files that it changes."""

import json
from functools import cache

import pytest

from tests.support.player import Player
from tests.support.servers import offer_server
from tests.support.world import ROOT, World

CASES = list(map(json.loads, (ROOT / "fixtures/changes.jsonl").read_text().splitlines()))
TOGETHER = [case for case in CASES if "tsconfig.json" not in case["before"]]
ALARMS = ("unseen-caller", "unseen-impact", "blind-edit", "new-error", "leftover-name")


def reviewed(world, before, after):
    project = world.project(files=before)
    agent = Player(project)
    with agent.call("Bash", command=f"cat {' '.join(after)}; ./change") as result:
        result["tool_response"] = {"stdout": "".join(before.get(path, "") for path in after)}
        for path, text in after.items():
            if text is None:
                (project.root / path).unlink()
            else:
                project.write(path, text)
    project.commit()
    return project.json("review")


@pytest.fixture(scope="module")
def review_of(tmp_path_factory):
    """Cases that lie in folders of their own share one commit, and so one start of the server."""

    @cache
    def review(server, names):
        world = World(tmp_path_factory.mktemp("changes"))
        offer_server(world, server)
        before, after = {}, {}
        for case in CASES:
            if case["name"] in names:
                before |= case["before"]
                after |= case["after"]
        return reviewed(world, before, after)

    def of_case(case, server):
        alike = [each for each in TOGETHER if is_python(each) == is_python(case)]
        return review(server, tuple(each["name"] for each in (alike if case in alike else [case])))

    return of_case


def is_python(case):
    return any(path.endswith(".py") for path in case["before"])


def with_servers():
    for case in CASES:
        python = ("pyright-langserver", "ty")
        for server in python if is_python(case) else ("typescript-language-server", "tsc"):
            marks = [pytest.mark.xdist_group(server)]
            if server in ("pyright-langserver", "tsc") or case not in TOGETHER:
                marks.append(pytest.mark.matrix)
            yield pytest.param(case, server, id=f"{case['name']}-{server}", marks=marks)


@pytest.mark.parametrize(("case", "server"), list(with_servers()))
def test_a_change(review_of, case, server):
    review, where = review_of(case, server), case["where"]
    alarms = [f for f in review["findings"] if f["kind"] in ALARMS and f["path"].startswith(where)]
    at_uses = [each for each in alarms if each["kind"] != "blind-edit"]
    assert sorted([f["kind"], f["level"], f["line"]] for f in at_uses) == sorted(case["findings"])
    assert bool(alarms) == bool(case["findings"])
    if case["name"] != "module_deleted":
        assert not any(each["cause"].startswith("New errors") for each in alarms)

    if "listed" in case:
        callers = [caller for symbol in review["symbols"] for caller in symbol["callers"]]
        assert [each["line"] for each in callers if each["path"] == where] == case["listed"]

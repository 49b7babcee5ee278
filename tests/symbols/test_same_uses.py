"""`report`, `review` and the MCP server list the same uses of one method."""

import pytest

from tests.support.mcp import McpClient, places_in
from tests.support.player import Player
from tests.support.servers import offer_server

FILES = {
    "shapes.py": (
        "class Shape:\n    def area(self) -> int:\n        return 0\n\n\n"
        "class Square(Shape):\n    def area(self) -> int:\n        return 4\n\n\n"
        "class Farm:\n    def area(self) -> int:\n        return 9\n"
    ),
    "use.py": (
        "from shapes import Farm, Shape, Square\n\n\n"
        "def measure(square: Square, shape: Shape, thing, farm: Farm) -> None:\n"
        "    square.area()\n    shape.area()\n    thing.area()\n    farm.area()\n"
    ),
}
DIRECT, THROUGH_THE_BASE, UNTYPED = "use.py:5", "use.py:6", "use.py:7"


def places(entries):
    return [f"{each['path']}:{each['line']}" for each in entries]


@pytest.mark.parametrize("server", ["ty", "pyright-langserver"])
@pytest.mark.parametrize("header", ["def area(self)", "def area(self, scale: int)"])
def test_uses_through_a_base_and_on_an_untyped_receiver(world, server, header):
    world.symbols = True
    offer_server(world, server)
    project = world.project(files=FILES)
    agent = Player(project)
    agent.edit(
        "shapes.py",
        "def area(self) -> int:\n        return 4",
        f"{header} -> int:\n        return 5",
    )
    agent.commit()
    project.wait_for_symbols()

    [reported] = project.report()["process"]["symbols"]
    assert places(reported["uses"]) == [DIRECT]
    assert places(reported["possible_uses"]) == [THROUGH_THE_BASE, UNTYPED]

    review = project.json("review")
    [callers] = [each["callers"] for each in review["symbols"]]
    assert places(callers) == [DIRECT, THROUGH_THE_BASE, UNTYPED]
    assert [each["kind"] for each in callers] == ["call", "possible", "possible"]
    assert not {THROUGH_THE_BASE, UNTYPED} & set(places(review["findings"]))

    with McpClient(project) as client:
        assert places_in(client.ask("find_uses", name="Square.area"))[1:] == places(callers)

import pytest

from tests.support.transcripts import Clock, OldClaude
from tests.support.world import SHOP


@pytest.fixture
def taxed(world):
    """On a branch, the agent added two definitions, and broke a caller that it never saw."""
    project = world.project(files={**SHOP, "ty.toml": ""})
    agent = OldClaude(project, Clock(project), "Charge tax on every order")
    project.git("checkout", "-qb", "tax")
    agent.read("shop/pricing.py")
    agent.choose("Where does the rate come from?", ["A constant", "An argument"], "An argument")
    agent.say("Each country has its own rate, so a constant would be wrong abroad.")
    agent.edit(
        "shop/pricing.py",
        "list[int]) -> int:\n    return sum(prices)\n",
        "list[int], rate: float) -> int:\n    net = sum(prices)\n\n    return round(net * (1 + rate))\n",
    )
    agent.commit("Tax")
    agent.say("Orders are taxed now.")
    project.cli("import")
    return project

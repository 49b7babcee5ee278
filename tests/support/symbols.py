"""A small project for symbols, a session on it, and ways to read the result."""

from tests.support.player import Player

STORE = {
    "shop/__init__.py": "",
    "shop/pricing.py": "def total(prices):\n    return sum(prices)\n",
    "shop/cart.py": (
        "from shop.pricing import total\n\n\ndef checkout(prices):\n    return total(prices)\n"
    ),
    "billing/__init__.py": "",
    "billing/invoice.py": (
        "from shop import pricing\n\n\ndef bill(prices):\n    return pricing.total(prices)\n"
    ),
    "shop/score.py": "def total(points):\n    return len(points)  # not the total of prices\n",
    "shop/NOTES.md": "The total is in cents.\n",
}
USES = [("billing/invoice.py", 5, False), ("shop/cart.py", 5, True)]


def grep_and_edit(project):
    """The search covers `shop` alone, so it misses the use in `billing`."""
    agent = Player(project, "Round the total")
    agent.bash("grep -rn total shop")
    agent.edit("shop/pricing.py", "sum(prices)", "round(sum(prices))")
    agent.commit("Round the total")
    return agent


def symbols(report):
    return {(s["at"]["path"], s["name"]): s for s in report["process"]["symbols"]}


def total_in(report):
    return symbols(report)["shop/pricing.py", "total"]


def uses(symbol):
    return sorted((use["path"], use["line"], use["seen"]) for use in symbol["uses"])


def state(report):
    return report["process"]["symbols_status"]["state"]

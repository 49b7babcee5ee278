"""A new optional field that one construction got. Only a file named `lacks` must be named."""

import pytest

from tests.review.test_changes import reviewed
from tests.support.servers import offer_server

ORDER_PY = (
    "from dataclasses import dataclass\n\n\n@dataclass\nclass Order:\n    id: int\n    total: int\n"
)
MAKE_PY = "from order import Order\n\n\ndef make(row):\n    return Order({})\n"
PYTHON = (
    {
        "order.py": ORDER_PY,
        "web.py": MAKE_PY.format("id=1, total=2"),
        "lacks.py": MAKE_PY.format("1, 2"),
        "spread.py": MAKE_PY.format("id=1, **row"),
        "test_order.py": MAKE_PY.format("id=1, total=2"),
        "namesake.py": ORDER_PY + "\n\nOrder(id=1, total=2)\n",
    },
    {
        "order.py": ORDER_PY + "    currency: str | None = None\n",
        "web.py": MAKE_PY.format("id=1, total=2, currency='EUR'"),
    },
)
ORDER_TS = "export interface Order {{\n  id: number;\n  total: number;\n{}}}\n"
MAKE_TS = (
    'import {{ Order }} from "./order";\n\nexport const make = (id: number): Order => ({{ {} }});\n'
)
TYPESCRIPT = (
    {
        "tsconfig.json": "{}",
        "order.ts": ORDER_TS.format(""),
        "web.ts": MAKE_TS.format("id, total: 2"),
        "lacks.ts": MAKE_TS.format("id, total: 2"),
        "alike.ts": "export const row = { id: 1, total: 2 };\n",
    },
    {
        "order.ts": ORDER_TS.format("  currency?: string;\n"),
        "web.ts": MAKE_TS.format('id, total: 2, currency: "EUR"'),
    },
)
ORDER_GO = "package m\n\ntype Order struct {{\n\tID int\n\tTotal int\n{}}}\n"
MAKE_GO = "package m\n\nvar {} = []Order{{{{{}}}}}\n"
GO = (
    {
        "go.mod": "module m\ngo 1.20\n",
        "order.go": ORDER_GO.format(""),
        "web.go": MAKE_GO.format("web", "ID: 1, Total: 2"),
        "lacks.go": MAKE_GO.format("lacks", "ID: 1, Total: 2"),
        "empty.go": MAKE_GO.format("empty", ""),
    },
    {
        "order.go": ORDER_GO.format("\tCurrency string\n"),
        "web.go": MAKE_GO.format("web", 'ID: 1, Total: 2, Currency: "EUR"'),
    },
)


def named(review):
    return [each["path"] for each in review["findings"] if each["kind"] == "unseen-impact"]


@pytest.mark.parametrize(
    ("server", "files"),
    [
        ("ty", PYTHON),
        ("pyright-langserver", PYTHON),
        ("typescript-language-server", TYPESCRIPT),
        ("tsc", TYPESCRIPT),
        ("gopls", GO),
    ],
)
def test_a_like_construction_in_an_unread_file_is_named(world, server, files):
    offer_server(world, server)
    [path] = named(reviewed(world, *files))
    assert path.startswith("lacks.")


def test_nothing_is_named_if_no_construction_got_the_field(world):
    before, after = PYTHON
    assert named(reviewed(world, before, {"order.py": after["order.py"]})) == []

"""The project that the demo works on."""

FILES = {
    "shop/__init__.py": "",
    "shop/pricing.py": """\
def total(prices: list[int]) -> int:
    return sum(prices)
""",
    "shop/cart.py": """\
from shop.pricing import total


def checkout(prices: list[int]) -> str:
    return f"{total(prices)} cents"
""",
    "shop/invoice.py": """\
from shop import pricing


def invoice(customer: str, prices: list[int]) -> str:
    return f"{customer} owes {pricing.total(prices)} cents"
""",
    "test_cart.py": """\
import unittest

from shop.cart import checkout


class CartTest(unittest.TestCase):
    def test_checkout_names_the_unit(self) -> None:
        self.assertTrue(checkout([100, 200]).endswith("cents"))
""",
    ".gitignore": "__pycache__/\n",
}

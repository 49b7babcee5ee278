import pytest

from lsp_recorder.symbols.clues import names_in


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("total", ["total"]),
        (r"\btotal\b", ["total"]),
        (r"def total\(|cartSize", ["total", "cartSize"]),
        (r"func \(.*\) Save", ["Save"]),
        (r"import.*use_cart", ["use_cart"]),
        (r"(?i)max_items\s*=\s*[0-9]{1,3}", ["max_items"]),
        ("total$", ["total"]),
        ("no such cart", []),
        ("no such cartId here", ["cartId"]),
        ("first_name|second_na…", ["first_name"]),
        (r"^\s*$", []),
    ],
)
def test_the_names_that_a_pattern_asks_for(pattern, names):
    assert names_in(pattern) == names

import re

from tests.support.world import ROOT

POSSESSIVE_GROUP = re.compile(r"\)(?:\{[^}]*\}+|[*+?])\+")


def test_no_group_is_repeated_possessively():
    """Python before 3.11.5, as in Debian 12, matches `(?:…)*+` wrongly. Write `(?>(?:…)*)`."""
    sources = {path: path.read_text() for path in (ROOT / "lsp_recorder").rglob("*.py")}
    assert sources
    assert [name for name, text in sources.items() if POSSESSIVE_GROUP.search(text)] == []

"""Which of the places where `.name` leads nowhere are likely to be uses of one member."""

import re

from lsp_recorder.code.finder import Finder
from lsp_recorder.code.sources import Sources, Spot
from lsp_recorder.code.uses import Use, Uses
from lsp_recorder.languages.registry import language_of
from lsp_recorder.languages.shapes import Definition


def likely_among(uses: Uses, finder: Finder, path: str, member: Definition) -> list[Use]:
    """Those whose receiver is named like the class; or all, if nothing else has the name."""
    unresolved = uses.of("unresolved")
    if not unresolved or not member.owner or not language_of(path).common_methods:
        return []
    if not uses.has_namesakes and _is_distinctive(member, finder, path):
        return unresolved
    return [use for use in unresolved if _resembles(_receiver(finder.tree, use.at), member)]


def _receiver(tree: Sources, spot: Spot) -> str:
    before = tree.line(spot.path, spot.line)[: spot.column - 2]
    return re.split(r"\W", before[-100:].removesuffix("()").rstrip("?!"))[-1]


def _resembles(receiver: str, member: Definition) -> bool:
    """As `cart` or `empty_cart` resembles `ShoppingCart`."""

    def words(name: str) -> list[str]:
        return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]

    return bool(set(words(receiver)[-1:]) & set(words(member.owner or "")[-1:]))


def _is_distinctive(member: Definition, finder: Finder, path: str) -> bool:
    """No built-in type has its name, and nothing else in the project."""
    is_of_several_words = re.search(r"[a-z][A-Z]|[a-z]_[a-z]", member.name)
    if member.name in language_of(path).common_methods.split() or not (
        member.signatures or is_of_several_words
    ):
        return False
    others = (spot for spot in finder.spots_of(member.name) if spot != Spot(path, *member.at))
    return all(finder.tree.occurrence(spot).role != "definition" for spot in others)

"""The defined names that a model may have meant."""

import re
from difflib import get_close_matches
from functools import cache

from lsp_recorder.languages.registry import language_of
from lsp_recorder.servers import table

_MOST, _TRIED, _FILES_TRIED = 5, 30, 50
_WORD = re.compile(rb"[A-Za-z_$][\w$]{1,80}")


def near_names(name: str, texts: dict[str, bytes]) -> list[str]:
    files_with: dict[str, list[str]] = {}
    for path in filter(table.is_code, texts):
        for word in set(_WORD.findall(texts[path])):
            files_with.setdefault(word.decode(), []).append(path)
    files_with.pop(name, None)

    spellings: dict[str, list[str]] = {}
    for word in files_with:
        spellings.setdefault(_plain(word), []).append(word)
    close = get_close_matches(_plain(name), spellings, _TRIED, cutoff=0.7)
    longer = sorted((word for word in spellings if _plain(name) in word), key=len)[:_TRIED]

    @cache
    def defined_in(path: str) -> set[str]:
        module = language_of(path).parse(path, texts[path])
        return {each.name for each in module.definitions.values()} if module else set()

    found = []
    for plain in dict.fromkeys([*close, *longer]):
        for word in spellings[plain]:
            if any(word in defined_in(path) for path in files_with[word][:_FILES_TRIED]):
                found.append(word)
        if len(found) >= _MOST:
            break
    return found[:_MOST]


def _plain(name: str) -> str:
    """`applyCoupon` and `apply_coupon` are the same."""
    return name.lower().replace("_", "")

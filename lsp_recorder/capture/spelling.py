"""Gives a path the one spelling that git has for it, on a disk that takes several.

macOS opens `pricing.py` for `Pricing.py`, and takes composed and decomposed accents alike.
"""

import os
import sys

_FOLDERS: dict[str, str] = {"/": "/"}  # to their spellings


def real_path(path: str | os.PathLike[str]) -> str:
    """Like `os.path.realpath`. The file need not exist."""
    real = existing = os.path.realpath(path)
    while not os.path.lexists(existing):
        existing = os.path.dirname(existing)
    folder, name = os.path.split(existing)
    if name == name.swapcase() and sys.platform != "darwin":
        return real  # it has no letter to try
    ignores_case = os.path.lexists(os.path.join(folder, name.swapcase()))
    return as_listed(real) if ignores_case else real


def as_listed(path: str) -> str:
    folder, name = os.path.split(path)
    if folder not in _FOLDERS:
        _FOLDERS[folder] = as_listed(folder)
    try:
        listed = os.listdir(_FOLDERS[folder])
    except OSError:
        listed = []

    if name not in listed:
        wanted = _composed(name).lower()
        name = next((each for each in listed if _composed(each).lower() == wanted), name)
    return os.path.join(_FOLDERS[folder], _composed(name) if sys.platform == "darwin" else name)


def _composed(name: str) -> str:
    """Git for macOS gives each name in this form."""
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFC", name)

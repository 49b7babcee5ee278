"""The list of the stores that are recorded for this user, by whichever set-up or by `import`."""

import os

from lsp_recorder.capture import layout


def stores(user_folder: str) -> list[str]:
    listed = dict.fromkeys(layout.read_text(_file(user_folder)).split("\0"))
    return [store for store in listed if store and os.path.isdir(store)]


def add(user_folder: str, store: str) -> None:
    """With no home to write in, a repository's own set-up still works."""
    try:
        if store not in layout.read_text(_file(user_folder)).split("\0"):
            layout.append(_file(user_folder), os.fsencode(f"{store}\0"))
    except OSError:
        pass


def remove(user_folder: str, store: str) -> None:
    listed = stores(user_folder)
    rest = [each for each in listed if each != store]
    if rest and rest != listed:
        layout.write_whole(_file(user_folder), os.fsencode("".join(f"{e}\0" for e in rest)))
    elif listed and not rest:
        layout.remove(_file(user_folder))


def _file(user_folder: str) -> str:
    return f"{user_folder}/repositories"

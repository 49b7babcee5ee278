"""The places that a call is about. No parser is cheap enough for a hook."""

import os

MAX_NAMED_PATHS = 40
_MAX_LINES = 2000
_NEW_COMMAND = ";"
_WORD_BREAKS = str.maketrans(
    dict.fromkeys("'\"<>)=", " ") | dict.fromkeys("|&;(\n", f" {_NEW_COMMAND} ")
)


def paths_of(files: list[str], command: str, cwd: str) -> list[str]:
    """Its files, or else its folder and the words of its command that name something on disk."""
    if files:
        return [os.path.join(cwd, file) for file in files]

    found = [cwd]
    folder = cwd
    previous = _NEW_COMMAND
    for word in command[:4000].translate(_WORD_BREAKS).split()[:300]:
        path = os.path.join(folder, word)
        is_installed_program = previous == _NEW_COMMAND and not path.startswith(f"{folder}/")
        if len(found) <= MAX_NAMED_PATHS and not is_installed_program and os.path.lexists(path):
            found.append(path)
            if previous == "cd":
                folder = path
        previous = word
    return found


def folders_printed(output: str, cwd: str) -> list[str]:
    """Of the lines that begin with a path, as a search prints them."""
    starts = (line.partition(":")[0] for line in output.split("\n", _MAX_LINES)[:_MAX_LINES])
    folders = dict.fromkeys(os.path.dirname(start) for start in starts if "/" in start[:400])
    paths = (os.path.join(cwd, folder) for folder in folders if "\0" not in folder)
    return [path for path in paths if os.path.isdir(path)]

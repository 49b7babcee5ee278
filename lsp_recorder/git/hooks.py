"""Puts our lines into git's hooks, beside anyone else's, and takes them out again.

A shell hook gets a marked block after its first line, so it keeps its name, folder, arguments,
input and exit status. Any other hook is moved aside, and called by a small script.
"""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from lsp_recorder.capture.git_hook import HOLD
from lsp_recorder.capture.programs import git_environment
from lsp_recorder.git.repo import Repo

BEGIN, END = "# >>> lsp-recorder", "# <<< lsp-recorder"
_BLOCK = re.compile(rf"^{BEGIN}.*?^{END}\n", re.M | re.S)
_SHELL = re.compile(r"#!\s*\S*/(env\s+(-S\s+)?)?(ba|da|z|k)?sh\b[^\r\n]*\n")
_SHEBANG = "#!/bin/sh\n"
_OURS = "# Made by lsp-recorder.\n"
_ASIDE = ".before-lsp-recorder"
_WITH_INPUT = ("post-rewrite", "pre-push")
# By the hook's name, not the script's: pre-commit renames the script.
_CALL_ASIDE = 'hook="$(dirname "$0")/.lsp-recorder/{}"\n[ ! -x "$hook" ] || exec "$hook" "$@"\n'


def line(name: str) -> str:
    """Runs in a subshell and does nothing where the repository has no recorder."""
    return (
        "(d=.git; [ -d $d ] || d=$(git rev-parse --git-common-dir); d=$d/lsp-recorder; "
        f'set -- {name} "$@"; [ ! -r "$d/git-hook" ] || . "$d/git-hook")'
    )


def block(name: str) -> str:
    run = f"{line(name)} || " + (
        f"[ $? != {HOLD} ] || exit 1" if name == "prepare-commit-msg" else ":"
    )
    if name in _WITH_INPUT:
        run = (
            "lsp_recorder_input=$(cat)\n"
            f"printf '%s\\n' \"$lsp_recorder_input\" | {run}\n"
            '[ -z "$lsp_recorder_input" ] || exec <<EOF\n$lsp_recorder_input\nEOF'
        )
    return f"{BEGIN}\n{run}\n{END}\n"


def folder(repo: Repo) -> Path:
    """Where git looks. Our other calls turn hooks off, which would hide the answer."""
    asked = ["git", "-C", str(repo.root), "rev-parse", "--git-path", "hooks"]
    answer = subprocess.run(asked, capture_output=True, env=git_environment(), check=False).stdout
    return repo.root / os.fsdecode(answer).removesuffix("\n")


def places(hooks: Path, name: str) -> list[Path]:
    """The files that run for a hook, the most lasting first. Husky rewrites its own folder."""
    is_husky = hooks.name == "_" and (hooks / "h").exists()
    return [hooks.parent / name, hooks / name] if is_husky else [hooks / name]


def is_installed(hooks: Path, name: str) -> bool:
    chained = [hooks / f"{name}.legacy"] if "pre-commit" in _text(hooks / name) else []
    files = [*places(hooks, name), *chained]
    return os.access(hooks / name, os.X_OK) and any("lsp-recorder" in _text(path) for path in files)


def install(path: Path, name: str) -> None:
    text = _BLOCK.sub("", _text(path))
    is_plain = os.path.lexists(path) and not path.is_symlink()
    if path.parent.name == ".husky" and is_plain and not text.startswith("#!"):
        _write(path, block(name) + text)  # husky runs these with sh, whatever their mode
        return
    runs = os.access(path, os.X_OK) or path.parent.name == ".husky"
    if is_plain and runs and (shebang := _SHELL.match(text)):
        _write(path, shebang[0] + block(name) + text[shebang.end() :])
        return
    rest = ""
    if os.path.lexists(path):
        path.rename(f"{path}{_ASIDE}")
        link = path.parent / ".lsp-recorder" / name  # some hooks go by their own name
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(f"../{name}{_ASIDE}")
        rest = _CALL_ASIDE.format(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    _write(path, _SHEBANG + block(name) + _OURS + rest)
    path.chmod(0o755)


def uninstall(path: Path) -> None:
    """Also finds our script under the names that pre-commit and lefthook move it to."""
    for file in (path, Path(f"{path}.legacy"), Path(f"{path}.old")):
        text = _text(file)
        if BEGIN not in text:
            continue
        rest = _BLOCK.sub("", text)
        if rest == _SHEBANG + _OURS:
            file.unlink()
        elif rest == _SHEBANG + _OURS + _CALL_ASIDE.format(path.name):
            Path(f"{path}{_ASIDE}").replace(file)
            (path.parent / ".lsp-recorder" / path.name).unlink(missing_ok=True)
            with suppress(OSError):
                (path.parent / ".lsp-recorder").rmdir()
        else:
            _write(file, rest.replace(_OURS, ""))


def set_excluded(repo: Repo, paths: set[str]) -> None:
    """Hide our untracked files from `git status`, in the clone's own exclude file."""
    file = repo.common_dir / "info/exclude"
    text = _BLOCK.sub("", _text(file))
    if paths:
        patterns = "".join(
            "/" + re.sub(r"([\\*?\[])", r"\\\1", path) + "\n" for path in sorted(paths)
        )
        text = f"{BEGIN}\n{patterns}{END}\n{text}"
    if text != _text(file):
        file.parent.mkdir(exist_ok=True)
        _write(file, text)


def excluded(repo: Repo) -> set[str]:
    found = _BLOCK.search(_text(repo.common_dir / "info/exclude"))
    return (
        {re.sub(r"\\(.)", r"\1", row[1:]) for row in found[0].split("\n")[1:-2]} if found else set()
    )


def _text(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.is_file() else ""


def _write(path: Path, text: str) -> None:
    path.write_bytes(os.fsencode(text))

"""The folders that the user's `exclude` setting keeps out of the global set-up."""

import marshal
import os

from lsp_recorder.capture import layout
from lsp_recorder.capture.spelling import real_path


def is_excluded(worktree: layout.Worktree, user_folder: str) -> bool:
    """A worktree of an excluded repository is excluded, wherever it lies."""
    folders = (worktree.root, os.path.dirname(worktree.store).removesuffix("/.git"))
    return any(covers(folder, user_folder) for folder in set(folders))


def covers(path: str, user_folder: str) -> bool:
    return any(_matches(pattern, path) for pattern in _patterns(f"{user_folder}/exclusions"))


def has_exclusions(user_folder: str) -> bool:
    return bool(_patterns(f"{user_folder}/exclusions"))


def _matches(pattern: str, root: str) -> bool:
    """It can name the repository, a folder above it, or one of its own."""
    if not any(mark in pattern for mark in "*?["):
        holder = layout.find_worktree(pattern) if pattern.startswith(f"{root}/") else None
        return f"{root}/".startswith(f"{pattern.rstrip('/')}/") or bool(
            holder and holder.root == root
        )

    from fnmatch import fnmatchcase

    return fnmatchcase(root, pattern) or fnmatchcase(root, f"{pattern}/*")


def _patterns(cache: str) -> list[str]:
    """They are kept ready, since loading a TOML parser would double the cost of a hook."""
    settings = layout.read_bytes(layout.user_settings()) or b""
    if b"exclude" not in settings:
        return []
    try:
        source, patterns = marshal.loads(layout.read_bytes(cache) or b"")
    except (EOFError, ValueError, TypeError):
        source = None
    if source != settings:
        patterns = _parsed(settings)
        layout.write_whole(cache, marshal.dumps((settings, patterns)))
    return list(patterns)


def _parsed(settings: bytes) -> list[str]:
    """If they cannot be read, nothing is known to be wanted."""
    import tomllib

    try:
        listed = tomllib.loads(settings.decode("utf-8-sig"))["exclude"]
        return [_in_full(each) for each in ([listed] if isinstance(listed, str) else listed)]
    except KeyError:
        is_a_comment = all(
            b"exclude" not in row.partition(b"#")[0] for row in settings.split(b"\n")
        )
        return [] if is_a_comment else ["/"]
    except (ValueError, TypeError, AttributeError):
        return ["/"]


def _in_full(pattern: str) -> str:
    """With links resolved, as a repository's root is. A relative one may stand at any depth."""
    path = os.path.expanduser(pattern.removesuffix("/**").rstrip("/") or "/")
    return real_path(path) if path.startswith("/") else f"*/{path.removeprefix('**/')}"

"""Sets up git's side of one repository: the launcher, the hooks, and what `git status` ignores."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lsp_recorder.capture import everywhere, layout, register
from lsp_recorder.capture.entry import GIT_HOOKS
from lsp_recorder.git import hooks
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.settings import Settings
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.notes.unsent import has_synced
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.setup import launcher
from lsp_recorder.sharing.follow import follow


def needed_hooks(settings: Settings) -> list[str]:
    optional = {"pre-push": settings.sync_on_push, "commit-msg": settings.trailers}
    return [name for name in GIT_HOOKS if optional.get(name, True)]


def install(repo: Repo, settings: Settings) -> Iterator[str]:
    store = Path(repo.worktree.store)
    launcher.write(store)
    launcher.write_git_hook(store)
    (store / everywhere.OFF).unlink(missing_ok=True)
    register.add(layout.user_state(), str(store))
    folder = hooks.folder(repo)
    if folder.exists() and not folder.is_dir():
        yield f"Git hooks are off (core.hooksPath is {folder}). A turn's end attaches its commits."
        return
    installed = []
    for name in needed_hooks(settings):
        lasting, *others = hooks.places(folder, name)
        if not repo.is_tracked(lasting):
            installed.append(lasting)
        elif not hooks.has_block(lasting):
            installed += others
            yield (
                f"{_shown(repo, lasting)} is tracked, so it was left alone. "
                f"Add this after its first line:\n{hooks.block(name)}"
            )

    _write_hooks(repo, installed)
    _other_users(folder, repo, uses=True)
    add_reminder(repo)
    if installed:
        names = ", ".join(path.name for path in installed)
        yield f"Installed git hooks in {_shown(repo, installed[0].parent)}: {names}."
    if shutil.which("git-lfs") and "git lfs " not in layout.read_text(str(folder / "post-commit")):
        yield (
            "Git LFS installs no hook beside another's. To use it here later, run: "
            "lsp-recorder uninstall && git lfs install && lsp-recorder init"
        )


def add_reminder(repo: Repo) -> None:
    """Where the user syncs, a hook says when a push leaves records behind."""
    if has_synced(Workspace(repo).store):
        _add_hooks(repo, ["pre-push"])


def install_for_a_task(workspace: Workspace) -> Iterator[str]:
    """A task's checkpoint follows its commits by a git hook. `uninstall --global` removes ours."""
    repo = workspace.repo.main_checkout()
    if launcher.is_written(workspace.store.path):
        return
    if workspace.launcher():
        _add_hooks(repo, needed_hooks(Settings()))
    elif workspace.is_excluded() or layout.is_user_folder(layout.user_state()):
        yield "This repository is not recorded: see `lsp-recorder status`. The gates still work."
    else:
        yield from install(repo, workspace.settings)


def _add_hooks(repo: Repo, names: list[str]) -> None:
    """To the set-up that records here. With no `init` here, we keep to git's own folder."""
    workspace = Workspace(repo)
    used, folder = workspace.launcher(), hooks.folder(repo)
    if used is None or (folder.exists() and not folder.is_dir()):
        return
    is_own = used.parent == workspace.store.path
    if not is_own and not folder.resolve().is_relative_to(repo.common_dir):
        return

    missing = [name for name in names if not hooks.is_installed(folder, name)]
    paths = [hooks.places(folder, name)[-1] for name in missing]
    if paths := [path for path in paths if not repo.is_tracked(path)]:
        if not is_own:
            everywhere.enrol(repo.worktree.store, str(used.parent))
            launcher.write_git_hook(workspace.store.path, used)
        _write_hooks(repo, paths)


def _write_hooks(repo: Repo, paths: list[Path]) -> None:
    """Files that this makes, or moves aside, are hidden from `git status`."""
    fresh = [path for path in paths if not os.path.lexists(path)]
    for path in paths:
        hooks.install(path, path.name)
    aside = [path for hook in paths for path in hooks.moved_aside(hook)]
    exclude(repo, fresh + aside)


def uninstall(repo: Repo) -> None:
    folder = hooks.folder(repo)
    folders = {repo.common_dir / "hooks", repo.root / ".husky"}
    if not _other_users(folder, repo, uses=False):
        folders.add(folder)
    for path in (each / name for each in folders for name in GIT_HOOKS):
        if path.parent.is_dir() and not repo.is_tracked(path):
            hooks.uninstall(path)
    hooks.set_excluded(repo, set())
    launcher.remove(Path(repo.worktree.store))
    register.remove(layout.user_state(), repo.worktree.store)


def displaced(repo: Repo, settings: Settings) -> list[str]:
    folder = hooks.folder(repo)
    return [name for name in needed_hooks(settings) if not hooks.is_installed(folder, name)]


def exclude(repo: Repo, created: list[Path]) -> None:
    visible = (p for p in created if p.exists() and not p.is_relative_to(repo.common_dir))
    names = {str(p.relative_to(repo.root)) for p in visible if p.is_relative_to(repo.root)}
    hooks.set_excluded(repo, hooks.excluded(repo) | names)


def _other_users(folder: Path, repo: Repo, uses: bool) -> set[str]:
    """Join or leave the repositories that rely on a global hooks folder, and give the others."""
    if any(folder.resolve().is_relative_to(own) for own in (repo.root, repo.common_dir)):
        return set()
    file = f"{layout.user_state()}/shared-hooks/{layout.file_name(str(folder.resolve()))}"
    listed = set(layout.read_text(file).split("\0")) - {repo.worktree.store, ""}
    others = {store for store in listed if Path(store, "launcher").is_file()}
    layout.write_whole(file, os.fsencode("\0".join([*others, repo.worktree.store * uses])))
    return others


def _shown(repo: Repo, path: Path) -> Path:
    return path.relative_to(repo.root) if path.is_relative_to(repo.root) else path


def remove_copies(workspace: Workspace) -> None:
    """The events that wait still need the copies, and hold texts of their own."""
    with suppress(RecorderError):  # broken settings must not keep anyone from leaving
        settle(workspace)
        follow(workspace)
    shutil.rmtree(workspace.store.path / "snapshots", ignore_errors=True)

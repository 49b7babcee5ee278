"""The repositories that the user's saved sessions worked in, for `import --global`."""

from collections.abc import Callable

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.capture import everywhere, layout
from lsp_recorder.git.repo import Repo
from lsp_recorder.importing.written_places import checkouts_written


def find_repositories(progress: Callable[[str], None]) -> list[Repo]:
    """Without those that the global set-up would leave out."""
    worktrees: dict[str, layout.Worktree] = {}
    sessions = [(each, saved) for each in ADAPTERS.values() for saved in each.saved_sessions()]
    for number, (adapter, saved) in enumerate(sessions, 1):
        progress(f"Looking at session {number} of {len(sessions)}")
        began_in = layout.find_worktree(saved.cwd) if saved.cwd else None
        for worktree in filter(
            None, [began_in, *(w for _, w in checkouts_written(adapter, saved))]
        ):
            worktrees.setdefault(worktree.root, worktree)

    wanted = (w for w in worktrees.values() if not everywhere.refusal(w, layout.user_state()))
    by_store = {worktree.store: Repo(worktree).main_checkout() for worktree in wanted}
    return sorted(by_store.values(), key=lambda repo: repo.root)

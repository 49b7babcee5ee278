"""Links waiting work to the commits that were made with no hook."""

from lsp_recorder.git.history import describe
from lsp_recorder.git.repo import Repo
from lsp_recorder.record import uncommitted_edits
from lsp_recorder.record.commits.attach import Attacher, made_at
from lsp_recorder.record.workspace import LockedWorkspace

_MAX_LINKED = 500
_REFLOG = ("log", "-g", "-1000", "--format=%H %gs", "HEAD")
_MAKES_A_COMMIT = ("commit", "cherry-pick", "revert", "am", "rebase")


def link_waiting_work(workspace: LockedWorkspace, commits: list[str]) -> None:
    """The commits come oldest first."""
    repo, store = workspace.repo, workspace.store
    began = [store.folder(name).state().started or 0 for name in store.waiting()]
    if not began:
        return
    since = min(began)
    infos = describe(repo, commits[-_MAX_LINKED:], with_changes=False).values()
    recent = [info.id for info in infos if made_at(workspace, info) >= since]
    if not recent:
        return

    typed = _typed(repo)
    left_out = _fetched(repo, recent) | store.forgotten()
    attacher = Attacher(workspace)
    for info in describe(repo, [commit for commit in recent if commit not in left_out]).values():
        worktree, action = typed.get(info.id, (None, ""))
        if not action.startswith("revert") and uncommitted_edits.concerned(workspace, info):
            attacher.attach(info, made_at(workspace, info), worktree)


def _typed(repo: Repo) -> dict[str, tuple[str, str]]:
    """The worktree in which git made each commit, and how. Other tools leave no such entry."""
    typed = {}
    for checkout in map(Repo.at, repo.checkouts):
        for entry in (checkout.answer_if_any(*_REFLOG) or "").split("\n"):
            commit, _, action = entry.partition(" ")
            if action.startswith(_MAKES_A_COMMIT):
                typed[commit] = (checkout.worktree.name, action)
    return typed


def _fetched(repo: Repo, commits: list[str]) -> set[str]:
    """Those that came from a remote. Their authors may have typed the same lines as the agent."""
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    unpushed = repo.run("rev-list", "--stdin", "--not", "--remotes", stdin=asked).split()
    on_a_remote = set(commits) - set(unpushed)

    own = repo.ask("config", "user.email").lower()
    listing = repo.run("log", "--no-walk", "--stdin", "--format=%H %ce", stdin=asked)
    committers = (entry.partition(" ") for entry in listing.splitlines())
    return on_a_remote & {commit for commit, _, email in committers if email.lower() != own}

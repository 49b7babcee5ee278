"""Links waiting work to the commits that were made with no hook."""

from lsp_recorder.git.history import CommitInfo, describe, on_a_branch, unpushed
from lsp_recorder.git.repo import Repo
from lsp_recorder.record import uncommitted_edits
from lsp_recorder.record.commits.attach import Attacher, made_at
from lsp_recorder.record.workspace import LockedWorkspace

_MAX_LINKED = 500
_REFLOG = ("log", "-g", "-1000", "--format=%H %gs", "HEAD")
_MAKES_A_COMMIT = ("commit", "cherry-pick", "revert", "am", "rebase")


def link_waiting_work(workspace: LockedWorkspace, commits: list[str]) -> bool:
    """The commits come oldest first. Gives whether any was linked."""
    concerned = _that_may_hold_work(workspace, commits[-_MAX_LINKED:])
    if not concerned:
        return False
    typed = _typed(workspace.repo)
    fetched = _fetched(workspace.repo, [info.id for info in concerned])
    own = [info for info in concerned if info.id not in fetched]
    if fetched:  # it may be the squash of a branch that is deleted by now
        made = [commit for commit, (_, action) in typed.items() if action.startswith("commit")]
        astray = set(made) - set(on_a_branch(workspace.repo, made))
        given_up = _that_may_hold_work(workspace, sorted(astray))
        own += sorted(given_up, key=lambda info: made_at(workspace, info))

    attacher, has_linked = Attacher(workspace), False
    for info in own:
        worktree, action = typed.get(info.id, (None, ""))
        if not action.startswith("revert"):
            has_linked |= bool(attacher.attach(info, made_at(workspace, info), worktree))
    return has_linked


def _that_may_hold_work(workspace: LockedWorkspace, commits: list[str]) -> list[CommitInfo]:
    repo, store = workspace.repo, workspace.store
    since = min((store.folder(name).state().started or 0 for name in store.waiting()), default=None)
    if since is None:
        return []
    forgotten = store.forgotten()
    infos = describe(repo, commits, with_changes=False).values()
    recent = [i.id for i in infos if made_at(workspace, i) >= since and i.id not in forgotten]
    return [i for i in describe(repo, recent).values() if uncommitted_edits.concerned(workspace, i)]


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
    on_a_remote = set(commits) - unpushed(repo, commits)

    own = repo.ask("config", "user.email").lower()
    listing = repo.run("log", "--no-walk", "--stdin", "--format=%H %ce", stdin=asked)
    committers = (entry.partition(" ") for entry in listing.splitlines())
    return on_a_remote & {commit for commit, _, email in committers if email.lower() != own}

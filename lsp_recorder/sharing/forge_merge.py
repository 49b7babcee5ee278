"""Carries a branch's records to the commits that a forge made of it, by a squash or a rebase."""

from lsp_recorder.git.history import CommitInfo, commits_in, describe
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.commits.carry_over import Move, carry
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.sharing.repair import repair


def carry_to_merged(workspace: Workspace, branch: list[str], merged: str) -> None:
    """`merged` is the last commit that the forge made."""
    repo = workspace.repo
    infos = describe(repo, branch, with_changes=False).values()
    olds = [info for info in infos if len(info.parents) == 1]
    news = describe(repo, commits_in(repo, merged, len(olds) or 1), with_changes=False)
    twins = {_identity(info): info.id for info in news.values()}

    if not _is_rebase(olds, twins):
        _carry(workspace, {info.id: merged for info in olds})
    elif len(twins) < len(olds):
        repair(workspace, list(news))  # some messages are the same
    else:
        _carry(workspace, {info.id: twins.get(_identity(info)) for info in olds})


def _is_rebase(olds: list[CommitInfo], twins: dict[tuple[str, str], str]) -> bool:
    """A rebase keeps each author and message. Anything else was squashed into one commit."""
    kept = twins.keys() & set(map(_identity, olds))
    return len(kept) > 1 and _identity(olds[-1]) in twins


def _identity(info: CommitInfo) -> tuple[str, str]:
    return info.author, info.message


def _carry(workspace: Workspace, targets: dict[str, str | None]) -> None:
    with caught_up(workspace) as held:
        carry(held, [Move(old, new, replaces=False) for old, new in targets.items() if new])

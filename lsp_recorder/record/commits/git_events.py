"""Works out from what git's hooks were told which commit became which."""

import re
from dataclasses import dataclass, field

from lsp_recorder.git.history import UnreadableError, amends, describe
from lsp_recorder.record.commits.attach import Attacher
from lsp_recorder.record.commits.carry_over import Move, carry
from lsp_recorder.record.workspace import LockedWorkspace, Workspace

_FOLDED = re.compile(r"^(?:s|squash|f|fixup)(?: -[cC])? ([0-9a-f]{4,})", re.M)


@dataclass
class Committed:
    commit: str
    time: float
    worktree: str
    sources: list[str] = field(default_factory=list)  # of a pick or a squash merge
    undone: list[str] = field(default_factory=list)  # by a reset just before
    amended: str | None = None
    by: list[str] = field(default_factory=list)  # the sessions that git ran under


@dataclass
class Rewritten:
    command: str  # "amend" or "rebase"
    pairs: list[list[str]]  # an old commit and its new one
    time: float
    worktree: str
    head: str = ""  # these three are a rebase's
    bases: list[str] = field(default_factory=list)
    done: str = ""


def after_commit(workspace: LockedWorkspace, event: Committed) -> None:
    moves = [Move(old, event.commit, replaces=False) for old in event.sources]
    moves += [Move(old, event.commit, "lines") for old in event.undone]
    if event.amended:
        moves.append(Move(event.amended, event.commit))
    if moves:
        carry(workspace, moves)

    if info := describe(workspace.repo, [event.commit]).get(event.commit):
        Attacher(workspace).attach(info, event.time, event.worktree, event.by)


def after_rewrite(workspace: LockedWorkspace, event: Rewritten) -> None:
    pairs = [(old, new) for old, new in event.pairs]
    targets = tuple(new for _, new in pairs)
    if event.command != "rebase":
        carry(workspace, [Move(old, new) for old, new in pairs], targets)
        Attacher(workspace).renew(list(targets))
        return

    made = _made_by_rebase(workspace, event)
    pairs = _past_amends(workspace, pairs, made)
    carry(workspace, rebase_moves(pairs, made, event.done), targets)

    # An agent that resolves a conflict, or edits at a stop, has new work in these commits.
    if workspace.store.waiting():
        attacher = Attacher(workspace)
        for info in describe(workspace.repo, made).values():
            attacher.attach(info, event.time, event.worktree)


def _made_by_rebase(workspace: Workspace, event: Rewritten) -> list[str]:
    bases = [f"^{base}" for base in event.bases if base]
    order = ("--reverse", "--topo-order")
    listing = workspace.repo.answer_if_any("rev-list", *order, event.head, *bases)
    if listing is None:
        raise UnreadableError("the rebase's commits are gone")
    return listing.split()


def _past_amends(
    workspace: Workspace, pairs: list[tuple[str, str]], made: list[str]
) -> list[tuple[str, str]]:
    """An `exec` line can amend a commit after git has noted it as the result."""
    amended = {old: new for new, old in reversed(amends(workspace.repo).items())}
    followed = []
    for old, new in pairs:
        passed = set(made)  # a reflog can lead in a circle
        while new not in passed and new in amended:
            passed.add(new)
            new = amended[new]
        followed.append((old, new))
    return followed


def rebase_moves(pairs: list[tuple[str, str]], made: list[str], done: str) -> list[Move]:
    """Git maps a skipped commit to the one before it, as it does a fixup. Only `done` tells."""
    folded = tuple(_FOLDED.findall(done))
    sources: dict[str, list[str]] = {commit: [] for commit in made}
    for old, new in pairs:
        if new in sources and (not sources[new] or old.startswith(folded)):
            sources[new].append(old)
    moves = []
    pieces: list[str] = []
    for commit, olds in sources.items():
        # A commit that was split, or followed by new ones at its stop, is mapped to the last only.
        pieces.append(commit)
        if olds:
            moves += [
                Move(old, piece, "lines" if pieces[1:] else "file")
                for old in olds
                for piece in pieces
            ]
            pieces = []
    return moves

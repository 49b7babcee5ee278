"""Deals with the commits that came with no hook: by a pull, Jujutsu, a GUI, or with hooks off.

It runs at a turn's end and before a record is read or sent, so making a commit costs nothing.
It looks at each commit once, and at HEAD's again when a sync brings new records.
"""

from contextlib import suppress

from lsp_recorder.capture import layout
from lsp_recorder.git.partial_clone import promisor
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.commits.carry_over import carry
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.sharing.unseen_commits import link_waiting_work
from lsp_recorder.sharing.unseen_rewrites import moves_to
from lsp_recorder.store.store import Store

_MAX_NEW, _AT_FIRST = 5000, 200  # commits; `repair` is for the rest
_EARLIER_TIPS = 20
_MATCHED, _LINKED = "matched", "linked"  # files of the store


class _Arrivals:
    """The commits that some tips reach, and that they did not when we last looked."""

    def __init__(self, workspace: Workspace, name: str, tips: list[str]) -> None:
        self._file = str(workspace.store.path / name)
        self._tips, self._seen = tips, layout.read_text(self._file).split()
        self.has_moved = not set(tips) <= set(self._seen)
        self.commits: list[str] = []  # the newest first
        if self.has_moved:
            asked = "".join(f"{line}\n" for line in [*tips, *(f"^{tip}" for tip in self._seen)])
            limit = f"--max-count={_MAX_NEW if self._seen else _AT_FIRST}"
            options = ("--date-order", "--ignore-missing", limit, "--stdin")
            self.commits = workspace.repo.run("rev-list", *options, stdin=asked.encode()).split()

    def mark_seen(self) -> None:
        kept = list(dict.fromkeys([*self._tips, *self._seen]))[: len(self._tips) + _EARLIER_TIPS]
        with suppress(OSError):  # on a read-only store, it only costs time
            if self.has_moved:
                layout.write_whole(self._file, "\n".join(kept).encode())


def follow(workspace: Workspace) -> None:
    repo = workspace.repo
    tips = (repo.answer_if_any("rev-parse", "HEAD", "--branches") or "").split()
    if not tips or not workspace.store.path.is_dir() or repo.is_rebasing():
        return
    at_head = _Arrivals(workspace, _MATCHED, tips[:1])
    anywhere = _Arrivals(workspace, _LINKED, tips)
    if not at_head.has_moved and not anywhere.has_moved:
        return

    may_compare = repo.may_fetch or not promisor(repo)  # otherwise a later command gets the texts
    aside = sorted(set(anywhere.commits) - set(at_head.commits))

    def carry_records() -> None:
        moves = moves_to(workspace, at_head.commits, tips[:1]) + moves_to(workspace, aside, tips)
        if moves:
            with caught_up(workspace) as held:
                carry(held, moves)

    if may_compare:
        carry_records()
    if anywhere.commits and (workspace.store.waiting() or workspace.store.entries("inbox")):
        with caught_up(workspace) as held:
            has_linked = link_waiting_work(held, anywhere.commits[::-1])
        if has_linked and may_compare:
            carry_records()  # a commit and its squash can both be new to us

    anywhere.mark_seen()
    if may_compare:
        at_head.mark_seen()


def follow_again(store: Store) -> None:
    """New records may be those of commits that we have looked at."""
    layout.remove(str(store.path / _MATCHED))

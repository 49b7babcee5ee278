"""Carries records to the commits that came with no hook: by a pull, or by `git history`.

It runs before a record is read or sent, and not during the pull, which therefore costs nothing.
It looks at each commit once, and again when a sync brings new records.
"""

from contextlib import suppress

from lsp_recorder.capture import layout
from lsp_recorder.git.history import amends, describe, file_lists, made_here
from lsp_recorder.git.notes import SUMMARY
from lsp_recorder.git.partial_clone import promisor
from lsp_recorder.model.notes import Fingerprint
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.commits.carry_over import Move, carry
from lsp_recorder.record.commits.matching import matches_for, orphans_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.store.store import Store

_MAX_NEW, _MAX_COMPARED = 5000, 500  # commits; `repair` is for the rest
_AT_FIRST = 200
_KEPT_TIPS = 20


def follow(workspace: Workspace) -> None:
    repo, file = workspace.repo, _file(workspace.store)
    head, seen = repo.commit_id("HEAD"), layout.read_text(file).split()
    if head is None or head in seen or not workspace.store.path.is_dir():
        return
    if not repo.may_fetch and promisor(repo):
        return  # a later command can get the texts

    limit = f"--max-count={_MAX_NEW if seen else _AT_FIRST}"
    options = ("--no-merges", "--ignore-missing", limit)
    new = repo.run("rev-list", *options, head, *(f"^{tip}" for tip in seen)).split()
    if moves := _moves(workspace, head, new):
        with caught_up(workspace) as held:
            carry(held, moves)
    with suppress(OSError):  # on a read-only store, it only costs time
        layout.write_whole(file, "\n".join([head, *seen][:_KEPT_TIPS]).encode())


def follow_again(store: Store) -> None:
    """New records may be those of commits that we have looked at."""
    layout.remove(_file(store))


def _file(store: Store) -> str:
    return str(store.path / "matched")


def _moves(workspace: Workspace, head: str, new: list[str]) -> list[Move]:
    repo = workspace.repo
    notes = StoredNotes(repo)
    if not notes.in_refs.tips and not notes.local.commits(SUMMARY):
        return []
    bare = [commit for commit in new if not notes.read(SUMMARY, commit)]
    # Our hooks have judged these. An amend may have met an older install, or no hook at all.
    typed = made_here(repo, r"commit(?! \(amend)|revert") if bare else set()
    bare = [commit for commit in bare if commit not in typed]
    orphans = orphans_of(workspace, notes, [head]) if bare else {}
    if not orphans:
        return []

    infos = describe(repo, _likely(workspace, bare, orphans))
    sure = [match for match in matches_for(workspace, infos, orphans) if match.sure]
    amended = amends(repo)
    return [
        Move(match.source, match.commit, "file" if match.commit in amended else "nothing", False)
        for match in sure
    ]


def _likely(workspace: Workspace, commits: list[str], orphans: dict[str, Fingerprint]) -> list[str]:
    """Those that change a file which a recorded commit had changed before them."""
    since: dict[str, float] = {}
    for known in orphans.values():
        for path in known.blobs:
            since[path] = min(known.time - 1, since.get(path, known.time))
    only_deleting = [known.time - 1 for known in orphans.values() if not known.blobs]

    likely = []
    for info in file_lists(workspace.repo, commits):
        times = [since[each.old_path] for each in info.changes if each.old_path in since]
        times += [since[each.path] for each in info.changes if each.path in since]
        if any(each.after is None for each in info.changes):
            times += only_deleting
        if times and info.time >= min(times):
            likely.append(info.id)
    return likely[:_MAX_COMPARED]

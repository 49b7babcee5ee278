"""Deletes the store's copies of files that git ignores, such as `.env`.

A hook has no time to ask git, so it copies whatever a call names. The copy serves to tell which
lines were read or written, and goes as soon as that is in the journal.
"""

from collections import defaultdict
from collections.abc import Iterable

from lsp_recorder.capture import layout
from lsp_recorder.capture.watch import watched_texts
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.places import is_outside, is_safe_path
from lsp_recorder.model.steps import Change, Diagnostics
from lsp_recorder.store.journal import SessionFolder
from lsp_recorder.store.store import Store

Text = tuple[str, str | None]  # a file's path, and the blob id of a text that it had


def drop_ignored_on_disk(texts: Iterable[Text]) -> None:
    """The paths are absolute, so each checkout's own rules count."""
    by_root: dict[str, set[Text]] = defaultdict(set)
    folders: dict[str, layout.Worktree | None] = {}
    for path, blob in texts:
        folder = path.rpartition("/")[0]
        if folder not in folders:
            folders[folder] = layout.find_worktree(folder or "/")
        if worktree := folders[folder]:
            by_root[worktree.root].add((worktree.relative(path), blob))

    for root, inside in by_root.items():
        drop_ignored(Repo.at(root), inside)


def drop_ignored(repo: Repo, texts: set[Text]) -> None:
    """A text stays if a file that is not ignored has it too, or if it waits for a commit."""
    store = Store(repo.worktree.store)
    kept = {(path, blob) for path, blob in texts if blob and store.snapshot_path(blob).exists()}
    ignored = repo.ignored({path for path, _ in kept})
    if not ignored:
        return

    tracked = repo.run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    ignored -= set(tracked.split("\0"))
    needed = {blob for path, blob in kept if path not in ignored}
    waiting = _waiting_words(store)
    for path, blob in kept:
        waits_under_another_name = blob in waiting and path not in waiting
        if blob and blob not in needed and not waits_under_another_name:
            store.snapshot_path(blob).unlink(missing_ok=True)


def _waiting_words(store: Store) -> set[str]:
    """The paths and blobs of the edits that wait for a commit."""
    markers = (layout.read_text(str(store.waiting_marker(name))) for name in store.waiting())
    return {word for marker in markers for word in marker.split("\0")}


def texts_of(folder: SessionFolder) -> set[Text]:
    """All that a session has seen or made, for when the rules on ignoring have changed."""
    texts: set[Text] = set()
    for step in folder.read().steps.values():
        for place in step.places():
            texts |= {(place.path, place.blob), (place.path, getattr(place, "before", None))}
        if isinstance(step, Change):
            texts |= {(step.path, step.before), (step.path, step.after)}
        elif isinstance(step, Diagnostics):
            texts.add((step.path, step.blob))

    for file in folder.path.glob("watch.*"):
        texts.update(watched_texts(str(file)))
    return {(path, blob) for path, blob in texts if is_safe_path(path) and not is_outside(path)}

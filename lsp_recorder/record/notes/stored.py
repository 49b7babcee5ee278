"""All the notes of a clone: what may leave is in git's refs, and the rest is in the store."""

from collections.abc import Iterator

from lsp_recorder.git.notes import PROCESS, TRANSCRIPT, Notes
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.notes import Note
from lsp_recorder.store.local_notes import LocalNotes


class StoredNotes:
    def __init__(self, repo: Repo, in_refs: Notes | None = None) -> None:
        self.in_refs = in_refs or Notes(repo)
        self.local = LocalNotes(repo.worktree.store)

    def read(self, ref: str, commit: str) -> bytes:
        """A note is a set of lines, so the two parts can simply be joined."""
        parts = (self.in_refs.read(ref, commit), self.local.read(ref, commit))
        return b"\n".join(filter(None, parts))

    def note(self, ref: str, commit: str) -> Note:
        return Note.parse(self.read(ref, commit), commit=commit)

    def commits(self, ref: str) -> list[str]:
        return sorted({*self.in_refs.listing(ref), *self.local.commits(ref)})

    def each(self, ref: str) -> Iterator[tuple[str, bytes]]:
        """Every commit with its note. It is faster than reading them one by one."""
        blobs = self.in_refs.listing(ref)
        for commit in sorted({*blobs, *self.local.commits(ref)}):
            in_ref = self.in_refs.content(blobs[commit]) if commit in blobs else b""
            yield commit, b"\n".join((in_ref, self.local.read(ref, commit)))

    def local_steps(self, commit: str) -> Note:
        """The sessions, steps and messages of a commit that stay in this clone."""
        contents = (self.local.read(ref, commit) for ref in (PROCESS, TRANSCRIPT))
        return Note.parse(*contents, commit=commit)

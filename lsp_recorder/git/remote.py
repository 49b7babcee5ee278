"""Moves notes refs to and from a remote, without touching the user's own fetch and push."""

import os
import re
import subprocess
import time

from lsp_recorder.capture.programs import kill_group
from lsp_recorder.git.notes import (
    REFS,
    SUMMARY,
    Notes,
    Writes,
    clear_stale_locks,
    commit_notes,
    without_history,
)
from lsp_recorder.git.repo import GitError, Repo
from lsp_recorder.git.signing import NO_QUESTIONS, sign_tip
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.phrases import clipped

# Outside refs/notes, so that no setting about notes applies to them.
_PRIVATE = "refs/lsp-recorder"
_LONGEST_REFUSAL = 600


class Remote:
    def __init__(self, repo: Repo, name: str, seconds: float | None = None) -> None:
        """With a time limit, nobody is there to type a password."""
        self._repo = repo
        self.name = self._address = name
        self._deadline = seconds and time.monotonic() + seconds
        self._prefix = f"{_PRIVATE}/remotes/{stable_id(name)}/"

    def use_push_address(self) -> None:
        """What may be sent must be asked of the very repository that gets it."""
        pushed, fetched = (
            self._repo.answer_if_any("remote", "get-url", *flags, "--", self.name)
            for flags in (["--push", "--all"], [])
        )
        if pushed and pushed != fetched:
            self._address = pushed.partition("\n")[0]

    def fetch(self) -> Notes:
        """The remote's notes, under the names of the local refs."""
        clear_stale_locks(self._repo, f"{_PRIVATE}/**/*")
        # A pattern, since an exact refspec fails when the remote has no such ref.
        spec = f"+{SUMMARY}*:{self._tracking(SUMMARY)}*"
        options = ["--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"]
        options.append("--no-filter")  # or a partial clone would get the notes without their text
        self._must(
            "fetch",
            "-q",
            "--prune",
            "--no-prune-tags",
            "--refmap=",
            *options,
            "--",
            self._address,
            spec,
        )
        notes = Notes(self._repo, list(map(self._tracking, REFS)))
        notes.tips = {
            ref: notes.tips[self._tracking(ref)]
            for ref in REFS
            if self._tracking(ref) in notes.tips
        }
        return notes

    def refs(self) -> dict[str, str]:
        rows = (
            row.split("\t") for row in self._must("ls-remote", "--", self._address).splitlines()
        )
        return {name: commit for commit, name in rows if not name.startswith("refs/notes/")}

    def has(self, commits: list[str]) -> set[str]:
        """Those of our commits that the remote's refs reach."""
        refs = self.refs()
        present = self._repo.present([*commits, *refs.values()])
        # Where a branch has moved on to commits that we lack, our last sight of it stands in.
        tips = [
            commit
            if commit in present
            else name.replace("refs/heads/", f"refs/remotes/{self._address}/")
            for name, commit in refs.items()
        ]
        ours = [commit for commit in commits if commit in present]
        asked = "".join(
            f"{line}\n" for line in [*ours, *(f"^{tip}" for tip in self._repo.present(tips))]
        )
        return set(ours) - set(self._repo.run("rev-list", "--stdin", stdin=asked.encode()).split())

    def push(self, writes: Writes, theirs: Notes) -> str | None:
        """Put these notes on top of the remote's own. Gives the reason for a refusal."""
        outgoing = self._commit(writes, theirs)
        return self._send(outgoing, [])

    def replace(self, writes: Writes, theirs: Notes) -> str | None:
        """The same with no history, and only if the remote still has what we fetched."""
        outgoing = self._commit(writes, theirs)
        for ref, tip in theirs.tips.items():
            newest = outgoing.get(ref, tip)
            outgoing[ref] = _outgoing(ref)
            self._repo.run("update-ref", outgoing[ref], without_history(self._repo, newest))
        leases = {ref: theirs.tips.get(ref, "") for ref in outgoing}

        # A mirror push has sent these copies of the notes, with their history.
        copies = {ref: tip for ref, tip in self.refs().items() if ref.startswith(f"{_PRIVATE}/")}
        options = [f"--force-with-lease={ref}:{tip}" for ref, tip in (leases | copies).items()]
        return self._send(outgoing | dict.fromkeys(copies, ""), options) if options else None

    def _commit(self, writes: Writes, theirs: Notes) -> dict[str, str]:
        """For each of the remote's refs that changes, gives the ref of ours that is to be sent."""
        outgoing = {ref: _outgoing(ref) for ref in writes if writes[ref]}
        parents = {outgoing[ref]: tip for ref, tip in theirs.tips.items() if ref in outgoing}
        _delete(self._repo, f"{_PRIVATE}/outgoing")
        commit_notes(self._repo, {outgoing[ref]: writes[ref] for ref in outgoing}, parents)
        return outgoing

    def _send(self, outgoing: dict[str, str], leases: list[str]) -> str | None:
        options = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
        refspecs = [f"{ours}:{ref}" for ref, ours in outgoing.items()]
        try:
            for ref in filter(None, outgoing.values()):
                sign_tip(self._repo, ref, may_ask=not self._deadline)
            status, printed, complaint = self._talk(
                "push", *options, *leases, "--", self._address, *refspecs
            )
        finally:
            _delete(self._repo, f"{_PRIVATE}/outgoing")
        refusals = (row.split("\t")[-1] for row in printed.splitlines() if row.startswith("!"))
        if not status:
            return None
        return next(refusals, _first_line(complaint)) + _words_of_the_remote(complaint)

    def _tracking(self, ref: str) -> str:
        return ref.replace("refs/notes/", self._prefix)

    def _must(self, *arguments: str) -> str:
        status, printed, complaint = self._talk(*arguments)
        if status:
            raise GitError(
                f"Cannot reach the remote '{self.name}': {_first_line(complaint)}. "
                "Your notes are safe here. Check `git remote -v`, and sync again."
            )
        return printed

    def _talk(self, *arguments: str) -> tuple[int, str, str]:
        limit = max(self._deadline - time.monotonic(), 0) if self._deadline else None
        quiet = NO_QUESTIONS if self._deadline else {}
        with subprocess.Popen(
            self._repo.command(*arguments),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=self._repo.environment() | quiet,
            start_new_session=bool(self._deadline),
        ) as process:
            try:
                printed, complaint = process.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                kill_group(process.pid)  # with its ssh or HTTP helper
                raise GitError(f"The remote '{self.name}' did not answer in time.") from None
        return process.returncode, os.fsdecode(printed), os.fsdecode(complaint)


def default_remote(repo: Repo) -> str:
    names = repo.ask("remote").split()
    branch = repo.ask("symbolic-ref", "-q", "--short", "HEAD")
    wanted = [repo.ask("config", f"branch.{branch}.remote"), "origin", *names[: len(names) == 1]]
    if found := next((name for name in wanted if name in names), None):
        return found
    raise GitError("There is no default remote. Name one: lsp-recorder sync REMOTE")


def site_of(repo: Repo) -> str | None:
    """The repository's web address, if origin is on a forge whose links we know."""
    address = repo.answer_if_any("config", "remote.origin.url") or ""
    found = re.search(r"[/@](github\.com|gitlab\.com)[:/]([\w./-]+?)(?:\.git)?/?$", address)
    return f"https://{found[1]}/{found[2]}" if found else None


def drop_tracking_refs(repo: Repo) -> None:
    """They keep a remote's history of the notes reachable here."""
    _delete(repo, _PRIVATE)


def _outgoing(ref: str) -> str:
    return f"{_PRIVATE}/outgoing/{ref.rpartition('/')[2]}"


def _delete(repo: Repo, prefix: str) -> None:
    if orders := repo.run("for-each-ref", "--format=delete %(refname)", prefix):
        repo.run("update-ref", "--stdin", stdin=orders.encode())


def _first_line(complaint: str) -> str:
    return complaint.strip().partition("\n")[0].removeprefix("fatal: ").rstrip(".")


def _words_of_the_remote(complaint: str) -> str:
    said = [
        row.removeprefix("remote:").strip()
        for row in complaint.splitlines()
        if row.startswith("remote:")
    ]
    words = " ".join(dict.fromkeys(filter(None, said)))
    return f". It said: “{clipped(words, _LONGEST_REFUSAL)}”" if words else ""

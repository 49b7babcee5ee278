"""A partial clone gets its files' texts from the remote when they are needed."""

from lsp_recorder.git.repo import Repo


def promisor(repo: Repo) -> str | None:
    """The remote that has what this partial clone lacks."""
    pattern = r"^(remote\..*\.promisor|extensions\.partialclone)$"
    for row in repo.ask("config", "--get-regexp", pattern).splitlines():
        key, _, value = row.partition(" ")
        if key.startswith("extensions"):
            return value
        if value == "true":
            return key.removeprefix("remote.").removesuffix(".promisor")
    return None


def fetch_files_of(repo: Repo, commit: str) -> None:
    """In one go. Left to itself, git would ask the remote for each file."""
    remote = promisor(repo) if repo.may_fetch else None
    if remote is None:
        return
    listed = repo.run("rev-list", "--objects", "--no-walk", "--missing=print", commit)
    missing = "".join(f"{row[1:]}\n" for row in listed.split("\n") if row.startswith("?"))
    if missing:
        options = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin")
        settings = ("-c", "fetch.negotiationAlgorithm=noop", "-c", "maintenance.auto=false")
        wanted = ("--filter=blob:none", "--", remote)
        repo.attempt(*settings, "fetch", *options, *wanted, stdin=missing.encode())

"""Reviews an open pull request, or carries a merged one's records to its new commits."""

import json
import os
import sys
import time
from pathlib import Path

from lsp_recorder.action.annotations import annotations, command
from lsp_recorder.action.github import Comments
from lsp_recorder.git.history import commits_in
from lsp_recorder.git.notes import Notes, identity
from lsp_recorder.git.remote import Remote
from lsp_recorder.git.repo import GitError
from lsp_recorder.model.base import Json, RecorderError
from lsp_recorder.model.findings import parse_kinds
from lsp_recorder.model.settings import TEAM_FILE, Settings, combine, parse_settings
from lsp_recorder.record.commands.forge_merge import carry_to_merged
from lsp_recorder.record.commands.sync import receive_only, sync
from lsp_recorder.record.notes.read import fingerprint_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.markdown import as_comment
from lsp_recorder.render.review import review_of
from lsp_recorder.review.gate import gate_of
from lsp_recorder.review.run import review
from lsp_recorder.review.subject import Subject

_REMOTE = "origin"
_REVIEW_SECONDS = 900
_BOT = {"NAME": "github-actions[bot]", "EMAIL": "github-actions[bot]@users.noreply.github.com"}


def main() -> int:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    request = event.get("pull_request")
    if not request:
        raise RecorderError("This action runs on pull_request events.")
    kinds = parse_kinds(os.environ.get("INPUT_FAIL_ON", ""))
    workspace = Workspace.at()
    repo, base, head = workspace.repo, request["base"]["sha"], request["head"]["sha"]
    merged = request["merge_commit_sha"] if request.get("merged") else None
    if request["state"] == "closed" and not merged:
        return 0
    deepen = ["--unshallow"] * repo.is_shallow()
    repo.run("fetch", "-q", "--no-tags", *deepen, _REMOTE, *filter(None, (base, head, merged)))
    # A pull request must not choose the settings that it is judged under.
    team = repo.attempt("show", f"{base}:{TEAM_FILE}").stdout
    workspace.settings = combine(
        parse_settings(team, f"{TEAM_FILE} of the base branch"), Settings()
    )
    workspace.installs_are_the_branchs = True
    commits = commits_in(repo, f"{base}..{head}")
    _fetch_notes(workspace, request, commits)
    if merged:
        _carry_over(workspace, commits, merged)
        return 0
    subject = Subject.of(workspace, commits or [head])
    subject.record.branch = request["head"].get("ref")
    result = review(subject, _REVIEW_SECONDS, lambda _: None)
    server = os.environ.get("GITHUB_SERVER_URL", "https://github.com")
    site = f"{server}/{os.environ['GITHUB_REPOSITORY']}"
    _publish(request["number"], as_comment(review_of(result), site))
    for line in annotations(result.record):
        print(line)
    status, words = gate_of(result, kinds)
    print(words)
    return status


def _fetch_notes(workspace: Workspace, request: Json, commits: list[str]) -> None:
    """Notes are pushed after the branch, so wait a while for those of its newest commit."""
    deadline = time.monotonic() + float(os.environ.get("INPUT_WAIT_SECONDS") or 0)
    source = request["head"].get("repo") or {}
    is_fork = (
        source.get("clone_url") and source["full_name"] != request["base"]["repo"]["full_name"]
    )
    while True:
        sync(workspace, Remote(workspace.repo, _REMOTE, 120), send=False)
        try:
            if is_fork:
                receive_only(workspace, Remote(workspace.repo, source["clone_url"], 120), commits)
        except GitError as error:
            _warn(str(error))
        if (
            not commits
            or fingerprint_of(Notes(workspace.repo), commits[-1])
            or time.monotonic() > deadline
        ):
            return
        time.sleep(min(5, deadline - time.monotonic() + 0.1))


def _carry_over(workspace: Workspace, commits: list[str], merged: str) -> None:
    repo = workspace.repo
    if not identity(repo):
        os.environ.update({f"GIT_COMMITTER_{key}": value for key, value in _BOT.items()})
    if commits and not repo.is_ancestor(commits[-1], merged):
        carry_to_merged(workspace, commits, merged)
    try:
        print(f"Sent {len(sync(workspace, Remote(repo, _REMOTE, 300)).sent)} records.")
    except RecorderError as error:
        _warn(f"{error} A maintainer can run `lsp-recorder repair` and `lsp-recorder sync`.")


def _publish(number: int, text: str) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        Path(summary).write_text(text, "utf-8")
    api, repository, token = (
        os.environ[name] for name in ("GITHUB_API_URL", "GITHUB_REPOSITORY", "INPUT_TOKEN")
    )
    try:
        Comments(api, repository, token).put(number, text)
    except OSError as error:
        _warn(
            f"Could not comment ({error}); a fork's token is read-only. "
            "The review is in the job summary."
        )


def _warn(text: str) -> None:
    print(command("warning", text))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RecorderError as failure:
        print(command("error", str(failure)))
        sys.exit(2)

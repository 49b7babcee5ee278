"""Reviews a pull request or a merge queue's group, or carries a merged one's records along."""

import json
import os
import sys
import time
from pathlib import Path

from lsp_recorder.action.annotations import annotations, command, warn
from lsp_recorder.action.checkout import REMOTE, prepare
from lsp_recorder.action.event import Event, read_event
from lsp_recorder.action.github import ApiError, Comments
from lsp_recorder.git.history import commits_in
from lsp_recorder.git.remote import Remote
from lsp_recorder.git.repo import GitError
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.finding_kinds import parse_kinds
from lsp_recorder.model.review import Review
from lsp_recorder.record.notes.read import fingerprint_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.markdown import as_comment
from lsp_recorder.render.pull_request import comment_of
from lsp_recorder.render.sarif import for_code_scanning
from lsp_recorder.review.gate import gate_of
from lsp_recorder.review.run import review
from lsp_recorder.review.subject import Subject
from lsp_recorder.sharing.forge_merge import carry_to_merged
from lsp_recorder.sharing.repair import repair
from lsp_recorder.sharing.sync import receive_only, sync

_REVIEW_SECONDS = 900


def main() -> int:
    event = read_event(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()))
    kinds = parse_kinds(_input("fail-on"))
    if event.is_closed and not (event.merged or event.merged_into):
        return 0
    workspace = prepare(event, _input("token"), _input("use-servers").lower() == "true")
    commits = commits_in(workspace.repo, f"{event.base}..{event.head}")
    _fetch_notes(workspace, event, commits)
    if event.is_closed:
        _carry_over(workspace, commits, event)
        return 0
    if event.number is None and commits:
        repair(workspace, commits)  # the queue has squashed or rebased them

    subject = Subject.of_commits(workspace, commits or [event.head])
    subject.record.branch = event.branch
    result = review(subject, _REVIEW_SECONDS, lambda _: None)
    _publish(event, subject, result)
    status, words = gate_of(result, kinds)
    print(words)
    return status


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _fetch_notes(workspace: Workspace, event: Event, commits: list[str]) -> None:
    """Notes are pushed after the branch, so wait a while for those of its newest commit."""
    seconds = _input("wait-seconds") or "0"
    if not seconds.replace(".", "", 1).isdecimal():
        raise RecorderError(f"The input wait-seconds must be a number, and is '{seconds}'.")
    deadline = time.monotonic() + float(seconds)

    while True:
        sync(workspace, Remote(workspace.repo, REMOTE, 120), send=False)
        try:
            if event.fork:
                receive_only(workspace, Remote(workspace.repo, event.fork, 120), commits)
        except GitError as error:
            warn(str(error))

        may_come = event.number and commits
        if not may_come or fingerprint_of(StoredNotes(workspace.repo), commits[-1]):
            return
        if time.monotonic() > deadline:
            return
        time.sleep(min(5, max(deadline - time.monotonic(), 0) + 0.1))


def _carry_over(workspace: Workspace, commits: list[str], event: Event) -> None:
    repo = workspace.repo
    if event.merged_into:
        repo.run("fetch", "-q", "--no-tags", REMOTE, event.merged_into)
        repair(workspace, commits_in(repo, f"{event.base}..FETCH_HEAD"))
    elif event.merged and commits and not repo.is_ancestor(commits[-1], event.merged):
        carry_to_merged(workspace, commits, event.merged)
    try:
        print(f"Sent {len(sync(workspace, Remote(repo, REMOTE, 300)).sent)} records.")
    except RecorderError as error:
        warn(f"{error} A maintainer can pull, and run `lsp-recorder sync`.")


def _publish(event: Event, subject: Subject, result: Review) -> None:
    server = os.environ.get("GITHUB_SERVER_URL", "https://github.com")
    text = as_comment(comment_of(result, subject), f"{server}/{os.environ['GITHUB_REPOSITORY']}")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        Path(summary).write_text(text, "utf-8")
    if file := _input("sarif-file"):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_text(for_code_scanning(result, subject.first_path), "utf-8")
    if event.number:
        _comment(event, event.number, text)
    for line in annotations(result.record):
        print(line)


def _comment(event: Event, number: int, text: str) -> None:
    api, repository = os.environ["GITHUB_API_URL"], os.environ["GITHUB_REPOSITORY"]
    try:
        Comments(api, repository, _input("token")).put(number, text)
    except ApiError as error:
        advice = ""
        if error.status in (403, 404) and error.wait is None:
            advice = " The token needs `pull-requests: write`."
            if event.fork:
                advice = " A fork's token is read-only."
        warn(f"Could not comment ({error}).{advice} The review is in the job summary.")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RecorderError as failure:
        print(command("error", str(failure)))
        sys.exit(2)

"""What the workflow was started for."""

from dataclasses import dataclass

from lsp_recorder.model.base import Json, RecorderError


@dataclass
class Event:
    base: str
    head: str
    branch: str | None = None
    number: int | None = None  # of the pull request. A merge queue's group has none.
    fork: str | None = None  # its address
    is_closed: bool = False
    merged: str | None = None  # the last commit that the merge made
    merged_into: str | None = None  # the branch, if the event does not name that commit


def read_event(payload: Json) -> Event:
    if group := payload.get("merge_group"):
        return Event(group["base_sha"], group["head_sha"])

    request = payload.get("pull_request")
    if not request:
        raise RecorderError("This action runs on pull_request and merge_group events.")
    base, head = request["base"], request["head"]
    event = Event(base["sha"], head["sha"], head.get("ref"), request["number"])

    source = head.get("repo")  # a fork that was deleted has none
    if source and source["full_name"] != base["repo"]["full_name"]:
        event.fork = source.get("clone_url")
    event.is_closed = request["state"] == "closed"
    if request.get("merged"):
        event.merged = request.get("merge_commit_sha")
        event.merged_into = None if event.merged else f"refs/heads/{base['ref']}"
    return event

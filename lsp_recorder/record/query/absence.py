"""Why a commit has no record, as far as this clone can tell, and what to do about it."""

import re
import time
from functools import cached_property

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.git.history import CommitInfo, describe, made_here
from lsp_recorder.git.notes import PROCESS
from lsp_recorder.model.record import Commit
from lsp_recorder.model.settings import DAY
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace

_RECENT = 90 * DAY  # a fetch is not worth advising for an older commit that names no agent
_BY_A_FORGE = re.compile(r"\A.* \([#!]\d+\)$|^See merge request ", re.M)
_SIGNS = [adapter.commit_sign for adapter in ADAPTERS.values() if adapter.commit_sign]
_AGENTS = "|".join([*_SIGNS, r"\baider\b", "devin-ai"])  # and some with no adapter
_NAMES_AN_AGENT = re.compile(
    rf"^(?:co-authored-by|author):.*(?:{_AGENTS})|^(?:agent|assisted-by|generated-by): \S",
    re.I | re.M,
)


def names_an_agent(info: CommitInfo) -> bool:
    trailers = info.message.strip().rpartition("\n\n")[2]
    return bool(_NAMES_AN_AGENT.search(f"author: {info.author}\n{trailers}"))


def explain_absences(workspace: Workspace, commits: list[Commit]) -> None:
    unrecorded = [commit for commit in commits if not commit.recorded and not commit.absence]
    if not unrecorded:
        return
    infos = describe(workspace.repo, [commit.id for commit in unrecorded], with_changes=False)
    clone = _Clone(workspace)
    for commit in unrecorded:
        commit.absence = clone.advice_for(infos[commit.id])


class _Clone:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._notes = StoredNotes(workspace.repo)

    def advice_for(self, info: CommitInfo) -> str:
        note = self._notes.note(PROCESS, info.id)
        if note.forgotten or info.id in self._workspace.store.forgotten():
            return "Its record was removed with `lsp-recorder forget`."
        if note.copied:
            return "It was rebased or amended. Run `lsp-recorder repair` to bring its record along."
        if len(info.parents) > 1:
            branch = f"{info.parents[0][:7]}..{info.id[:7]}"
            return f"It is a merge. For the merged work, run `lsp-recorder report {branch}`."
        if info.id in self._made_here:
            return self._advice_for_own(info)
        if _BY_A_FORGE.search(info.message):
            return (
                "It looks like a squash merge. Run `lsp-recorder sync --fetch`, and then "
                "`lsp-recorder repair`, to copy the records of the pull request's commits to it."
            )
        if time.time() - info.time > _RECENT and not names_an_agent(info):
            return "Its author and message name no agent, so a person may have written it."
        return "If its author has shared a record, `lsp-recorder sync --fetch` brings it."

    def _advice_for_own(self, info: CommitInfo) -> str:
        if self._workspace.is_excluded():
            return "`exclude` in your settings keeps this repository from being recorded."
        began = self._workspace.recording_since()
        importing = "If an agent wrote it here, `lsp-recorder import` can find its chat."
        if began is None:
            return f"Recording is not set up here: `lsp-recorder init` does that. {importing}"
        if info.time < int(began):
            return f"It is older than the recording here. {importing}"
        if names_an_agent(info):
            return f"It names an agent, but no recorded session wrote any of it. {importing}"
        return "No recorded session wrote any of it. If an agent did, run `lsp-recorder doctor`."

    @cached_property
    def _made_here(self) -> set[str]:
        return made_here(self._workspace.repo)

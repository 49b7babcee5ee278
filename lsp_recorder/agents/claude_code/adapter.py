"""Claude Code: its hooks give the calls, and its transcript has the rest."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from lsp_recorder.agents.claude_code import plugin
from lsp_recorder.agents.claude_code.transcript import ClaudeTranscript
from lsp_recorder.agents.hook_events import HookAdapter
from lsp_recorder.agents.printed_places import places_in
from lsp_recorder.agents.setup import Problem, Setup
from lsp_recorder.agents.transcript import Saved, Transcript, is_filed_under
from lsp_recorder.capture import layout
from lsp_recorder.model.base import Json, mapping
from lsp_recorder.model.events import (
    CallEnded,
    Event,
)
from lsp_recorder.model.steps import (
    Action,
    Prompt,
)

_LONGEST_WATCH_MS = 600_000
_PREVIEW = 2000  # of a long output, which the model gets as a file


class ClaudeCode(HookAdapter):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    tested = ("2.1",)
    # A first name alone is not enough: people are called Claude too.
    commit_sign = r"noreply@anthropic\.com|claude[ -](?:code|opus|sonnet|haiku)"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    actions: ClassVar[dict[str, Action]] = {
        "Read": "read",
        "Grep": "search",
        "Bash": "shell",
        "Monitor": "shell",
        "LSP": "lookup",
        "Skill": "skill",
        **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
        **dict.fromkeys(("Agent", "Task"), "agent"),
    }

    def connect(self, setup: Setup) -> list[str]:
        return plugin.connect(self, setup)

    def disconnect(self, setup: Setup) -> list[str]:
        return plugin.disconnect(self, setup)

    def problems(self, setup: Setup) -> list[Problem]:
        return plugin.problems(self, setup)

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        is_compaction = payload["hook_event_name"] == "SubagentStop" and not payload.get(
            "agent_type"
        )
        return iter(()) if is_compaction else super().events(payload, time)

    def prompt(self, text: str, stamp: Json) -> Prompt:
        typed = re.match(r"/([\w:-]{1,100})(?:\s|$)", text)
        return Prompt(**stamp, text=text, skill=typed[1] if typed else None)

    def finish(self, ended: CallEnded, payload: Json) -> None:
        call, response = ended.call, mapping(payload.get("tool_response"))
        if ended.outcome == "failed":
            if status := re.match(r"Exit code (\d{1,3})\n?", error := str(payload.get("error"))):
                ended.exit_code, ended.output = int(status[1]), error[status.end() :]
        elif call.tool == "Monitor":
            ended.outcome, ended.background = "unknown", True
            ended.runs_on_ms = response.get("timeoutMs") or _LONGEST_WATCH_MS
        elif call.action == "shell":
            _read_shell_result(ended, response)
        elif call.action == "read":
            _read_file_result(ended, mapping(response.get("file")))
        elif call.action == "search":
            ended.output = response.get("content") or ""
        elif call.action == "lookup":
            _read_lookup_result(ended, response)
        elif call.action == "agent":
            ended.child = response.get("agentId")
            ended.background = response.get("status") == "async_launched"

    def saved_transcripts(self) -> Iterable[Path]:
        return plugin.config_folder().glob("projects/*/*.jsonl")

    def saved_as(self, path: Path, head: list[Json]) -> Saved | None:
        is_subagent = path.name.startswith("agent-")  # version 2.0 kept these beside the sessions
        return None if is_subagent else super().saved_as(path, head)

    def may_be_from(self, transcript: Path, checkout: Path) -> bool:
        return is_filed_under(transcript.parent, checkout)

    def children(self, transcript: Path) -> Iterable[str]:
        files = transcript.with_suffix("").glob("subagents/**/agent-*.jsonl")
        return (file.stem.removeprefix("agent-") for file in files)

    def transcript(self, session: str) -> Transcript:
        return ClaudeTranscript(session, self.call)

    def child_transcript(self, transcript: str, child: str) -> str:
        folder = Path(transcript.removesuffix(".jsonl"), "subagents")
        name = f"agent-{layout.file_name(child)}.jsonl"
        of_a_workflow = folder.glob(f"workflows/**/{name}")
        return str(next(of_a_workflow, folder / name))


def _read_file_result(ended: CallEnded, file: Json) -> None:
    if "numLines" in file:  # an image or a PDF has none
        ended.lines = [(file["startLine"], file["startLine"] + file["numLines"] - 1)]
        ended.output = file.get("content") or ""


def _read_lookup_result(ended: CallEnded, response: Json) -> None:
    if "resultCount" not in response:
        ended.outcome = "failed"
    elif ended.call.op != "hover":
        ended.shown = places_in(response.get("result", ""), ended.call)


def _read_shell_result(ended: CallEnded, response: Json) -> None:
    """There is no field for the exit status. Success means 0 only if nothing qualifies it."""
    ended.output = "\n".join(filter(None, (response.get("stdout"), response.get("stderr"))))
    if path := response.get("persistedOutputPath"):
        ended.printed = _tail_of(path) or ended.output
        ended.output = ended.output[:_PREVIEW].rpartition("\n")[0]
    if response.get("interrupted"):
        ended.outcome, ended.failure = "failed", "interrupted"
    elif response.get("backgroundTaskId") or response.get("timedOutAfterMs"):
        ended.outcome, ended.background = "unknown", True
        ended.failure = "timeout" if response.get("timedOutAfterMs") else None
    elif not response.get("returnCodeInterpretation"):
        ended.exit_code = 0


def _tail_of(path: str) -> str:
    """The end of a long output that the agent put in a file. A test summary is there."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - 200_000, 0))
        return file.read().decode(errors="replace")

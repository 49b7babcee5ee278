"""Reads the transcripts that a project publishes with Entire, and the commits that they led to."""

import json
import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.git.objects import Objects
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import parse_line

AGENTS = {"Claude Code": "claude-code", "Codex": "codex"}


@dataclass
class Session:
    id: str
    agent: str
    text: bytes = b""
    touched: set[str] = field(default_factory=set)

    def moved_to(self, root):
        """The transcript, as if the session had run in this checkout."""
        text = self.text.decode(errors="replace")
        for path in sorted(self.touched):
            if found := re.search(rf'"(/[^"\n]*?)/{re.escape(path)}"', text):
                return text.replace(found[1], str(root)).encode()
        cwd = re.search(r'"cwd": ?"([^"]+)"', text)
        return text.replace(cwd[1], str(root)).encode() if cwd else self.text

    def events(self, root):
        rows = filter(None, map(parse_line, self.moved_to(root).split(b"\n")))
        return sorted(ADAPTERS[self.agent].as_hooks(rows), key=lambda event: event[0])

    def save(self, home, root):
        """Put it where its agent keeps it."""
        if self.agent == "codex":
            path = home / f".codex/sessions/2026/01/01/rollout-{self.id}.jsonl"
        else:
            path = home / ".claude/projects" / re.sub(r"\W", "-", str(root)) / f"{self.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.moved_to(root))


@dataclass
class Commit:
    id: str
    time: int
    sessions: list[Session]


class Published:
    def __init__(self, path):
        self.path = Path(path).resolve()
        self.sessions = {}
        self._by_checkpoint = defaultdict(list)
        repo = Repo.of_store(f"{self.git('rev-parse', '--absolute-git-dir').strip()}/none")
        objects = Objects(repo)
        for ref in self.git("for-each-ref", "--format=%(refname)").split():
            if "entire/checkpoints/" in ref:
                self._read_ref(ref, objects)

    def git(self, *arguments):
        command = ["git", "-C", self.path, *arguments]
        return os.fsdecode(subprocess.run(command, capture_output=True, check=True).stdout)

    def commits(self):
        """Those of HEAD that name a session which we can read, the oldest first."""
        found = []
        log = self.git("log", "--no-merges", "-z", "--format=%H %at %B", "HEAD")
        for entry in log.split("\0")[:-1]:
            commit, time, message = entry.split(" ", 2)
            named = re.findall(r"Entire-Checkpoint: (\w+)", message)
            sessions = {s.id: s for name in named for s in self._by_checkpoint[name]}
            if sessions:
                found.append(Commit(commit, int(time), list(sessions.values())))
        return sorted(found, key=lambda commit: commit.time)

    def _read_ref(self, ref, objects):
        for path in self.git("ls-tree", "-r", "--name-only", ref).splitlines():
            if not path.endswith("full.jsonl"):
                continue
            beside = path.replace("full.jsonl", "metadata.json")
            transcript, described = (objects.blob(f"{ref}:{name}") for name in (path, beside))
            if not (transcript and transcript.content and described):
                continue
            metadata = json.loads(described.content)
            agent = AGENTS.get(metadata.get("agent") or "Claude Code")
            if agent is None or not parse_line(transcript.content.partition(b"\n")[0]):
                continue

            name = metadata["session_id"][-36:]  # early versions put a date in front
            session = self.sessions.setdefault(name, Session(name, agent))
            session.text = max(session.text, transcript.content, key=len)
            session.touched.update(metadata.get("files_touched") or ())
            self._by_checkpoint[metadata["checkpoint_id"]].append(session)

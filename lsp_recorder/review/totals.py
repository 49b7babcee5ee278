"""How much of a period's work is the agents', and how it was checked. No person is counted."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache

from lsp_recorder.git.history import CommitInfo, describe
from lsp_recorder.git.notes import PROCESS
from lsp_recorder.git.tree import files_of
from lsp_recorder.model.base import Model
from lsp_recorder.model.ranges import each_line
from lsp_recorder.model.record import PERSON, Record, Session
from lsp_recorder.model.steps import Tokens, Usage
from lsp_recorder.record.notes.read import record_of
from lsp_recorder.record.notes.stored import StoredNotes
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.evidence import add_own_findings

_AT_ONCE = 200  # commits


class Tally(Model):
    commits: int = 0
    recorded_commits: int = 0
    lines: int = 0  # added ones
    agent_lines: int = 0
    code_commits: int = 0  # the recorded ones that changed code
    tested_commits: int = 0  # those of them on whose code tests passed
    contradicted_claims: int = 0
    tokens: Tokens = Tokens()

    def add(self, other: "Tally") -> None:
        for name, value in other:
            setattr(self, name, getattr(self, name) + value)


@dataclass
class Summary:
    total: Tally = field(default_factory=Tally)
    by_week: dict[date, Tally] = field(default_factory=lambda: defaultdict(Tally))
    by_agent: dict[tuple[str, str], Tally] = field(default_factory=lambda: defaultdict(Tally))
    by_repository: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    # Commits, claims and tokens count once, though two clones or two notes can have them.
    _counted: set[str] = field(default_factory=set)

    def add_repository(self, workspace: Workspace, since: float, until: float) -> None:
        """The commits of HEAD, by the date on which they were written, and without merges."""
        notes = StoredNotes(workspace.repo)
        for info in _commits(workspace, since, until):
            if self._is_new(info.id):
                self._add_commit(workspace, info, record_of(notes.note(PROCESS, info.id), info))

    def _add_commit(self, workspace: Workspace, info: CommitInfo, record: Record) -> None:
        whole = Tally(commits=1, lines=sum(change.added or 0 for change in info.changes))
        shares = self._shares(workspace, info, record)
        if shares:
            whole.recorded_commits = 1
            whole.code_commits = int(record.checked.tests != "no code")
            whole.tested_commits = int(record.checked.tests_passed and bool(whole.code_commits))

        for agent, share in shares.items():
            self.by_agent[agent].add(whole)
            self.by_agent[agent].add(share)
        for share in shares.values():
            whole.add(share)

        day = date.fromtimestamp(info.authored)
        week, root = day - timedelta(day.weekday()), str(workspace.repo.root)
        for tally in (self.total, self.by_week[week], self.by_repository[root]):
            tally.add(whole)

    def _shares(
        self, workspace: Workspace, info: CommitInfo, record: Record
    ) -> dict[tuple[str, str], Tally]:
        """Each agent and model's lines, tokens and false claims. A session in doubt has none."""
        roots = {s.id: s for s in record.roots() if s.agent != PERSON and not s.doubtful}
        if not roots:
            return {}
        add_own_findings(record, cache(lambda: list(files_of(workspace.repo, info.id))))
        root_of = {name: roots[root] for name, root in record.root_ids().items() if root in roots}

        shares = {_agent(root): Tally() for root in roots.values()}
        for session in _writers(workspace, info, record):
            if session in root_of:
                shares[_agent(root_of[session])].agent_lines += 1
        for usage in record.of(Usage):
            if usage.session in root_of and self._is_new(usage.id):
                shares[_agent(root_of[usage.session])].tokens += usage.tokens
        for claim, session in _false_claims(record):
            if session in root_of and self._is_new(claim):
                shares[_agent(root_of[session])].contradicted_claims += 1
        return shares

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._counted
        self._counted.add(name)
        return is_new


def _agent(session: Session) -> tuple[str, str]:
    return session.agent, session.model or ""


def _false_claims(record: Record) -> Iterator[tuple[str, str]]:
    """The id of each, and the session that made it."""
    speakers = {step.id: step.session for step in record.steps}
    for claim in record.claims:
        if claim.standing == "contradicted":
            yield claim.id, speakers.get(claim.step or "", "")


def _commits(workspace: Workspace, since: float, until: float) -> Iterator[CommitInfo]:
    repo = workspace.repo
    options = ("--no-merges", "--reverse", f"--max-age={max(int(since), 0)}", "--format=%H %at")
    listing = repo.answer_if_any("log", *options, "HEAD", "--") or ""
    listed = map(str.split, listing.splitlines())
    edge = repo.shallow_edge()  # these seem to add every file
    commits = [name for name, time in listed if since <= int(time) < until and name not in edge]
    for start in range(0, len(commits), _AT_ONCE):
        yield from describe(repo, commits[start : start + _AT_ONCE]).values()


def _writers(workspace: Workspace, info: CommitInfo, record: Record) -> Iterator[str]:
    """For each added line that a recorded edit wrote, that edit's session."""
    by_file = defaultdict(list)
    for tool, edit in record.edits():
        by_file[edit.path_in_commit].append((tool.session, edit))

    for change in info.changes:
        edits = by_file[change.path] if change.path in record.explained() else []
        diff = workspace.texts.diff(change.before, change.after) if edits else None
        if diff is None:
            continue
        writers: dict[int, str] = {}
        for session, edit in edits:
            writers |= dict.fromkeys(each_line(edit.commit_lines, len(diff.new)), session)
        added = [session for line, session in writers.items() if line - 1 in diff.added]
        yield from added[: change.added or 0]  # git may align the two texts in another way

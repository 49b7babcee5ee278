"""What a report is about: its commits, who made them, and what was asked."""

from lsp_recorder.model.phrases import clipped, counted
from lsp_recorder.model.record import Commit, Record, Session
from lsp_recorder.model.steps import Contract, Prompt
from lsp_recorder.reasons.story import MOST_REQUESTS, leading_requests, reading_of
from lsp_recorder.reasons.ties import Reasons
from lsp_recorder.render.outline import Code, Prose, Row, Section, unfolded
from lsp_recorder.render.prose import excerpt_of
from lsp_recorder.render.reasons import answers_in, request_of, words_of

_COMMITS, _SESSIONS = 5, 3
_LONGEST_REQUEST = 300
_NOT_SHARED = (
    "The prompt was kept private. Its author can read it with `lsp-recorder report SESSION`."
)


def title_of(record: Record) -> str:
    commits = record.commits
    if record.of_session:
        state = ", ".join(commit.id[:7] for commit in commits[-5:])
        return f"Session {record.sessions[0].id}, {f'in {state}' if commits else 'not committed'}"
    if record.is_uncommitted:
        return "Uncommitted work"
    if not commits:
        return "No commits"

    if len(commits) == 1:
        what = f"{commits[0].id[:7]}  {clipped(commits[0].subject, 100)}"
        return f"Branch {record.branch}, commit {what}" if record.branch else f"Commit {what}"
    what = f"{len(commits)} commits, {commits[0].id[:7]} to {commits[-1].id[:7]}"
    return f"Branch {record.branch}: {what}" if record.branch else what


def name_of_commits(record: Record) -> str:
    """As one types it in a command. It is empty for work that is not committed."""
    if not record.commits or record.is_uncommitted:
        return ""
    first, last = record.commits[0].id[:7], record.commits[-1].id[:7]
    return last if first == last else f"{first}~..{last}"


def byline_of(record: Record) -> list[str]:
    roots = record.roots()
    if not roots:
        return list(dict.fromkeys(each.absence for each in record.commits if each.absence))
    if len(roots) > _SESSIONS:
        agents = ", ".join(dict.fromkeys(map(_agent, roots)))
        words = f"By {agents}, in {len(roots)} sessions"
        if doubtful := sum(session.doubtful for session in roots):
            words += f", of which {counted(doubtful, 'is', 'are')} in doubt"
        return [words]
    return [_by(session, record) for session in roots]


def _agent(session: Session) -> str:
    return f"{session.agent} ({session.model})" if session.model else session.agent


def _by(session: Session, record: Record) -> str:
    facts = [f"By {_agent(session)}"]
    if not record.of_session:
        facts.append(f"session {session.id[:8]}")
    if children := sum(child.parent == session.id for child in record.sessions):
        facts.append(counted(children, "subagent"))

    reason = session.reason or ""
    is_the_usual = not reason or reason.startswith("the commit contains")
    return ", ".join(facts) if is_the_usual else f"{', '.join(facts)}: {reason}"


def asked_of(record: Record, in_brief: bool = False) -> Section:
    """`in_brief` is for a pull request: only the leading requests, and no command to type."""
    section = Section("Asked")
    for contract in record.of(Contract)[-1:]:
        scope = f"may change {', '.join(contract.allow) or 'anything'}"
        if contract.deny:
            scope += f", not {', '.join(contract.deny)}"
        section.add(f"Task {contract.task}: ", scope)
        if contract.goal:
            section.add(Prose(clipped(contract.goal, _LONGEST_REQUEST)), depth=1)

    if len(record.commits) > 1 and record.parts and not record.of_session:
        _add_commits(section, record, in_brief)
    else:
        _add_requests(section, record, MOST_REQUESTS, in_brief)

    if not in_brief and _hides_words(section, record):
        name = record.sessions[0].id[:8] if record.of_session else name_of_commits(record)
        command = f"lsp-recorder report --steps {name}".strip()
        section.add(f"`{command}` shows every prompt in full.", tone="faint")
    return section


def main_request(record: Record, reasons: Reasons, limit: int) -> str | None:
    """The first row under "Asked". For a short reply, that is the request behind it."""
    for prompt in leading_requests(record, reasons, 1):
        if prompt.text:
            return clipped(request_of(prompt, reasons, _LONGEST_REQUEST), limit)
    return next((clipped(each.goal, limit) for each in record.of(Contract) if each.goal), None)


def _hides_words(section: Section, record: Record) -> bool:
    """Whether a prompt is cut or missing, also once the folds are opened. A brief is a prompt."""
    shown = "\n".join(part for row in unfolded(section.rows) for part in row.parts)
    texts = (" ".join(prompt.text.split()) for prompt in record.of(Prompt) if prompt.text)
    return any(text not in shown for text in texts)


def _add_requests(
    section: Section, record: Record, limit: int, in_brief: bool, depth: int = 0
) -> None:
    """Those that led to the edits come first. The rest is folded."""
    reasons = Reasons(record)
    leading = [prompt for prompt in leading_requests(record, reasons, limit) if prompt.text]
    shown = {prompt.id for prompt in leading}
    rest = [prompt for prompt in record.requests() if prompt.text and prompt.id not in shown]
    section.rows += [row for prompt in leading for row in _request(prompt, reasons, depth)]
    if reading := reading_of(leading, reasons):
        words = clipped(words_of(reading), _LONGEST_REQUEST)
        section.add("The agent replied: ", Prose(words), depth=depth)
    if in_brief:
        return

    if record.requests() and not leading:
        section.add(_NOT_SHARED, depth=depth, tone="faint")
    label = f"and {counted(len(rest), 'more prompt')}"
    section.fold(label, [row for prompt in rest for row in _request(prompt, reasons, depth)], depth)


def _request(prompt: Prompt, reasons: Reasons, depth: int) -> list[Row]:
    if answers := answers_in(prompt, reasons):
        return [Row([words_of(each)], depth) for each in answers]
    text = request_of(prompt, reasons, _LONGEST_REQUEST)
    return [
        Row(
            [Prose(text) if text == excerpt_of(prompt.text or "", _LONGEST_REQUEST) else text],
            depth,
        )
    ]


def _add_commits(section: Section, record: Record, in_brief: bool) -> None:
    """Each with its prompt, in their own order. The largest recorded ones are shown."""
    parts = [part for part in record.parts if part.commits]
    largest = sorted(parts, key=lambda part: _weight(part.commits[0]), reverse=True)[:_COMMITS]
    shown = {part.commits[0].id for part in largest}
    rest, told = Section(""), dict[str, str]()
    for part in parts:
        target = section if part.commits[0].id in shown else rest
        _add_commit(target, part, told if target is section else {}, in_brief)
    section.fold(f"and {counted(len(parts) - len(shown), 'more commit')}", rest.rows)


def _add_commit(section: Section, part: Record, told: dict[str, str], in_brief: bool) -> None:
    """`told` has what stands under an earlier commit, with that commit."""
    [commit] = part.commits
    section.add(Code(commit.id[:7]), "  ", clipped(commit.subject, 100))
    if in_brief and not commit.recorded:
        section.rows[-1].parts.append(" (no record)")
        return

    requests = leading_requests(part, Reasons(part), 1)
    lead = next((prompt.text for prompt in requests if prompt.text), None)
    words = lead if commit.recorded else commit.absence
    earlier = told.setdefault(words or commit.id, commit.id)

    if earlier != commit.id:
        same = "The same prompt as" if commit.recorded else "No record, like"
        section.add(f"{same} {earlier[:7]}.", depth=1, tone="faint")
    elif commit.recorded:
        _add_requests(section, part, 1, in_brief, depth=1)
    else:
        section.add("No record. ", commit.absence or "", depth=1, tone="faint")


def _weight(commit: Commit) -> tuple[bool, int]:
    return commit.recorded, sum((file.added or 0) + (file.removed or 0) for file in commit.files)

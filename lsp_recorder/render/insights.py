"""Tables and outlines for `insights` and `recall`."""

from datetime import datetime

from lsp_recorder.insights.cochange import LookedAt, Pair
from lsp_recorder.insights.episodes import Episode
from lsp_recorder.insights.hotspots import Hotspot
from lsp_recorder.insights.matches import Match
from lsp_recorder.insights.recall import Rank, Recalled
from lsp_recorder.model.base import Json
from lsp_recorder.model.phrases import clipped, counted, first_few
from lsp_recorder.model.steps import Activity
from lsp_recorder.render.as_json import timestamp
from lsp_recorder.render.outline import Code, Outline, Section
from lsp_recorder.render.prose import excerpt_of
from lsp_recorder.render.reasons import LABELS, passage_json, words_of
from lsp_recorder.render.table import as_table

_NOT_OF_AN_ENTRY = {"kind", "commit", "after_commit"}
ENTRY_KEYS = [*(key for key in Activity.model_fields if key not in _NOT_OF_AN_ENTRY), "commits"]


def entry_json(entry: Activity, commits: list[str]) -> Json:
    times = {"time": timestamp(entry.time), "ended": timestamp(entry.ended)}
    return entry.model_dump(exclude=_NOT_OF_AN_ENTRY) | times | {"commits": commits}


def episode_json(episode: Episode) -> Json:
    times = {"started": timestamp(episode.started), "ended": timestamp(episode.ended)}
    fields = episode.model_dump() | times
    if isinstance(episode, Recalled):
        fields["passages"] = list(map(passage_json, episode.passages))
    return fields


def activity_table(entries: list[tuple[Activity, list[str]]]) -> str:
    def word(entry: Activity, name: str) -> str | None:
        value: str | None = getattr(entry, name)
        return value and value + "*" * (name in entry.derived)

    rows = [
        (
            _date(entry.time, "%Y-%m-%d %H:%M"),
            entry.agent,
            word(entry, "area"),
            word(entry, "action"),
            entry.calls,
            entry.failed,
            _commits(commits),
            clipped(entry.summary or _some(entry.changed(), entry.omitted), 100),
        )
        for entry, commits in entries
    ]
    table = as_table(("When", "Agent", "Area", "Action", "Calls", "Failed", "Commit", "What"), rows)
    is_derived = any({"area", "action"} & set(entry.derived) for entry, _ in entries)
    return table + "\n* derived from the paths, not stated by the agent\n" * is_derived


def hotspots_table(spots: list[Hotspot]) -> str:
    rows = [
        (
            spot.week,
            spot.file or "(no one file)",
            f"{spot.failed} of {spot.calls}",
            _percent(spot.rate),
            spot.trend and f"{spot.trend}, was {_percent(spot.previous_rate)}",
            spot.unknown or None,
            f"{spot.new_errors} ({counted(spot.edits, 'edit')} here)" if spot.new_errors else None,
            ", ".join(f"{how} ×{count}" for how, count in spot.how.items()) or None,
        )
        for spot in spots
    ]
    return as_table(
        ("Week of", "File", "Failed", "Rate", "Trend", "Unknown", "New errors", "How"), rows, (0, 1)
    )


def pairs_table(pairs: list[Pair]) -> str:
    rows = [(pair.support, _percent(pair.confidence), pair.file, pair.other) for pair in pairs]
    return as_table(("Support", "Confidence", "When this changes", "So does"), rows, (2, 3))


def looked_at_table(found: list[LookedAt]) -> str:
    title = f"Before they changed {found[0].file}, in {counted(found[0].turns, 'turn')}"
    rows = [(each.lookups, each.reads, each.other) for each in found]
    return as_table(("Looked up", "Read", title), rows, (2,))


def episodes_table(episodes: list[Episode]) -> str:
    rows = [
        (
            _date(episode.ended),
            len(episode.entries),
            len(episode.files),
            episode.outcome,
            _CHECKS[episode.last_check],
            _commits(episode.commits),
            clipped(episode.title, 100),
        )
        for episode in episodes
    ]
    return as_table(("Ended", "Turns", "Files", "Outcome", "Last check", "Commits", "Title"), rows)


_MATCHES = 3
_WHERE = {
    "prompt": "a later prompt,",
    "search": "the agent's search for",
    "lookup": "its lookup of",
    "summary": "the summary",
    "subject": "the subject",
    "answer": "the answer",
    "commit": "the commit",
    "file": "the file",
}
_CHECKS = {"ok": "passed", "failed": "failed", "unknown": "unknown", None: None}


def recalled_of(query: str, found: list[Recalled], with_rank: bool) -> Outline:
    sections = []
    for number, episode in enumerate(found, 1):
        section = Section(f"{number}. {clipped(episode.title, 200)}")
        commits = " ".join(commit[:7] for commit in episode.commits[-6:])
        section.add(
            f"{_date(episode.ended)}, {', '.join(episode.agents)}, {episode.outcome} ",
            Code(commits),
        )
        if episode.prompt:
            section.add("Asked: ", excerpt_of(episode.prompt, 200))
        for passage in episode.passages:
            section.add(f"{LABELS[passage.role]}: ", words_of(passage))
        if episode.matches:
            matched = dict.fromkeys(_matched(episode, each) for each in episode.matches)
            section.add("Matched: ", "; ".join(list(matched)[:_MATCHES]))
        for summary in episode.summaries[1:4]:
            section.add("Then: ", summary)
        for text in episode.alternatives[-3:]:
            section.add("Rejected: ", text)
        for label, paths in (("Files", episode.files), ("Usually change too", episode.also_change)):
            if paths:
                section.add(f"{label}: ", Code(_some(paths)))
        if with_rank:
            _explain(section, episode.rank)
        sections.append(section)
    return Outline(f"{counted(len(found), 'episode')} for “{clipped(query, 80)}”", [], sections)


def _matched(episode: Recalled, match: Match) -> str:
    """What stands in full above is only named. A long text is quoted from near the match."""
    if match.text in (episode.prompt, episode.title):
        place = "the prompt" if match.text == episode.prompt else "the title"
        return f"{first_few(match.words, 3)} in {place}"

    pieces = match.text.split()
    stem = match.words[0][:4] if match.words else ""
    at = next((number for number, piece in enumerate(pieces) if stem in piece.casefold()), 0)
    quote = " ".join(["…", *pieces[at - 4 :]]) if at > 5 else match.text
    return f"{_WHERE[match.where]} “{clipped(quote, 80)}”"


def _explain(section: Section, rank: Rank) -> None:
    offers = (
        f"offered {counted(rank.offered, 'time')}, used {rank.used}, "
        f"{rank.in_failed_turns} in a turn with failures"
    )
    section.add(f"Score {rank.score:.2f}, the product of", tone="faint")
    for name, factor, reason in (
        ("match", rank.match, ", ".join([*rank.paths, *rank.words])),
        ("recency", rank.recency, ""),
        ("learned", rank.learned, offers if rank.offered else "never offered"),
    ):
        section.add(f"{name:8}{factor:.2f}  ", reason, depth=1, tone="faint")


def _some(paths: list[str], omitted: int = 0) -> str:
    return first_few(paths + [""] * omitted, min(len(paths), 5))


def _commits(commits: list[str]) -> str | None:
    return commits[-1][:7] + f" +{len(commits) - 1}" * (len(commits) > 1) if commits else None


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.0%}"


def _date(time: float, form: str = "%Y-%m-%d") -> str:
    return datetime.fromtimestamp(time).strftime(form)

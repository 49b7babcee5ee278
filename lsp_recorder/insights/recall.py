"""Finds the past episodes that matter for some words, a symbol or a path, and ranks them.

The score is the product of three factors:

    match    up to 1 for the words, half by BM25 and half by the share found; 1 more for a path
    recency  from 1 towards 0.5, with a half-life of 90 days
    learned  2 ** tanh(points / 3), from what agents did after they were offered the episode

Changing one of its files gives 1 point, and working near them 0.3. In a turn with failures, these
give -0.2 and -0.4, and doing neither -0.5.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lsp_recorder.insights import cochange, listing, words
from lsp_recorder.insights.episodes import Episode, standing
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.matches import Match, matches_in, text_of
from lsp_recorder.insights.names import Names
from lsp_recorder.model.base import Model
from lsp_recorder.model.settings import DAY
from lsp_recorder.model.steps import Passage
from lsp_recorder.reasons.rank import is_a_decision

CANDIDATES = 50  # by words, and by each path
HALF_LIFE = 90 * DAY
_MAX_MATCHES, _MAX_PASSAGES = 10, 3
_USUALLY = 0.3  # the confidence from which a file is said to change too
# For each offer, by what the agent did then and whether its turn had failures.
_POINTS = {
    ("files", False): 1.0,
    ("area", False): 0.3,
    ("unused", False): 0.0,
    ("files", True): -0.2,
    ("area", True): -0.4,
    ("unused", True): -0.5,
}


class Rank(Model):
    """`score` is the product of the three factors."""

    score: float = 0
    match: float = 0  # up to 1 for the words, and 1 for a path
    recency: float = 1  # from 1 towards 0.5
    learned: float = 1  # between 0.5 and 2
    words: list[str] = []
    paths: list[str] = []
    offered: int = 0
    used: int = 0
    in_failed_turns: int = 0


class Recalled(Episode):
    rank: Rank
    also_change: list[str] = []
    prompt: str | None = None
    matches: list[Match] = []
    passages: list[Passage] = []  # those that matched best, or else the decisions


@dataclass
class Recall:
    index: Index
    names: Names
    now: float

    def ranked(self, terms: list[str], paths: list[str]) -> list[tuple[str, Rank]]:
        """Episode ids, the best first."""
        ranks = self._by_words(terms) if terms else {}
        for path in paths:
            entries = self.names.rows("edited", "entry", path, CANDIDATES)
            for name in listing.episodes_with(self.index, entries):
                rank = ranks.setdefault(name, Rank())
                rank.match += not rank.paths
                rank.paths.append(path)
        ended = {
            name: self.index.one("select ended from episodes where id = ?", name) for name in ranks
        }
        for name, rank in ranks.items():
            rank.recency = round(0.5 + 0.5 ** (1 + max(self.now - ended[name], 0) / HALF_LIFE), 3)
            self._learn(name, rank)
            rank.score = round(rank.match * rank.recency * rank.learned, 3)
        return sorted(ranks.items(), key=lambda each: (-each[1].score, -ended[each[0]]))

    def recalled(self, name: str, rank: Rank) -> Recalled:
        episode = listing.episode(self.index, self.names, name)
        pairs = (
            p
            for file in episode.files[:3]
            for p in cochange.partners(self.index, self.names, file, 200)
        )
        usual = (p for p in pairs if p.support > 1 and p.confidence >= _USUALLY)
        others = [
            p.other
            for p in sorted(usual, key=lambda p: -p.confidence)
            if p.other not in episode.files
        ]
        return Recalled(**dict(episode), rank=rank, also_change=list(dict.fromkeys(others))[:5])

    def explained(self, found: Recalled) -> Recalled:
        """With its prompt and what matched, which are never offered to an agent."""
        query = "select body from turns where episode = ? order by time, entry"
        turns = self.index.turns(query, found.id)
        subjects = list(standing(self.index, found.commits).values())
        matches = matches_in(self.index, turns, subjects, found.rank.words)
        found.matches = [Match(where="file", text=path, words=[]) for path in found.rank.paths]
        found.matches += [each for each in matches if each.where != "passage"][:_MAX_MATCHES]

        passages = {text_of(each): each for turn in turns for each in turn.passages}
        matching = [passages[each.text] for each in matches if each.where == "passage"]
        best = (matching or list(filter(is_a_decision, passages.values())))[:_MAX_PASSAGES]
        found.passages = sorted(best, key=lambda each: (each.time, each.id))

        prompts = [turn.prompt for turn in turns if turn.prompt]
        telling = (text for text in prompts if words.telling(words.asked(text)))
        found.prompt = next(telling, prompts[0] if prompts else None)
        return found

    def _by_words(self, terms: list[str]) -> dict[str, Rank]:
        """Half by the share of the terms, since BM25 ignores one that most episodes have."""
        query = (
            "select rowid, -bm25(words, 3, 2, 1) as fit from words where words match "
            "? order by fit desc, rowid desc limit ?"
        )
        fits = dict(self.index.rows(query, _any(terms), CANDIDATES))
        among = (
            "select rowid from words where words match ? and +rowid "
            f"in ({','.join(map(str, fits))})"
        )
        holders = {term: self.index.column(among, words.phrase(term)) for term in terms}
        ranks = {}
        for number, fit in fits.items():
            found = [term for term in terms if number in holders[term]]
            match = (fit / max(fits.values()) + len(found) / len(terms)) / 2
            name = self.index.one("select id from episodes where number = ?", number)
            ranks[name] = Rank(match=round(match, 3), words=found)
        return ranks

    def _learn(self, name: str, rank: Rank) -> None:
        query = (
            "select use, failed > 0 from offers where offered in (select "
            "entry from turns where episode = ?)"
        )
        offers = Counter((use, bool(failed)) for use, failed in self.index.rows(query, name))
        rank.offered = offers.total()
        rank.used = sum(n for (use, _), n in offers.items() if use != "unused")
        rank.in_failed_turns = sum(n for (_, failed), n in offers.items() if failed)
        points = sum(_POINTS[offer] * n for offer, n in offers.items())
        rank.learned = round(2 ** math.tanh(points / 3), 3)


def _any(terms: Iterable[str]) -> str:
    return " OR ".join(map(words.phrase, terms))

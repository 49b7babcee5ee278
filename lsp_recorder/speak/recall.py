"""Offers the agent, at a prompt, the few episodes that bear on it."""

import json
import math
import os
import re
import time
from itertools import islice

from lsp_recorder.insights import words
from lsp_recorder.insights.index import Index
from lsp_recorder.insights.names import Names
from lsp_recorder.insights.recall import Recall, Recalled
from lsp_recorder.insights.refresh import ask_index
from lsp_recorder.model.activity import OfferedEpisode
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.steps import Offer
from lsp_recorder.record.catch_up import caught_up
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.speak.untrusted import as_untrusted
from lsp_recorder.store.journal import HOOKS

MAX_EPISODES = 3
MAX_CHARACTERS = 1500
_MAX_PROMPT = 4000


def offer(workspace: Workspace, session: str, prompt: str) -> str | None:
    """A session is offered an episode once, and never its own."""
    folder = workspace.store.session(session)
    with caught_up(workspace):
        steps = folder.read().steps.values()
    known = {each.id for step in steps if isinstance(step, Offer) for each in step.episodes}
    found = ask_index(
        workspace, lambda index: _best(workspace, index, prompt[:_MAX_PROMPT], session, known), None
    )

    lines: list[str] = []
    offered = []
    for episode in found:
        line = _line(episode)
        if len(as_untrusted([*lines, line])) <= MAX_CHARACTERS:
            lines.append(line)
            offered.append(OfferedEpisode(id=episode.id, files=episode.files[:40]))
    if not offered:
        return None
    now = time.time()
    with caught_up(workspace):
        step = Offer(
            id=stable_id(session, "offer", now), session=session, time=now, episodes=offered
        )
        folder.append(HOOKS, [step])
    return as_untrusted(lines)


def _best(
    workspace: Workspace, index: Index, prompt: str, session: str, known: set[str]
) -> list[Recalled]:
    root = workspace.repo.root
    recall, terms = (
        Recall(index, Names(index, root), time.time()),
        words.telling(words.asked(prompt)),
    )
    mentioned = (
        word.rstrip(".").removeprefix(f"{root}/") for word in re.findall(r"[\w./-]+", prompt, re.A)
    )
    paths = list(dict.fromkeys(word for word in mentioned if os.path.splitext(word)[1]))[:5]
    enough = min(3, math.ceil(len(terms) / 3))  # one word of a long prompt is chance
    fitting = (
        recall.recalled(name, rank)
        for name, rank in recall.ranked(terms, paths)[: 4 * MAX_EPISODES]
        if name not in known and (rank.paths or len(rank.words) >= enough)
    )
    news = (each for each in fitting if session not in each.sessions and each.files)
    return list(islice(news, MAX_EPISODES))


def _line(episode: Recalled) -> str:
    """JSON, in which recorded text cannot start a line of its own."""
    facts = {
        "summary": episode.title[:200],
        "outcome": episode.outcome,
        "rejected": "; ".join(episode.alternatives)[:240],
        "commits": [commit[:10] for commit in episode.commits[-3:]],
        "files": episode.files[:3],
        "usually_change_too": episode.also_change[:3],
    }
    return json.dumps({key: value for key, value in facts.items() if value}, ensure_ascii=False)

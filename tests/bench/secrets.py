"""How many planted secrets are hidden, and what is hidden in real sessions.

REPO is optional, as for `real`. With OUT, the hidden pieces are written there to be labelled.
RULES, the path of gitleaks' `config/gitleaks.toml`, sets its rules beside ours.
"""

import math
import os
import tomllib
from collections import Counter
from functools import cache
from itertools import product
from pathlib import Path

import re2

from lsp_recorder.agents.registry import ADAPTERS
from lsp_recorder.model.events import CallBegan, CallEnded
from lsp_recorder.privacy.redact import secret_spans
from lsp_recorder.shell.syntax import parse
from tests.bench.entire import Published
from tests.bench.real import keep, share
from tests.support.secret_shapes import SHAPES, values

SEEDS = range(100, 120)  # the tests use others


def ours(text):
    return [text[start:end] for start, end in secret_spans(text)]


@cache
def gitleaks_rules():
    rules = tomllib.loads(Path(os.environ["RULES"]).read_text())["rules"]
    return [(rule, re2.compile(rule["regex"])) for rule in rules if "path" not in rule]


def gitleaks(text):
    found, lowered = [], text.lower()
    for rule, pattern in gitleaks_rules():
        if not any(word in lowered for word in rule.get("keywords", [""])):
            continue
        for match in pattern.finditer(text.encode(errors="replace").decode()):
            secret = next(filter(None, match.groups()), match[0])
            if entropy(secret) > rule.get("entropy", -1) and not is_allowed(rule, match[0], secret):
                found.append(secret)
    return found


def entropy(text):
    shares = [count / len(text) for count in Counter(text).values()]
    return -sum(part * math.log2(part) for part in shares)


def is_allowed(rule, match, secret):
    for allowed in rule.get("allowlists", []):
        target = match if "regexTarget" in allowed else secret
        if any(re2.search(pattern, target) for pattern in allowed.get("regexes", [])):
            return True
        if any(word in secret.lower() for word in allowed.get("stopwords", [])):
            return True
    return False


def run(world):
    finders = [ours, gitleaks] if "RULES" in os.environ else [ours]
    real = real_texts(Published(os.environ["REPO"])) if "REPO" in os.environ else []
    for find in finders:
        for kind in values(0):
            planted(find, kind)
        if real:
            changed = [(found, text) for text in real if (found := find(text))]
            share(f"{find.__name__}: real texts changed", len(changed), len(real))
            keep(f"hidden-{find.__name__}", changed)


def planted(find, kind):
    hidden = 0
    for seed, shape in product(SEEDS, SHAPES):
        secret = values(seed)[kind]
        hidden += any(secret in piece for piece in find(shape.replace("<value>", secret)))
    share(f"{find.__name__}: {kind}", hidden, len(SEEDS) * len(SHAPES))


def real_texts(published):
    """The prompts, closing words, commands and search patterns, each once."""
    texts = set()
    for session in published.sessions.values():
        for time, payload in session.events("/project"):
            payload = {"session_id": session.id, "cwd": "/project", **payload}
            texts.update(map(text_of, ADAPTERS[session.agent].events(payload, time)))
    return sorted(filter(None, texts))


def text_of(event):
    if not isinstance(event, CallBegan | CallEnded):
        return (getattr(event, "text", None) or "")[:4000]
    if event.call.command:
        return parse(event.call.command, "/project").text[:400]
    return event.call.pattern

"""Whether a note has the answer to a question about one line, and whether `why` shows it.

    make bench ONLY=reasons REPO=path/to/clone QUESTIONS=questions.jsonl

The clone is of a project that publishes its transcripts with Entire. Each line of QUESTIONS has
`commit`, `path`, `line`, `answered_by` and `quotes`: runs of the transcript's words, any of which
answers the question. Those count that only the session answers, and whose commit the clone has.
"""

import json
import os
import re
import statistics
from pathlib import Path

from tests.bench.entire import Published
from tests.bench.real import clone_of, keep, share


def plain(text):
    """Without Markdown's marks, and however it is wrapped."""
    return "".join(re.findall(r"[^\W_]+", text.lower()))


def has_answer(text, question):
    return any(plain(quote) in plain(text) for quote in question["quotes"])


def texts_in(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)
    elif isinstance(value, str):
        yield value


def run(world):
    if not os.environ.get("REPO") or not os.environ.get("QUESTIONS"):
        print("reasons: skipped, since it needs REPO and QUESTIONS")
        return
    published = Published(os.environ["REPO"])
    project = clone_of(world, published, "project")
    project.configure("")
    for session in published.sessions.values():
        session.save(world.home, project.root)
    project.cli("import", timeout=3600)

    known = {commit.id for commit in published.commits()}
    rows = map(json.loads, Path(os.environ["QUESTIONS"]).read_text().splitlines())
    questions = [row for row in rows if row["commit"] in known]
    reports = {commit: project.report(commit) for commit in {row["commit"] for row in questions}}
    _score(project, [row for row in questions if row["answered_by"] == "session"], reports)

    recorded = {commit: report for commit, report in reports.items() if report["sessions"]}
    passages = [report["reasoning"].get("passages", []) for report in recorded.values()]
    sizes = [sum(len(each["text"].encode()) for each in own) for own in passages]
    print(
        f"{'Passages of a commit, median and most':62}{statistics.median(sizes):9.0f} /{max(sizes):8} bytes"
    )
    if os.environ.get("OUT"):
        keep("asked", {commit: project.cli("report", commit).stdout for commit in recorded})


def _score(project, questions, reports):
    for each in questions:
        report = reports[each["commit"]]
        shown = project.cli("why", f"{each['path']}:{each['line']}", "--rev", each["commit"]).stdout
        each["is_linked"] = bool(report["sessions"])
        each["in_note"] = has_answer(" ".join(texts_in(report)), each)
        each["is_shown"] = has_answer(shown, each)
    keep("reasons", questions)

    for what, key in (
        ("The commit has a record", "is_linked"),
        ("The answer is in the note", "in_note"),
        ("`why` on that line shows it", "is_shown"),
    ):
        share(what, sum(each[key] for each in questions), len(questions))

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
from datetime import UTC, datetime
from pathlib import Path

from tests.bench.entire import Published
from tests.bench.measure import row
from tests.bench.real import clone_of, keep, share
from tests.bench.session import CALLS, MODULES, PLAIN, commit_again, work

WORDS = "The value is computed twice here, because the cache is cleared between the two calls. " * 3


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


def time_a_commit(world):
    """After 500 calls, with words before every third of them, against the same with none."""
    silent, talking = (world.project(name, MODULES) for name in ("silent", "talking"))
    transcript = world.home / "talking.jsonl"

    def speak(agent, number, path):
        agent.child = {"transcript_path": str(transcript)}
        if number % 3 == 0:
            text = f"Step {number}: {path} needs `more_{number + 2}`. {WORDS}"
            message = {"id": f"m{number}", "content": [{"type": "text", "text": text}]}
            line = {"type": "assistant", "uuid": str(number), "message": message}
            with transcript.open("a") as file:
                print(json.dumps(line | {"timestamp": datetime.now(UTC).isoformat()}), file=file)

    work(silent, CALLS, PLAIN)
    work(talking, CALLS, PLAIN, speak)
    times = {silent: [], talking: []}
    for project in [silent, talking] * 30:
        times[project].append(commit_again(project)[0])
    assert len(talking.report("HEAD")["reasoning"]["passages"]) > 30
    row(
        "A commit with passages / with no words",
        *map(statistics.median, (times[talking], times[silent])),
        1.1,
    )


def run(world):
    time_a_commit(world)
    if not os.environ.get("REPO") or not os.environ.get("QUESTIONS"):
        print("reasons: the questions are skipped, since they need REPO and QUESTIONS")
        return
    published = Published(os.environ["REPO"])
    project = clone_of(world, published, "project")
    project.configure("")
    for session in published.sessions.values():
        session.save(world.home, project.root)
    project.cli("import", timeout=3600)

    known = {commit.id for commit in published.commits()}
    rows = map(json.loads, Path(os.environ["QUESTIONS"]).read_text().splitlines())
    questions = [each for each in rows if each["commit"] in known]
    reports = {commit: project.report(commit) for commit in {each["commit"] for each in questions}}
    _score(project, [each for each in questions if each["answered_by"] == "session"], reports)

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

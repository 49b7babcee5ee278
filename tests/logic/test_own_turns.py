"""Which turns belong to a commit. A turn is a prompt and what followed, one step a second."""

import pytest

from lsp_recorder.capture.snapshots import blob_id
from lsp_recorder.git.history import CommitInfo, FileChange
from lsp_recorder.model.fates import free_texts
from lsp_recorder.model.places import Diagnostic, Edit, Span
from lsp_recorder.model.record import ATTACHED, Session
from lsp_recorder.model.steps import Annotation, Check, Diagnostics, Prompt, Statement, Tool
from lsp_recorder.record.commits.own_turns import only_own_words, ties_of
from lsp_recorder.record.commits.proposals import Written
from lsp_recorder.text.diff import Diff, split_lines

PATH = "shop/bikes.py"
OLD = "MAX_DAYS = 9\n\ndef rent(days):\n    return days * 3\n\ndef fine(days):\n    return 1\n"
NEW = OLD.replace("days * 3", "weekend_rate(days) + insurance_fee + helmet_price")
ROOT = Session(id="s", agent="a", files=[PATH])


class Blobs:
    def __init__(self):
        self.known = {None: []}

    def keep(self, text):
        self.known[blob_id(text.encode())] = split_lines(text.encode())
        return blob_id(text.encode())

    def lines(self, blob):
        return self.known.get(blob)

    def diff(self, old, new):
        return Diff(self.known[old], self.known[new])

    def blob_at(self, _, path):
        return self.keep(NEW) if path == PATH else None


TEXTS = Blobs()
INFO = CommitInfo("c", [], 0, "", "", [FileChange(PATH, PATH, TEXTS.keep(OLD), TEXTS.keep(NEW))])


def ask(text, **more):
    return Prompt, {"text": text, **more}


def say(text):
    return Statement, {"topic": "closing", "text": text}


def call(tool="Bash", **fields):
    return Tool, {"tool": tool, **fields}


def read(path, tool="Read"):
    return call(tool, reads=[Span(path=path, lines=[(1, 1)])])


def history(command):
    return call(command=command, reads=[Span(path=PATH, lines=[(1, 1)])])


def edit(before=OLD, after=NEW, path=PATH, **more):
    made = Edit(path=path, before=TEXTS.keep(before), blob=TEXTS.keep(after))
    made.commit_lines = [(4, 4)] if "insurance" in after and "insurance" not in before else []
    return call("Edit", edits=[made], **more)


def check(category="test", scope=""):
    return Check, {"name": "tool", "category": category, "scope": [scope]}


def steps_of(story):
    return [
        model(**{"id": f"step{time}", "session": "s", "time": time, **fields})
        for time, (model, fields) in enumerate(story, 1)
    ]


def tie_of_marked(*story):
    """Of the turn whose prompt begins with an asterisk."""
    ties = ties_of(steps_of(story), ROOT, INFO, TEXTS)
    [tie] = [tie for turn, tie in ties if turn.prompt and turn.prompt.text.startswith("*")]
    return tie


WORK = [ask("Raise the rent"), edit(), say("Done.")]
DENTIST = ask("*Word a note to my dentist")
PLAN = "Return a weekend rate, days, insurance and a helmet price."
OFFER = "1. Wait\n2. Raise\n\nWhich?"
OTHER_FILE = edit("", "logo = 1\n", "logo.py")


@pytest.mark.parametrize(
    ("tie", "story"),
    [
        ("edit", [ask("*Raise it"), edit()]),
        ("edit", [ask("*Try"), edit(OLD, first := OLD.replace("3", "4")), ask("No"), edit(first)]),
        (
            "edit",
            [
                ask("*Delegate"),
                ask("Do", origin="agent", session="child"),
                ask("Chat"),
                edit(session="child"),
            ],
        ),
        ("commit", [*WORK, ask("*Commit"), OTHER_FILE, call(made_commit=True)]),
        ("check", [*WORK, ask("*Test it"), check(scope="tests")]),
        ("check", [*WORK, ask("*Lint it"), check("lint", "shop")]),
        ("read", [ask("*Why so cheap?"), read(PATH), ask("Chat"), *WORK]),
        ("named", [ask("*Is bikes.py slow?"), *WORK]),
        ("named", [*WORK, ask("*Who calls rent()?")]),
        ("named", [ask("*Too cheap"), say("Look at MAX_DAYS."), *WORK]),
        ("named", [ask("*History?"), call(command="git log -- ./shop/bikes.py"), *WORK]),
        ("proposal", [ask("*Too cheap"), say("Return a weekend rate, days and insurance."), *WORK]),
        ("proposal", [ask("*Too cheap"), say("Add insurance?"), ask("ja, mach das bitte"), edit()]),
        ("proposal", [ask("*Zu billig"), say("Soll ich es erhöhen?"), ask("ja"), edit()]),
        ("proposal", [ask("*Too cheap"), say("1. Wait\n2. Raise"), ask("let's do 2 pls"), edit()]),
        ("proposal", [ask("*Too cheap"), say(OFFER), ask("Is 2 fair?"), ask("do 2"), edit()]),
        ("named", [ask("*Who wrote it?"), history("git log -p shop/bikes.py"), *WORK]),
        ("proposal", [ask("*Charge insurance"), ask("in cents"), edit()]),
        ("proposal", [ask("*How?"), say(PLAN), ask("Chat"), ask("Go"), edit()]),
        ("named", [*WORK, ask("*Too cheap", before_work=True), say("Look at MAX_DAYS.")]),
    ],
)
def test_a_turn_that_belongs(tie, story):
    assert tie_of_marked(*story) == tie


@pytest.mark.parametrize(
    "story",
    [
        [DENTIST, say("Dear dentist."), *WORK],
        [DENTIST, ask("Do the work"), edit()],
        [DENTIST, say("Dear dentist, in two days. Shorter?"), *WORK],
        [DENTIST, say("Dear dentist. Shorter?"), ask("Tidy up"), edit()],
        [DENTIST, say("Dear dentist. Shorter?"), ask("Now fix the lint errors"), edit()],
        [*WORK, DENTIST, say("Shorter?"), ask("continue"), edit()],
        [*WORK, DENTIST, say("Dear dentist. Shall I commit bikes.py now?")],
        [ask("*My rent is due, and the fine"), say("Pay it."), *WORK],
        [DENTIST, read("README.md"), read(PATH, ATTACHED), *WORK],
        [DENTIST, call(pattern="dentist", hits=[Span(path=PATH)]), *WORK],
        [DENTIST, check(), *WORK],
        [DENTIST, say("Dear dentist. Shorter?"), ask("/fix-issue"), edit()],
        [DENTIST, say("Dear dentist, in two days. Shorter?"), ask("Raise it to four"), edit()],
        [DENTIST, say(OFFER), ask("Is the shop open?"), ask("Charge 2 more"), edit()],
        [DENTIST, say(OFFER), ask("Is 2 polite?"), ask("Make the rent 2 a day"), edit()],
        [DENTIST, say(OFFER[:-6]), ask("Is 2 polite?"), ask("do 2"), edit()],
        [DENTIST, say(OFFER), ask("Fix the first bug in the tracker"), edit()],
        [ask("*Is my colleague slow?"), history("git log -p --author=them"), *WORK],
        [*WORK, DENTIST, check("lint", "letters")],
        [*WORK, ask("A logo"), OTHER_FILE, ask("*Test it"), check(scope="tests")],
        [ask("*Try"), edit(OLD, OLD.replace("return 1", "return stashed")), *WORK],
        [DENTIST, say("Dear dentist."), ask(None, origin="system"), edit()],
        [ask("*How?"), say(PLAN[:40]), ask("Chat"), ask("Go"), edit()],
        [ask("*How?"), say(PLAN), ask("A logo"), OTHER_FILE, ask("Go"), edit()],
        [*WORK, ask("*A logo like bikes.py"), read(PATH), OTHER_FILE, check()],
        [*WORK, ask("*Not staged"), edit(NEW, NEW.replace("return 1", "return private"))],
        [
            ask("Delegate"),
            ask("Do", origin="agent", session="child"),
            DENTIST,
            edit(session="child"),
        ],
        [
            ask("Build"),
            call(background=True),
            DENTIST,
            say("Dear."),
            ask(None, origin="system"),
            edit(),
        ],
    ],
)
def test_a_turn_of_other_work(story):
    assert tie_of_marked(*story) is None


@pytest.mark.parametrize(("reply", "asks"), [("Now make it 2", True), ("ok do 2", False)])
def test_a_number_that_a_sentence_sets_is_no_pick(reply, asks):
    assert Written("return days * 2", str).has_the_number_of(reply) is asks


def test_other_work_keeps_its_lines_and_only_a_servers_words_on_the_commit():
    def item(message, mapping):
        return Diagnostic(
            path=PATH, line=1, severity="error", key="k", message=message, mapping=mapping
        )

    diagnostics = {"path": PATH, "items": [item("Kept", "exact"), item("Gone", "gone")]}
    story = [
        *WORK,
        ask("Gone", skill="gone"),
        call(command="Gone", pattern="Gone", skill="gone", reads=[Span(path="a", lines=[(1, 2)])]),
        (Diagnostics, diagnostics),
        (Annotation, {"summary": "Gone"}),
        (Annotation, {"summary": "By hand", "by": "person"}),
        say("Gone"),
    ]

    kept = only_own_words(steps_of(story), ROOT, INFO, TEXTS)

    words = [text for step in kept for text in free_texts(step)]
    assert words == ["Raise the rent", "Done.", "Kept", "By hand"]
    assert "gone" not in [getattr(step, "skill", None) for step in kept]
    assert (kept[3].withheld, kept[4].reads[0].lines) == ("other-work", [(1, 2)])
    assert only_own_words(kept, ROOT, INFO, TEXTS) == kept

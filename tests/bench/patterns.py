"""Whether any reader of recorded text takes more than linear time on a long line.

The lines repeat pieces of the product's own patterns, which is what makes a pattern backtrack.
"""

import ast
import re
from itertools import product

from lsprotocol.types import Hover

from lsp_recorder.agents.codex.scripts import calls_in, prints_in_order, results_in
from lsp_recorder.agents.hook_events import failure_of
from lsp_recorder.agents.printed_places import places_in
from lsp_recorder.agents.typed_text import typed_in
from lsp_recorder.insights import words
from lsp_recorder.languages.file_kinds import is_testable
from lsp_recorder.model.events import Call
from lsp_recorder.privacy.path_names import portable_name
from lsp_recorder.privacy.redact import Redactor, secret_spans
from lsp_recorder.reasons.option_numbers import picked_by_number
from lsp_recorder.reasons.replies import choice_in, last_question
from lsp_recorder.reasons.split import passages_in
from lsp_recorder.reasons.words import Work
from lsp_recorder.record.claims import claims_in, claims_in_answer
from lsp_recorder.record.timeline.path_areas import area_of, scope_of
from lsp_recorder.render.as_csv import as_csv
from lsp_recorder.render.markdown import escaped, fence
from lsp_recorder.shell.checks.places import files_named
from lsp_recorder.shell.checks.printed import read_output
from lsp_recorder.shell.checks.recognise import Command
from lsp_recorder.shell.checks.tally import clean
from lsp_recorder.shell.output_lines import Output
from lsp_recorder.shell.reads import Search, reads_of
from lsp_recorder.shell.syntax import parse
from lsp_recorder.wire.answers import signature
from lsp_recorder.wire.framing import Framer
from tests.bench.measure import row, timed
from tests.support.world import ROOT

SCREEN, SHORT, LONG = 1000, 20_000, 200_000
FILLERS = ["", *" a1-/.\"'=:\n\t`\\(", "a ", "a|", "a/", "a.", "1 "]
CHECK_READERS = ("output_of_tests", "output_of_others", "printed", "tally")
READERS = {
    "privacy/redact.py": lambda text: Redactor([], []).text(text),
    "privacy/known_shapes.py": secret_spans,
    "privacy/named_values.py": secret_spans,
    "privacy/lone_values.py": secret_spans,
    "privacy/secret_names.py": secret_spans,
    "agents/typed_text.py": typed_in,
    "reasons/words.py": Work([]).is_about,
    "reasons/split.py": passages_in,
    "reasons/replies.py": lambda text: (choice_in("2", text, Work([])), last_question(text)),
    "reasons/option_numbers.py": lambda text: picked_by_number(text, {"1": "", "2": ""}),
    "privacy/value_looks.py": lambda text: secret_spans(f"key={text}"),
    "privacy/path_names.py": portable_name,
    "record/timeline/path_areas.py": lambda text: (area_of(text), scope_of([text])),
    **dict.fromkeys(
        [f"shell/checks/{name}.py" for name in CHECK_READERS],
        lambda text: read_output([Command("any", "/none", unknown="any")], clean(text)),
    ),
    "shell/checks/places.py": lambda text: files_named(clean(text)),
    "agents/codex/scripts.py": lambda text: (
        calls_in(text),
        prints_in_order(text),
        results_in([text], 1),
    ),
    "shell/reads.py": lambda text: [
        read.lines(9) for read in reads_of(parse(f"sed -n '{text}' a", "/none"))[0]
    ],
    "shell/syntax.py": lambda text: parse(text, "/none"),
    "shell/output_lines.py": lambda text: Output(text).of_search(
        Search("", "/none"), lambda _: None
    ),
    "agents/hook_events.py": lambda text: (
        failure_of(text),
        places_in(text, Call("", "", "", "lookup", "/none")),
    ),
    "record/claims.py": lambda text: [
        *claims_in(text),
        *claims_in_answer("regressions", text),
        *claims_in_answer("tests", text),
    ],
    "languages/file_kinds.py": is_testable,
    "insights/words.py": lambda text: words.indexed([text]),
    "render/markdown.py": lambda text: (escaped(text), fence(text)),
    "render/as_csv.py": lambda text: as_csv("a", [{"a": text}]),
    "wire/answers.py": lambda text: signature(Hover(text)),
    "wire/framing.py": lambda text: list(Framer().feed(text.encode())),
}


def pieces_of(module):
    """The runs of plain text in the module's strings that look like patterns."""
    tree = ast.parse((ROOT / "lsp_recorder" / module).read_text())
    strings = (
        n.value
        for n in ast.walk(tree)
        if isinstance(n, ast.Constant) and isinstance(n.value, str | bytes)
    )
    patterns = (text for text in map(str, strings) if re.search(r"\\|\(\?|\||\[\^", text))
    plain = (
        re.sub(r"\\([^a-zA-Z])", r"\1", re.sub(r"\\[a-zA-Z]|\(\?[:=!<i]*|\{[\d,]*\}", "|", text))
        for text in patterns
    )
    return {"", *(piece for text in plain for piece in re.findall(r"[^|()\[\]?*+^$]{2,}", text))}


def lines_from(piece, filler):
    yield lambda size: ((piece + filler or "a") * size)[:size] + "\0"
    yield lambda size: piece + (filler * size)[:size] + "\0"


def worst_for(module, read):
    def took(make, size, tries=2):
        return min(timed(lambda: read(make(size))) for _ in range(tries))

    read("warm")
    makers = [make for pair in product(pieces_of(module), FILLERS) for make in lines_from(*pair)]
    slowest = sorted(makers, key=lambda make: took(make, SCREEN, 1))[-6:]
    make = max(slowest, key=lambda make: took(make, LONG))
    row(
        f"{module}, worst of {len(makers)}: {make(12)[:12]!a}",
        took(make, LONG),
        took(make, SHORT),
        20,
    )


def run(world):
    for module, read in READERS.items():
        worst_for(module, read)

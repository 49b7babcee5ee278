"""Each target takes bytes through one parser and on to a report. Any exception is a fault.

So is one that the product catches and logs as its own. A target that reads messages gives its steps.
"""

import json
import shutil
import time
from contextlib import suppress
from pathlib import Path

from lsp_recorder.agents.registry import READERS
from lsp_recorder.agents.transcript import Saved
from lsp_recorder.capture import inbox
from lsp_recorder.capture.spool import CLIENT, END, SERVER
from lsp_recorder.git.history import CommitInfo
from lsp_recorder.importing.find_sessions import Found
from lsp_recorder.importing.past_commits import PastCommits
from lsp_recorder.importing.read_session import UnreadableTranscriptError, read_session
from lsp_recorder.insights.index import body_of
from lsp_recorder.insights.turns import turns_in
from lsp_recorder.model.base import json_line, parse_line
from lsp_recorder.model.dialect import Dialect
from lsp_recorder.model.events import Call, CallEnded
from lsp_recorder.model.notes import Note
from lsp_recorder.model.steps import step_from
from lsp_recorder.record.ingest.digest_hooks import digest
from lsp_recorder.record.notes.read import combined, record_of
from lsp_recorder.record.query.by_name import unmapped_record
from lsp_recorder.record.timeline.activity import entries_of
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.as_json import dumps, report_json
from lsp_recorder.render.markdown import as_markdown
from lsp_recorder.render.summary import summary_of
from lsp_recorder.render.text import as_text
from lsp_recorder.render.timeline import timeline_of
from lsp_recorder.review.evidence import add_own_findings
from lsp_recorder.shell.checks.printed import read_output
from lsp_recorder.shell.checks.recognise import Command, recognise
from lsp_recorder.shell.checks.runs import runs_in
from lsp_recorder.shell.checks.scope import scope_of
from lsp_recorder.shell.checks.tally import clean
from lsp_recorder.shell.reads import reads_of
from lsp_recorder.shell.syntax import parse
from lsp_recorder.shell.writes import writes_in
from lsp_recorder.store.error_log import logged
from lsp_recorder.wire.conversation import Conversation
from lsp_recorder.wire.documents import OnDisk
from lsp_recorder.wire.framing import Framer, LineFramer
from tests.support.wire import frame, span
from tests.support.world import ROOT

FIXTURES = ROOT / "fixtures"
TEXT = "def total():\r\n    '😀'; return 1\n"


def lines_of(*values):
    return b"".join(json.dumps(value).encode() + b"\n" for value in values)


def pairs_in(data):
    """Lines of the form [name, message]."""
    for line in data.split(b"\n"):
        match (parse_line(b'{"pair":%b}' % line) or {}).get("pair"):
            case [str(name), dict(message)]:
                yield name, message


TASK_FILES = {
    "package.json": b'{"scripts": {"a": "npm run b && tsc", "b": "jest"}}',
    "Makefile": b"X = go\na: b\n\t$(X) test\nb:\n\tmake a\n",
    "justfile": b"a x: b\n  pytest {{x}}\n",
    "mise.toml": b"[tasks.a]\ndepends = ['b*']\ndir = 'x'\nrun = ['pytest']\n",
    "Taskfile.yml": b"tasks:\n  a: &a\n    cmds: [{task: b}, mypy]\n  b: *a\n",
    "tox.ini": b"[testenv:a]\ncommands = pytest\n",
    "noxfile.py": b"def a(s):\n    s.run('pytest')\n",
    "pyproject.toml": b"[tool.poe.tasks]\na = ['b', {cmd = 'mypy'}]\n",
}


def show(record):
    add_own_findings(record, list)
    outline = summary_of(record, in_full=True)
    outline.sections.append(timeline_of(record))
    for text in (as_markdown(outline), as_text(outline, 80), dumps(report_json(record))):
        assert b"\x1b[2J" not in text.encode()


class OneText:
    resolve = staticmethod(str)

    def read(self, path):
        return OnDisk(TEXT.encode(), 0)

    def keep(self, path, content):
        return "0" * 40


def converse(chunks):
    conversation = Conversation("run", "server", Dialect(), OneText(), 1, "/")
    for side, data in [*chunks, (END, b"")]:
        conversation.feed(2, side, data)
    bugs = conversation.take_bugs()
    assert not bugs, bugs[0]

    steps = conversation.ledger.take_steps()
    for step in steps:  # a journal must be able to read it back
        step_from(parse_line(json_line(step.model_dump(warnings="error"))))
    return steps


class Targets:
    """`root` is a scratch repository."""

    def __init__(self, root):
        self.workspace = Workspace.at(root)
        Path(root, "cart.py").write_text(TEXT)

    def frames(self, data):
        size = 1 + data[0] if data else 1
        for kind in (Framer, LineFramer):
            whole, pieces = kind(), kind()
            cut = [
                body for n in range(0, len(data), size) for body in pieces.feed(data[n : n + size])
            ]
            assert [b for b in cut if isinstance(b, bytes)] == [
                b for b in whole.feed(data) if isinstance(b, bytes)
            ]
        converse([(CLIENT, data), (SERVER, data)])

    def lsp(self, data):
        return converse(
            (CLIENT if side == "c" else SERVER, frame(json.dumps(m).encode()))
            for side, m in pairs_in(data)
        )

    def tsserver(self, data):
        return converse(
            (CLIENT, lines_of(m)) if side == "c" else (SERVER, frame(json.dumps(m).encode()))
            for side, m in pairs_in(data)
        )

    def hooks(self, data):
        for agent, payload in pairs_in(data):
            if agent in READERS:
                self._post(agent, payload | {"session_id": "s", "transcript_path": None})
        return self._digest()

    def transcripts(self, data):
        pairs = [(agent, row) for agent, row in pairs_in(data) if agent in READERS]
        if pairs:
            agent, rows = pairs[0][0], [row for _, row in pairs]
            file = self.workspace.repo.root / "a/b/c/d/transcript"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(lines_of(*rows))
            self._post(
                agent,
                {
                    "session_id": "s",
                    "hook_event_name": "SessionStart",
                    "transcript_path": str(file),
                },
                1,
            )
            root = str(self.workspace.repo.root)
            found = Found(READERS[agent], Saved("s", file, "", root), root)
            with suppress(UnreadableTranscriptError):
                read_session(self.workspace, found, PastCommits(self.workspace, 0))
            return self._digest()
        return []

    def notes(self, data):
        note = Note.parse(data)
        assert Note.parse(note.encode(), data).encode() == note.encode()
        record = record_of(note, CommitInfo("0" * 40, [], 0, "", "", []))
        show(combined([record]))
        list(map(body_of, turns_in(record.steps, {})))

    def test_output(self, data):
        text = clean(data.decode(errors="replace"))
        read_output([Command("any", "/none", unknown="any")], text)

    def commands(self, data):
        # With no slash, a glob cannot lead out of the scratch repository.
        line = data.decode(errors="replace").replace("/", "|").replace("~", "-").replace("..", ".")
        script = parse(line, str(self.workspace.repo.root))
        writes_in(script)
        for read in reads_of(script)[0]:
            read.lines(9)
        call = Call("", "", "Bash", "shell", "/none")
        for status in (0, 1):
            for run in runs_in(script, CallEnded(call, "ok", status, output=line), {})[0]:
                list(map(scope_of, run.command.uses))

    def task_files(self, data):
        root = self.workspace.repo.root / "tasks"
        root.mkdir(exist_ok=True)
        for name in TASK_FILES:
            (root / name).write_bytes(data.replace(b"/", b"|").replace(b"..", b"."))
        for runner in ("npm run", "make", "just", "mise run", "task", "tox -e", "nox -s", "poe"):
            recognise(parse(f"{runner} a", str(root)).pipelines[0][0], {})

    def _post(self, agent, payload, when=None):
        when = when or time.time()
        event = {"agent": agent, "session": "s", "time": when, "file_time": when, "views": []}
        text = json.dumps(payload).replace("/home/dev/shop", str(self.workspace.repo.root))
        inbox.post(f"{self.workspace.store.path}/inbox", event | {"payload": text.encode()})

    def _digest(self):
        store = self.workspace.store
        try:
            list(digest(self.workspace))
            bugs = logged(store.path, "bug")
            assert not bugs, bugs[0]
            folder = store.session("s")
            assert not folder.read().unreadable and not store.misses()
            assert not folder.last_active() or folder.state().started, (
                "the state cannot be read back"
            )
            timeline = load_timeline(self.workspace, folder)
            list(entries_of(timeline))
            show(unmapped_record(self.workspace, timeline))
            return timeline.steps
        finally:
            shutil.rmtree(store.path, ignore_errors=True)


def _lsp_seeds():
    uri, at = "file:///a.py", {"line": 1, "character": 6}
    item = {
        "name": "total",
        "kind": 12,
        "uri": uri,
        "range": span(0, 0),
        "selectionRange": span(0, 4),
    }
    opened = {"textDocument": {"uri": uri, "languageId": "python", "version": 1, "text": TEXT}}
    change = {
        "textDocument": {"uri": uri, "version": 2},
        "contentChanges": [{"range": span(1, 5), "text": "x"}],
    }
    complaints = {
        "uri": uri,
        "version": 2,
        "diagnostics": [{"range": span(0, 0), "message": "m", "severity": 1, "code": 7}],
    }
    start = [
        ["c", {"id": 0, "method": "initialize", "params": {"processId": 1}}],
        [
            "s",
            {
                "id": 0,
                "result": {
                    "capabilities": {"positionEncoding": "utf-8"},
                    "serverInfo": {"version": "1.2"},
                },
            },
        ],
        ["c", {"method": "textDocument/didOpen", "params": opened}],
        ["c", {"method": "textDocument/didChange", "params": change}],
        ["s", {"method": "textDocument/publishDiagnostics", "params": complaints}],
    ]
    params = {
        "textDocument": {"uri": uri},
        "position": at,
        "context": {"includeDeclaration": True},
        "item": item,
        "query": "t",
    }
    for method, answer in (
        ("textDocument/references", {"result": [{"uri": uri, "range": span(0, 4)}]}),
        (
            "textDocument/hover",
            {"result": {"contents": {"kind": "markdown", "value": "```\nf()\n```"}}},
        ),
        ("textDocument/documentSymbol", {"result": [item | {"children": [item]}]}),
        ("callHierarchy/incomingCalls", {"result": [{"from": item, "fromRanges": [span(1, 0)]}]}),
        (
            "textDocument/diagnostic",
            {"result": {"kind": "full", "items": complaints["diagnostics"]}},
        ),
        ("workspace/symbol", {"error": {"code": -32800, "message": "no"}}),
    ):
        yield lines_of(
            *start, ["c", {"id": 1, "method": method, "params": params}], ["s", {"id": 1, **answer}]
        )


def _tsserver_seeds():
    at = {"line": 1, "offset": 5}
    place, file = {"file": "a.ts", "start": at, "name": "total"}, {"file": "a.ts", **at}
    edit = {"fileName": "a.ts", "textChanges": [{"start": at, "end": at, "newText": "x"}]}
    start = [
        ["c", {"seq": 0, "command": "open", "arguments": {"file": "a.ts", "fileContent": TEXT}}],
        ["c", {"seq": 1, "command": "updateOpen", "arguments": {"changedFiles": [edit]}}],
    ]
    for command, body in (
        ("references", {"refs": [place]}),
        ("quickinfo", {"displayString": "f()"}),
        ("navtree", {"childItems": [{"text": "f", "spans": [place]}]}),
        ("provideCallHierarchyIncomingCalls", [{"from": place, "fromSpans": [place]}]),
        ("semanticDiagnosticsSync", [{"start": at, "category": "error", "text": "m", "code": 1}]),
    ):
        answer = {"request_seq": 2, "command": command, "success": True, "body": body}
        yield lines_of(
            *start,
            ["c", {"seq": 2, "command": command, "arguments": file | {"searchValue": "t"}}],
            ["s", answer],
        )


def _windows(path, size):
    rows = path.read_bytes().splitlines(keepends=True)
    return [b"".join(rows[n : n + size]) for n in range(len(rows))]


SEEDS = {
    "frames": [frame({"id": 1}) * 2, b"Content-Type: x\r\n" + frame(b"{}"), b'{"seq":1}\n'],
    "lsp": list(_lsp_seeds()),
    "tsserver": list(_tsserver_seeds()),
    "hooks": _windows(FIXTURES / "messages/hooks.jsonl", 2),
    "transcripts": _windows(FIXTURES / "messages/transcripts.jsonl", 2),
    "notes": _windows(FIXTURES / "format-1/notes/lsp-recorder-process", 3),
    "task_files": list(TASK_FILES.values()),
    "test_output": [path.read_bytes() for path in sorted(FIXTURES.glob("*-output/*"))],
    "commands": [
        b"cd a && sed -n '1,5p;$p' cart.py | head -n 3 > b; git -C x commit -m \"$(cat <<E\nm\nE\n)\"",
        b"timeout 5 uv run pytest -k x 2>&1 | tail -n +2 || bash -c 'rg -e x -g *.py' & npm run test",
    ],
}

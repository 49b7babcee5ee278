"""One scenario on every server: exact locations in non-ASCII text and odd names, then review and replay."""

import json
import subprocess
import time

import pytest

from tests.support.player import Player
from tests.support.servers import SERVERS, offer_server
from tests.support.wire import Client, read_frame
from tests.support.world import NEWER_BIN, NODE_BIN, RECORDER, steps

ODD = "a b@c+d(e)é日,&="
# For each language: the definition's file and its changed form, the caller, and the project's files.
# The call is on line 3, after a comment or string of the same length everywhere.
LANGUAGES = {
    "py": (
        "lib.py",
        "def total(): ...\n",
        "def total(a): ...\n",
        'import lib\r\n\r\n"😀日本"; lib.total()\r\n',
        {"pyrefly.toml": ""},
    ),
    "ts": (
        "lib.ts",
        "export function total() {}\n",
        "export function total(a: 1) {}\n",
        'import * as lib from "./lib";\r\n\r\n"😀日本"; lib.total();\r\n',
        {"tsconfig.json": "{}"},
    ),
    "go": (
        "lib.go",
        "package m; func total() {}\n",
        "package m; func total(a int) {}\n",
        "package m\r\nfunc f() {\r\n/* 😀日本 */  total()\r\n}\r\n",
        {"go.mod": "module m\ngo 1.20\n"},
    ),
    "c": (
        "lib.h",
        "static void total(void) {}\n",
        "static void total(int a) {}\n",
        '#include "lib.h"\r\nvoid f(void) {\r\n/* 😀日本 */  total();\r\n}\r\n',
        {"compile_flags.txt": "-std=c11\n"},
    ),
    "rs": (
        "lib.rs",
        f'pub fn total() {{}}\n#[path = "{ODD}.rs"]\nmod odd;\n',
        f'pub fn total(_a: u8) {{}}\n#[path = "{ODD}.rs"]\nmod odd;\n',
        "use crate::*;\r\nfn f() {\r\n/* 😀日本 */  total();\r\n}\r\n",
        {
            "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n[lib]\npath = "lib.rs"\n',
            ".gitignore": "target\nCargo.lock\n",
        },
    ),
}


def exact(place):
    return place["path"], place["line"], place["column"]


@pytest.mark.parametrize(("language", "command"), SERVERS)
def test_every_server(world, language, command):
    library, old, new, text, more = LANGUAGES[language]
    caller, program = f"{ODD}.{language}", offer_server(world, command)
    project = world.project(files={library: old, caller: text, **more})
    column = text.split("\n")[2].index("total")
    offered = {
        "general": {"positionEncodings": ["utf-8", "utf-16"]},
        "window": {"workDoneProgress": True},
        "textDocument": {"publishDiagnostics": {}},
    }
    with Client(project, command.split(), offered) as client:
        client.open(caller)
        client.open(library, language="c" if language == "c" else None)
        # While rust-analyzer loads its crates, it can answer one question and not the next.
        for _ in range(120):
            uses = client.ask("references", library, 0, old.index("total")) or []
            starts = [use["range"]["start"] for use in uses if use["range"]["start"]["line"] == 2]
            if starts and client.ask("definition", caller, 2, starts[0]["character"]):
                break
            time.sleep(0.5)
        client.save(library, new)
    project.commit()

    *_, references, definition = steps(project.report("HEAD"), "lookup")
    assert (caller, 3, column + 1) in map(exact, references["results"])
    assert (definition["symbol"], exact(definition["at"])) == ("total", (caller, 3, column + 1))
    assert [exact(place) for place in definition["results"]] == [
        (library, 1, old.index("total") + 1)
    ]

    assert [each["result"] for each in project.json("replay", status=None)["lookups"]][-2:] == [
        "confirmed"
    ] * 2
    review = project.json("review")
    assert [(f["path"], f["line"]) for f in review["findings"] if f["kind"] == "new-error"] == [
        (caller, 3)
    ] * (program != "jedi-language-server")
    callers = [(c["path"], c["line"]) for symbol in review["symbols"] for c in symbol["callers"]]
    assert callers == [(caller, 3)] * (language != "c")


@pytest.mark.matrix
def test_native_tsserver_gives_the_same_steps(world):
    library, old, _, text, more = LANGUAGES["ts"]
    caller = f"{ODD}.ts"
    project = world.project(files={library: old, caller: text, **more})
    command = [
        RECORDER,
        "proxy",
        "--",
        NODE_BIN / "tsserver",
        "--disableAutomaticTypingAcquisition",
    ]
    with subprocess.Popen(
        command, cwd=project.root, env=world.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:

        def ask(name, until=None, **arguments):
            ask.count = getattr(ask, "count", 0) + 1
            server.stdin.write(
                json.dumps(
                    {"seq": ask.count, "type": "request", "command": name, "arguments": arguments}
                ).encode()
                + b"\r\n"
            )
            server.stdin.flush()
            while (message := json.loads(read_frame(server.stdout))).get(
                "request_seq"
            ) != ask.count:
                if until and message.get("event") == until:
                    return

        file, lib = (
            str(project.root / caller),
            {"file": str(project.root / library), "line": 1, "offset": 17},
        )
        ask("open", file=file)
        ask("semanticDiagnosticsSync", file=file)
        ask(
            "change", file=file, line=1, offset=1, endLine=1, endOffset=1, insertString="// moved\n"
        )
        edits = [
            {"start": {"line": n, "offset": 1}, "end": {"line": n, "offset": 1}, "newText": new}
            for n, new in ((2, "\n"), (3, "oops;"))
        ]
        ask("updateOpen", changedFiles=[{"fileName": file, "textChanges": edits}])
        for name in ("definitionAndBoundSpan", "quickinfo"):
            ask(name, file=file, line=5, offset=13)
        ask("quickinfo", file=file, line=2, offset=1)
        for name in ("references", "provideCallHierarchyIncomingCalls"):
            ask(name, **lib)
        ask("navtree", file=lib["file"])
        ask("geterr", until="requestCompleted", files=[file], delay=0)
    report = project.report()
    definition, hover, nothing, references, calls, outline = steps(report, "lookup")
    assert (exact(definition["at"]), [exact(p) for p in definition["results"]]) == (
        (caller, 5, 12),
        [(library, 1, 17)],
    )
    assert (hover["op"], hover["signature"], nothing["status"]) == (
        "hover",
        "function total(): void",
        "answered",
    )
    assert (caller, 5, 12) in map(exact, references["results"])
    assert (calls["op"], [exact(p) for p in calls["results"]]) == (
        "incomingCalls",
        [(caller, 5, 12)],
    )
    assert [place["name"] for place in outline["results"]] == ["total"]
    assert [(exact(d), d["origin"], d["code"]) for d in report["process"]["diagnostics"]] == [
        ((caller, 4, 1), "edit", "2304")
    ]

    world.offer("typescript-language-server")  # it asks on tsserver's behalf
    project.cli("init")
    project.write(caller, "// moved\n\n" + text.replace("\r\n", "\r\noops;", 1))
    project.commit()
    replayed = {
        each["op"]: each["result"] for each in project.json("replay", status=None)["lookups"]
    }
    assert [replayed[op] for op in ("definition", "references", "incomingCalls")] == [
        "confirmed"
    ] * 3


@pytest.mark.matrix
def test_the_projects_own_typescript_7_and_a_users_row_are_chosen(world):
    world.offer("typescript-language-server", "pyright-langserver", "ty")
    project = world.project(files={"a.ts": "", "ty.toml": "", ".gitignore": "node_modules\n"})
    assert project.json("status")["servers"] == ["ty", "typescript-language-server"]
    project.sh(f"mkdir -p node_modules/.bin && ln -s {NEWER_BIN}/tsc node_modules/.bin")
    project.configure(
        '[[servers]]\nname = "mine"\ncommand = ["pyright-langserver", "--stdio"]\nextensions = {".py" = "python"}'
    )
    assert project.json("status")["servers"] == ["mine", "typescript-7"]
    Player(project).write("b.py", "print(undefined)\n")
    project.commit()
    assert [f["path"] for f in project.json("review")["findings"] if f["kind"] == "new-error"] == [
        "b.py"
    ]

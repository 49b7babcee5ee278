"""What the proxy adds to LSP traffic, with recording on."""

import shutil
import socket
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

import psutil

from tests.bench import server
from tests.bench.measure import in_turns, row, run_time
from tests.support.wire import frame, read_frame
from tests.support.world import RECORDER, eventually

ROUNDS = 6
SERVER = [sys.executable, "-S", server.__file__]


class Peer:
    """A client with no threads and no parsing, so that it adds as little as it can."""

    def __init__(self, project, command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=project.root, env=project.world.env, **pipes)
        self.count = 0
        self.at = {
            "textDocument": {"uri": (project.root / "sample.py").as_uri()},
            "position": {"line": 0, "character": 1},
        }

    def notify(self, method, params, **more):
        self.process.stdin.write(frame({"method": method, "params": params, **more}))
        self.process.stdin.flush()

    def ask(self, method, params, pause=0.0):
        time.sleep(pause)
        self.count += 1
        began = time.perf_counter()
        self.notify(method, params, id=self.count)
        assert read_frame(self.process.stdout), f"no answer to {method}"
        return time.perf_counter() - began

    def small(self, pause):
        return self.ask("textDocument/definition", self.at, pause)

    def large(self, pause):
        return self.ask(
            "textDocument/references", {**self.at, "context": {"includeDeclaration": True}}, pause
        )

    def close(self):
        self.ask("shutdown", None)
        self.notify("exit", None)
        self.process.stdin.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()


def wait_for_decoders(project):
    eventually(lambda: not list(project.store.glob("spool/*")), 900)


def first_answer(project, command):
    began = time.perf_counter()
    peer = Peer(project, command)
    peer.ask(
        "initialize", {"processId": None, "rootUri": project.root.as_uri(), "capabilities": {}}
    )
    return peer, time.perf_counter() - began


def one_round(project, commands):
    """All contenders are up at once and take turns, so that the machine's moods hit all alike."""
    peers = {name: first_answer(project, command)[0] for name, command in commands.items()}
    document = {"languageId": "python", "version": 1, "text": project.read("sample.py")}
    for peer in peers.values():
        peer.notify("initialized", {})
        peer.notify("textDocument/didOpen", {"textDocument": peer.at["textDocument"] | document})
        peer.large(0)
    time.sleep(3)
    figures = {name: {"small": [], "large": [], "behind": []} for name in peers}
    for _ in range(8):
        for name, peer in peers.items():
            figures[name]["small"] += [peer.small(0.002) for _ in range(50)]
            figures[name]["large"].append(peer.large(0.1))
            figures[name]["behind"].append(max(peer.small(0.001) for _ in range(50)))
            time.sleep(0.6)  # for our decoder, which would otherwise slow the next contender
    for peer in peers.values():
        peer.close()
    wait_for_decoders(project)
    return figures


def start_time(project, command):
    peer, start = first_answer(project, command)
    peer.close()
    time.sleep(0.1)
    wait_for_decoders(project)
    return start


@contextmanager
def devtools(world):
    """The prefix that records through lsp-devtools, with its recorder listening on loopback."""
    if not (program := shutil.which("lsp-devtools")):
        print("lsp-devtools is not on PATH, and is left out.")
        yield None
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    record = [
        program,
        "record",
        "--bind",
        "127.0.0.1",
        "-p",
        port,
        "--to-file",
        world.folder / "devtools.json",
    ]
    with subprocess.Popen(
        record, env=world.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as recorder:
        try:
            eventually(lambda: psutil.Process(recorder.pid).net_connections())
            yield [program, "agent", "--host", "127.0.0.1", "-p", port, "--"]
        finally:
            recorder.kill()
    assert (world.folder / "devtools.json").stat().st_size > 10**6, "lsp-devtools did not record"


def run(world):
    project = world.project(files={"sample.py": "total = 1\n" * server.LINES})
    installed = [project.store / "launcher", "proxy", "--", *SERVER]
    cat = ["sh", "-c", 'cat | "$@" | cat', "sh", *SERVER]
    commands = {"cat": cat, "ours": installed, "control": cat}
    with devtools(world) as rival:
        commands |= {"lsp-devtools": [*rival, *SERVER]} if rival else {}
        rounds = [one_round(project, commands) for _ in range(ROUNDS)]
        contenders = {
            "direct": SERVER,
            "as installed": installed,
            "`lsp-recorder proxy`": [RECORDER, "proxy", "--", *SERVER],
            **({"lsp-devtools": commands["lsp-devtools"]} if rival else {}),
        }
        measures = {name: partial(start_time, project, each) for name, each in contenders.items()}
        recorded = project.json("sessions", "-n", "1")["sessions"][0]["totals"]["lookups"]
        starts = in_turns(41, **measures)
    assert recorded == 809, f"recording was not on: {recorded} lookups"
    for key, what, unit in (
        ("small", "Small round trip", "µs"),
        ("large", "10,000 locations", "ms"),
        ("behind", "Slowest of 50 small behind a large one", "µs"),
    ):
        medians = {n: statistics.median(x for r in rounds for x in r[n][key]) for n in commands}
        row(f"{what} / cat|server|cat", medians["ours"], medians["cat"], 1.2, unit)
        row("  the noise: cat|server|cat again", medians["control"], medians["cat"], None, unit)
        if rival:
            row("  lsp-devtools", medians["lsp-devtools"], medians["cat"], None, unit)
    for name in list(starts)[1:]:
        row(
            f"First answer, {name} / direct",
            starts[name],
            starts["direct"],
            None if name == "lsp-devtools" else 1.5,
        )
    floor = in_turns(21, python=lambda: run_time(project, sys.executable, "-I", "-S", "-c", "pass"))
    row(
        "  the floor: direct, after an empty `python -I -S`",
        starts["direct"] + floor["python"],
        starts["direct"],
        None,
    )

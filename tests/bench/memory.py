"""The memory of the relay and the decoder, after a gigabyte of traffic."""

import subprocess
import sys
import time

from tests.bench import server
from tests.bench.measure import row
from tests.bench.relay import SERVER, first_answer, wait_for_decoders
from tests.support.wire import frame, read_frame
from tests.support.world import eventually, helper_of

TRAFFIC = 10**9


def resident(pid, figure="VmRSS"):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith(figure))


def run(world):
    project = world.project(files={"sample.py": "total = 1\n" * server.LINES})
    peer, _ = first_answer(project, [project.store / "launcher", "proxy", "--", *SERVER])
    document, text = peer.at["textDocument"], project.read("sample.py")
    peer.notify(
        "textDocument/didOpen",
        {"textDocument": document | {"languageId": "python", "version": 0, "text": text}},
    )
    passed, version, began = 0, 0, time.monotonic()
    while passed < TRAFFIC:  # whole texts and small answers, and now and then a large one
        version += 1
        changes = [{"text": f"{text}# {version % 50}\n"}]
        params = {"textDocument": document | {"version": version}, "contentChanges": changes}
        passed += peer.process.stdin.write(
            frame({"method": "textDocument/didChange", "params": params})
        )
        op = "definition" if version % 50 else "references"
        peer.notify(
            f"textDocument/{op}", peer.at | {"context": {"includeDeclaration": True}}, id=-version
        )
        passed += len(read_frame(peer.process.stdout))
    took = time.monotonic() - began
    relay, decoder = helper_of(project, "proxy").pid, helper_of(project, "decode").pid
    eventually(lambda: not list(project.store.glob("spool/*/*.raw")), 3600)
    idle = [sys.executable, "-c", "print(flush=True); input()"]
    with subprocess.Popen(
        idle, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=world.env
    ) as bare:
        bare.stdout.readline()
        python = resident(bare.pid)
        bare.communicate(b"\n")
    row(f"Relay after 1 GB in {took:.0f} s / a bare Python", resident(relay), python, 1.5, "MB")
    row("  at its peak", resident(relay, "VmHWM"), python, 1.5, "MB")
    row("Decoder's peak on the same / 150 MB", resident(decoder, "VmHWM"), 150e6, 1, "MB")
    peer.close()
    wait_for_decoders(project)
    journal = b"".join(path.read_bytes() for path in project.store.glob("sessions/*/*.jsonl"))
    assert b'"kind":"gap"' not in journal, "some traffic was not recorded"

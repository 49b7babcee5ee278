import os
import random
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.wire import PUPPET, PYRIGHT, Client, span
from tests.support.world import RECORDER, Project, eventually, helper_of, is_running, steps


def start(project, *server, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [RECORDER, "proxy", "--", *server]
    return subprocess.Popen(command, cwd=project.root, env=project.world.env, **pipes, **options)


def one_lookup(client):
    place = {"uri": client.uri("shop/pricing.py"), "range": span(0, 4)}
    assert client.ask("definition", "shop/cart.py", 4, 15, result=place) == place


@pytest.mark.parametrize("in_repository", [True, False])
def test_every_byte_passes_unchanged_even_when_it_is_no_protocol(world, in_repository):
    project = world.project(init=False) if in_repository else Project(world, world.home)
    noise = b"Content-Length: 99999999999\r\n\r\n" + random.Random(1).randbytes(5_000_000)
    assert start(project, "cat").communicate(noise) == (noise, b"")
    assert not (world.home / ".git").exists()


def test_the_servers_exit_status_comes_though_stdin_stays_open(project):
    with start(project, "sh", "-c", "printf last; exit 3") as proxy:
        assert proxy.wait(30) == 3
        assert proxy.stdout.read() == b"last"


def test_stderr_is_not_held_back_and_eof_reaches_the_server(project):
    with start(project, "sh", "-c", "echo hello >&2; cat >/dev/null; exit 4") as proxy:
        assert proxy.stderr.readline() == b"hello\n"
        proxy.stdin.close()
        assert proxy.wait(30) == 4


def test_a_server_that_closes_its_output_still_gets_its_input(project):
    with start(project, "sh", "-c", "exec >&-; cat > heard") as proxy:
        assert proxy.stdout.read() == b""
        proxy.stdin.write(b"late words")
    assert project.read("heard") == "late words"


def test_a_server_whose_reader_has_gone_gets_sigpipe(project):
    with start(project, "yes") as proxy:
        proxy.stdout.close()
        assert proxy.wait(30) == -signal.SIGPIPE


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_ends_the_server_and_leaves_nothing_running(project, number):
    with start(project, "sh", "-c", "echo $$; exec sleep 600") as proxy:
        server = int(proxy.stdout.readline())
        proxy.send_signal(number)
        assert proxy.wait(30) == -number
        assert not is_running(server)

        def ours():
            found = psutil.process_iter(["cwd", "status"])
            return [p for p in found if p.info["cwd"] == str(project.root)]

        eventually(lambda: not ours())


def test_the_decoder_yields_to_the_server_and_is_spared_the_agents_signals(project):
    del project.world.env["TEST_HAND_OVER"]  # which also keeps priorities as they are
    with Client(project, PUPPET) as client:
        one_lookup(client)
        running, server = eventually(lambda: helper_of(project, "decode")), client.process.pid
        eventually(lambda: running.nice() > psutil.Process(server).nice())
        assert os.getsid(running.pid) == os.getsid(server), "priority counts within a session"
        assert os.getpgid(running.pid) != os.getpgid(server)


def test_a_missing_server_gets_one_clear_message(project):
    done = project.cli("proxy", "--", "no-such-server", status=2)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert "cannot find the language server 'no-such-server'. Install it" in done.stderr
    assert "no server command" in project.cli("proxy", "--", status=2).stderr


def test_an_unwritable_store_does_not_stop_the_relay_and_status_says_so(project):
    (project.store / "spool").write_text("in the way")
    with Client(project, PUPPET) as client:
        one_lookup(client)
    eventually(lambda: "traffic was not recorded" in project.cli("status").stdout)


def test_a_proxy_inside_a_proxy_records_once(project):
    with Client(project, [RECORDER, "proxy", "--", *PUPPET]) as client:
        one_lookup(client)
    assert len(project.json("sessions")["sessions"]) == 1
    assert len(steps(project.report(), "lookup")) == 1


def test_a_shim_that_names_itself_finds_the_real_server(world, project):
    real = world.folder / "real"
    real.mkdir()
    (real / "server").write_text("#!/bin/sh\necho real\n")
    (real / "server").chmod(0o755)
    world.script("server", "exec lsp-recorder proxy -- server")
    assert project.run("server", env={"PATH": f"{world.env['PATH']}:{real}"}).stdout == "real\n"


def test_one_of_two_proxies_goes_on_when_the_other_ends(project):
    with Client(project, PUPPET) as staying:
        with Client(project, PUPPET) as leaving:
            one_lookup(leaving)
        one_lookup(staying)
        one_lookup(staying)
    assert [s["totals"]["lookups"] for s in project.json("sessions")["sessions"]] == [2, 1]
    eventually(lambda: not os.listdir(project.store / "spool"))  # it goes once it is decoded


def test_it_needs_no_init_and_keeps_its_store_private(world):
    world.offer("pyright-langserver")
    project = world.project(init=False)
    with Client(project, PYRIGHT) as client:
        client.open("shop/cart.py")
        client.ask("definition", "shop/cart.py", 4, 15)
    report = project.report()
    assert [session["agent"] for session in report["sessions"]] == ["proxy"]
    assert steps(report, "lookup")[0]["results"][0]["path"] == "shop/pricing.py"
    assert {path.stat().st_mode & 0o077 for path in (project.store, *project.store.rglob("*"))} == {
        0
    }


def test_hot_paths_load_nothing_slow(project):
    payload = '{"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}'
    for arguments in (["proxy", "--", "cat"], ["hook", "claude-code"], ["hook", "post-commit"]):
        command = [sys.executable, "-X", "importtime", "-m", "lsp_recorder", *arguments]
        loaded = {
            row.rpartition("|")[2].strip()
            for row in project.run(*command, stdin=payload).stderr.splitlines()
        }
        assert "lsp_recorder.capture.entry" in loaded
        assert not loaded & {"json", "re", "typing", "subprocess", "hashlib", "click", "pydantic"}

"""Runs our commands and the worker in forks of a process that has loaded them already.

Loading takes half a second, and most jobs a twentieth of that. A fork has the folder, environment
and streams that a new process would have, and ends with whoever asked for it. `Project.run` starts
the real program, and `World.start_for_real` the real worker.
"""

import atexit
import marshal
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from tests.support.hand_over import WORKER, keep_priority, run_in_fork


@cache
def address():
    """The first call starts the process, which ends with this one."""
    folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path must be short
    with socket.create_server(f"{folder.name}/forks", family=socket.AF_UNIX) as listener:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=listener,
            cwd=Path(__file__).parents[2],
            env={"LANG": "C.UTF-8"},
        )
    atexit.register(folder.cleanup)
    atexit.register(process.terminate)
    return f"{folder.name}/forks"


def run_forked(arguments, cwd, env, stdin, timeout):
    with ExitStack() as stack:
        files = [
            stack.enter_context(tempfile.TemporaryFile("w+", errors="surrogateescape"))
            for _ in range(3)
        ]
        files[0].write(stdin)
        files[0].seek(0)

        words, streams = ["lsp_recorder.__main__", *arguments], [f.fileno() for f in files]
        status = run_in_fork(address(), words, str(cwd), env, streams, timeout)
        for file in files:
            file.seek(0)
        return subprocess.CompletedProcess(arguments, status, files[1].read(), files[2].read())


def _serve():
    import_module("tests.support.loaded")
    os.nice = keep_priority
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener, parent = socket.socket(fileno=os.dup(0)), os.getppid()
    listener.settimeout(5)
    while os.getppid() == parent:
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            continue
        if os.fork() == 0:
            listener.close()
            try:
                _attend(connection)
            finally:
                os._exit(0)
        connection.close()


def _attend(connection):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    with connection.makefile("rb") as request:
        words, cwd, env = marshal.load(request)

    child = os.fork()
    if child == 0:
        connection.close()
        _take_place(streams, cwd, env)
        os._exit(_run(*words))
    for stream in streams:
        os.close(stream)

    def end_with_caller():
        connection.recv(1)
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGTERM)

    threading.Thread(target=end_with_caller, daemon=True).start()
    connection.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _take_place(streams, cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    time.tzset()

    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, errors="surrogateescape", closefd=False)
    sys.stdout = os.fdopen(1, "w", errors="surrogateescape", closefd=False)
    sys.stderr = os.fdopen(2, "w", errors="backslashreplace", buffering=1, closefd=False)


def _run(module, *arguments):
    sys.argv = ["lsp-recorder", *arguments]
    try:
        main = import_module(module).main
        main(list(arguments)) if module == WORKER else main()
    except SystemExit as leaving:
        return leaving.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
    return 0


if __name__ == "__main__":
    _serve()

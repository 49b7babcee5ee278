"""Runs our commands and the worker in forks of a process that has loaded them already.

Loading takes half a second, and most jobs a twentieth of that. A fork has the folder, environment
and streams that a new process would have, and ends with whoever asked for it. `Project.run` starts
the real program, and `World.start_for_real` the real worker.
"""

import atexit
import marshal
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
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
    listener, parent = socket.socket(fileno=os.dup(0)), os.getppid()
    ended, ending = socket.socketpair()
    ending.setblocking(False)
    signal.set_wakeup_fd(ending.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)

    callers = {}  # by the id of the fork that each waits for
    while os.getppid() == parent:
        for ready in select.select([listener, ended, *callers.values()], [], [], 5)[0]:
            if ready is listener:
                connection, _ = listener.accept()
                if child := _start(connection, [listener, ended, ending, *callers.values()]):
                    callers[child] = connection
            elif ready is ended:
                ended.recv(4096)
            else:
                _end_fork_of(ready, callers)
        _tell_of_ended(callers)


def _start(connection, others):
    """Gives the fork's id, or None if the caller was killed before it had asked."""
    try:
        _, streams, _, _ = socket.recv_fds(connection, 1, 3)
        with connection.makefile("rb") as request:
            words, cwd, env = marshal.load(request)
    except (EOFError, OSError):
        return None

    child = os.fork()
    if child == 0:
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for each in (connection, *others):
                each.close()
            _take_place(streams, cwd, env)
            os._exit(_run(*words))
        finally:
            os._exit(1)
    for stream in streams:
        os.close(stream)
    return child


def _end_fork_of(gone, callers):
    [child] = [child for child, connection in callers.items() if connection is gone]
    callers.pop(child).close()
    os.kill(child, signal.SIGTERM)


def _tell_of_ended(callers):
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if connection := callers.pop(ended[0], None):
                with connection, suppress(OSError):
                    connection.sendall(b"%d" % os.waitstatus_to_exitcode(ended[1]))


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

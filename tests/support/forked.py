"""Runs `lsp-recorder` in a fork of a process that has loaded it already.

Loading takes half a second, and most commands a twentieth of that. The fork has the folder,
environment and streams that a new process would have. `Project.run` starts the real program.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["__main__", "tests.support.loaded", __name__])
_STREAMS = ("stdin", "stdout", "stderr")


def run_forked(arguments, cwd, env, stdin, timeout):
    with tempfile.TemporaryDirectory() as folder:
        given, printed, complaints = (Path(folder, name) for name in _STREAMS)
        given.write_text(stdin, errors="surrogateescape")

        child = _FORKS.Process(target=_become_command, args=(arguments, cwd, env, folder))
        child.start()
        child.join(timeout)
        if child.exitcode is None:
            child.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)

        stdout, stderr = (
            file.read_text(errors="surrogateescape") for file in (printed, complaints)
        )
        return subprocess.CompletedProcess(arguments, child.exitcode, stdout, stderr)


def _become_command(arguments, cwd, env, folder):
    from lsp_recorder.__main__ import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    time.tzset()

    for number, name in enumerate(_STREAMS):
        os.dup2(os.open(f"{folder}/{name}", os.O_RDWR | os.O_CREAT), number)
    sys.stdin = os.fdopen(0, errors="surrogateescape", closefd=False)

    sys.argv = ["lsp-recorder", *arguments]
    main()

"""Has the process of `forked.py` run a program of ours. This file imports next to nothing.

`make test` puts one line in the virtual environment, by which each Python that starts in a test's
world runs this file first. So the product needs no switch.
"""

import _socket
import marshal
import os
import sys

WORKER = "lsp_recorder.cli.worker"
HOOK = (
    "import os; "
    "os.environ.get('TEST_HAND_OVER') and exec(open(os.environ['TEST_HAND_OVER']).read(), "
    "{'__name__': 'at_start'})\n"
)


def run_in_fork(address, words, cwd, env, streams, timeout=None):
    """`words` are a module and its arguments. Gives the exit status."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(address)
        numbers = b"".join(stream.to_bytes(4, sys.byteorder) for stream in streams)
        connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])
        connection.sendall(marshal.dumps((words, cwd, env)))
        connection.settimeout(timeout)
        return int(connection.recv(8))
    finally:
        connection.close()


def keep_priority(increment):
    """In place of `os.nice`, after which a test on a busy machine would wait for ever."""
    if log := os.environ.get("TEST_PRIORITY_LOG"):
        with open(log, "a") as file:
            print(increment, file=file)
    return 0


def _at_start():
    os.nice = keep_priority

    words, address = sys.orig_argv[4:], os.environ.get("TEST_FORKS")
    looks_for_its_parents = "sync" in words or "before-commit" in words
    if address and words[:1] == [WORKER] and not looks_for_its_parents:
        os._exit(run_in_fork(address, words, os.getcwd(), dict(os.environ), (0, 1, 2)))


if __name__ == "at_start":
    _at_start()
elif __name__ == "__main__":
    import sysconfig

    with open(f"{sysconfig.get_path('purelib')}/hand_over.pth", "w") as file:
        file.write(HOOK)

"""Runs the recorder and kills it just before its Nth effect: python killed.py N COUNT-FILE ARGUMENT…

A kill by the clock would mostly land in imports. With N = 0 it only counts the effects.
"""

import os
import signal
import sys

from lsp_recorder.__main__ import main

EFFECTS = (
    "os.rename",
    "os.remove",
    "os.utime",
    "os.mkdir",
    "os.truncate",
    "fcntl.flock",
    "subprocess.Popen",
    "os.posix_spawn",
)
point, tally = int(sys.argv.pop(1)), os.open(sys.argv.pop(1), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)


def watch(event, details):
    if event in EFFECTS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
        os.write(tally, b".")
        if os.fstat(tally).st_size == point:
            os.kill(os.getpid(), signal.SIGKILL)


sys.dont_write_bytecode = True
sys.addaudithook(watch)
main()

"""Starts git and our own command line, without `subprocess`."""

import os
import sys

AWAITED = "--awaited"  # tells the worker that git or an agent waits for it
_SIGKILL = 9

# Inherited from a git hook, these would point our calls at the wrong repository or author.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# The user's settings must not add to the output that we read.
PLAIN = ("-c", "log.showSignature=false", "-c", "color.ui=false", "-c", "color.grep=false")


def git_environment() -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in _INHERITED and not name.startswith("GIT_AUTHOR_")
    }
    return {**kept, "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}


def git(root: str, *arguments: str) -> str:
    """What git printed. A failure raises OSError, which a hook reports as a missed event."""
    status, output = _capture(["git", "-C", root, *PLAIN, *arguments])
    if status:
        raise OSError(f"git {arguments[0]} failed with status {status}")
    return os.fsdecode(output)


def ancestors() -> list[str]:
    """The ids of the processes above this one, the nearest first."""
    try:
        words = _capture(["ps", "-A", "-o", "pid=", "-o", "ppid="])[1].decode().split()
    except OSError:
        return []
    parents, line = dict(zip(words[::2], words[1::2], strict=True)), [str(os.getppid())]
    while line[-1] in parents:
        line.append(parents.pop(line[-1]))
    return line


def work(job: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run one of the worker's jobs to its end, and give its output."""
    return _capture(worker_command(AWAITED, job, *arguments), stdin)[1]


def start_work(job: str, *arguments: str) -> None:
    """Start a job that outlives us. It keeps none of our streams, or a caller would wait."""
    command, actions = worker_command(job, *arguments), _silence(0, 1, 2)
    try:
        os.posix_spawn(command[0], command, git_environment(), file_actions=actions, setsid=True)
    except NotImplementedError:  # a Python that was built for an old C library, as conda's is
        from subprocess import DEVNULL, Popen

        env = git_environment()
        Popen(
            command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=env, start_new_session=True
        )


def start_decoder(spool: str, stdin: int) -> None:
    """It stays in the server's session: Linux can share the processors evenly between sessions,
    and its low priority would then count for nothing."""
    command = worker_command("decode", spool)
    actions = [*_silence(1, 2), (os.POSIX_SPAWN_DUP2, stdin, 0)]
    os.posix_spawn(command[0], command, git_environment(), file_actions=actions, setpgroup=0)


def kill_group(leader: int) -> None:
    try:
        os.killpg(leader, _SIGKILL)
    except (ProcessLookupError, PermissionError):  # macOS refuses if only zombies are left
        pass


def worker_command(job: str, *arguments: str) -> list[str]:
    # -E and -P keep the recorded project's own modules out of our process.
    return [sys.executable, "-E", "-P", "-m", "lsp_recorder.cli.worker", job, *arguments]


def _silence(*streams: int) -> list[tuple[object, ...]]:
    return [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in streams]


def _capture(command: list[str], stdin: bytes = b"") -> tuple[int, bytes]:
    """A job that is given input reads all of it before it prints."""
    (source, sink), (given, giving) = os.pipe(), os.pipe()
    with open(source, "rb") as output:
        with open(giving, "wb") as feed:
            try:
                actions = [
                    *_silence(2),
                    (os.POSIX_SPAWN_DUP2, given, 0),
                    (os.POSIX_SPAWN_DUP2, sink, 1),
                ]
                child = os.posix_spawnp(
                    command[0], command, git_environment(), file_actions=actions
                )
            finally:
                os.close(sink)
                os.close(given)
            feed.write(stdin)
        printed = output.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), printed

"""The proxy: this process becomes the server, and a detached child copies its traffic.

The client's child process really is the server, so stderr, signals and the exit status need no
forwarding, and killing the proxy cannot leave a server behind.
"""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`
import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lsp_recorder.capture.spool import Spool

# The programs that outer proxies have started. Set means that this traffic is recorded already.
OUTER = "LSP_RECORDER_PROXIED"
_CHUNK = 1 << 16
_PIPE_BYTES = 1 << 19
_KEPT_BYTES = 2 << 20


def become_server(command: list[str], home: str | None) -> None:
    if not command:
        _refuse("no server command. Try: lsp-recorder proxy -- pyright-langserver --stdio")
    outer = os.environ.get(OUTER, "").split("\n") if OUTER in os.environ else []
    program = _find_program(command[0], outer)
    if _is_untrusted(program, home):
        _refuse("this repository has its own TypeScript. If you trust it, run `lsp-recorder init`.")
    if not outer:
        try:
            _insert_relay(command, home)
        except OSError:
            pass  # out of processes or descriptors: the server runs unrecorded
    _give_environment(home)
    os.environ[OUTER] = "\n".join([*outer, program])
    for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    try:
        os.execv(program, command)
    except OSError as error:
        _refuse(f"cannot start the language server '{command[0]}': {error.strerror}.")


def _is_untrusted(program: str, home: str | None) -> bool:
    """The global set-up starts servers in repositories that the user has not vouched for."""
    from lsp_recorder.capture import environment, layout

    return layout.is_user_folder(home) and environment.would_run_a_strangers_compiler(program)


def _give_environment(home: str | None) -> None:
    from lsp_recorder.capture import environment, layout

    try:
        here = layout.find_worktree(".") if layout.is_user_folder(home) else None
        if here and home:
            from lsp_recorder.capture.everywhere import refusal

            if refusal(here, home):
                return
        environment.activate_project()
    except OSError:
        pass  # the server starts as it would have without us


def _find_program(name: str, outer: list[str]) -> str:
    """Search PATH, passing over a shim that has led back to us."""
    folders = [""] if "/" in name else os.environ.get("PATH", os.defpath).split(os.pathsep)
    for folder in folders:
        path = os.path.join(folder, name)
        # Twice is allowed: `sh` or `env` can start both the inner proxy and the server.
        if outer.count(path) < 2 and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    _refuse(f"cannot find the language server '{name}'. Install it, or give its full path.")
    return ""


def _refuse(message: str) -> None:
    print(f"lsp-recorder proxy: {message}", file=sys.stderr, flush=True)
    os._exit(2)


def _insert_relay(command: list[str], home: str | None) -> None:
    server_in, to_server = os.pipe()
    from_server, server_out = os.pipe()
    client, pid = os.getppid(), os.getpid()
    middle = os.fork()
    if middle == 0:
        status = 1
        try:
            # A second fork, so that the server has no child that it does not know of.
            if os.fork() == 0:
                os.close(server_in)
                os.close(server_out)
                _relay(to_server, from_server, command, client, pid, home)
            status = 0
        finally:
            os._exit(status)
    if os.waitpid(middle, 0)[1] == 0:
        os.dup2(server_in, 0)
        os.dup2(server_out, 1)


def _relay(
    to_server: int, from_server: int, command: list[str], client: int, pid: int, home: str | None
) -> None:
    from lsp_recorder.capture.spool import CLIENT, SERVER, Spool

    # A signal to the whole group is the server's to answer. We end when its streams do.
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
        _signal.signal(getattr(_signal, name), _signal.SIG_IGN)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 2)
    for stream in (from_server, 1):
        _widen(stream)
    # Once glibc has freed a block this large, it keeps freed memory. Otherwise each large answer
    # is held in fresh pages, and faulting those in costs a third of the round trip.
    bytes(_KEPT_BYTES)
    spool = Spool(command, client, pid, home)
    _thread.start_new_thread(_copy, (0, to_server, CLIENT, spool, nothing))
    _thread.start_new_thread(spool.keep_writing, ())
    _copy(from_server, 1, SERVER, spool, nothing)
    spool.write_out()
    _outlast_reader(to_server, nothing)
    spool.close()


def _outlast_reader(pipe: int, nothing: int) -> None:
    """A server may close its output and still read. Once closed, the pipe is `nothing`."""
    import select
    import time

    watch = select.poll()
    watch.register(pipe, select.POLLOUT)  # macOS tells of a hang-up only if something is asked for
    while not os.path.sameopenfile(pipe, nothing):
        if any(events & ~select.POLLOUT for _, events in watch.poll(0)):
            return
        time.sleep(0.02)


def _widen(stream: int) -> None:
    """A large answer then needs fewer turns between the processes. Only Linux pipes allow it."""
    import fcntl

    try:
        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    except (AttributeError, OSError):
        pass


def _copy(source: int, sink: int, side: int, spool: "Spool", nothing: int) -> None:
    try:
        while data := _read(source):
            # Only its place in the order is taken here. Another thread writes it, later.
            spool.hold(side, data)
            _write(sink, data)
            spool.wake()
    except OSError:
        pass
    # Close both ends, so that each peer sees what it would see without us.
    os.dup2(nothing, source)
    os.dup2(nothing, sink)


def _read(source: int) -> bytes:
    while True:
        try:
            return os.read(source, _CHUNK)
        except BlockingIOError:
            _wait([source], [])


def _write(sink: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(sink, data) :]
        except BlockingIOError:
            _wait([], [sink])


def _wait(readable: list[int], writable: list[int]) -> None:
    import select

    select.select(readable, writable, [])

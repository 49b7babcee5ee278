"""Tries each link of the recording for real, and leaves no record behind."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from lsp_recorder.capture import layout
from lsp_recorder.capture.programs import git_environment
from lsp_recorder.git import hooks, notes
from lsp_recorder.git.remote import Remote, default_remote
from lsp_recorder.languages.launching import launch_for
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.steps import Lookup
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.timeline.load import load_timeline
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.servers import table
from lsp_recorder.servers.client import Client
from lsp_recorder.servers.launch import RefusedError
from lsp_recorder.servers.table import Choice
from lsp_recorder.servers.trust import Trust
from lsp_recorder.setup import for_user, health, install, launcher
from lsp_recorder.setup.agent_trials import agent_trials, versions
from lsp_recorder.setup.trial import SECONDS, Trial, tried
from lsp_recorder.sharing.sync import sync
from lsp_recorder.store.locks import locked

_PROBE = "lsp-recorder-doctor"


def examine(workspace: Workspace) -> list[Trial]:
    """Its words are safe to paste: no secret, address or path of this machine is left in them."""

    if cause := workspace.repo.why_too_old():
        return [Trial("git", False, cause, "upgrade git")]

    def clean(text: str) -> str:
        return re.sub(r"\w+://\S+|\S+@\S+:\S+", "<address>", workspace.redactor.text(text))

    return [
        replace(link, detail=clean(link.detail), fix=link.fix and clean(link.fix))
        for link in _links(workspace)
    ]


def examine_for_user() -> list[Trial]:
    """Outside any repository, only the global set-up can be judged."""
    home = str(Path.home())
    trials = [
        Trial(each.link, False, each.cause.replace(home, "~"), each.fix.replace(home, "~"))
        for each in health.problems_for_user()
    ]
    agents = [adapter for adapter, _ in for_user.setups()]
    if not trials:
        titles = ", ".join(agent.title for agent in agents) or "no agent is installed"
        trials.append(Trial("global set-up", True, f"{titles}. A repository has more to try."))
    return [*trials, *versions(agents)]


def _links(workspace: Workspace) -> Iterator[Trial]:
    try:
        yield Trial("settings", True, f"privacy is {workspace.settings.privacy}")
    except RecorderError as error:
        yield Trial("settings", False, str(error), "correct the file")
        return
    if failures := health.recent_failures(workspace):
        yield Trial("error log", True, failures)

    if for_user.is_kept_out(workspace) and (reason := for_user.why_left_out(workspace)):
        yield Trial("global set-up", True, f"off, as you asked: {reason.cause}", reason.fix, True)
        return

    broken = set()
    for problem in health.problems(workspace):
        broken.add(problem.link)
        yield Trial(problem.link, False, problem.cause, problem.fix)
    if broken & {"launcher", "store"}:
        return

    if not launcher.is_written(workspace.store.path):
        broken.add("git hooks")  # there are none to try
    if for_user.covers(workspace):
        yield Trial("global set-up", True, "it records this repository, and needs no git hook")
    servers = install.chosen_here(workspace)
    yield from agent_trials(workspace, broken)
    yield from _server_links(workspace, servers)
    yield from _probed_links(workspace, servers, broken)
    for cause in health.recent_misses(workspace):
        yield Trial("missed", True, f"lately: {cause}")


def _server_links(workspace: Workspace, servers: list[Choice]) -> Iterator[Trial]:
    """Each server is tried alone, and then through the proxy, in a scratch repository."""
    for cause, fix in install.missing_servers(workspace):
        yield Trial("server", False, cause, fix)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        subprocess.run(
            ["git", "init", "-q", "--template=", folder], env=git_environment(), check=True
        )
        scratch = Workspace.at(folder)
        for server in servers:
            started = tried(
                "server", _install_hint(server), partial(_ask, workspace, scratch, server, [])
            )
            yield started
            if started.ok:
                probe = partial(_through_proxy, workspace, scratch, server)
                yield tried("proxy", install.how_to_reinstall(workspace), probe)


def _probed_links(workspace: Workspace, servers: list[Choice], broken: set[str]) -> Iterator[Trial]:
    again = install.command_for(workspace)
    for name, fix, probe in (
        ("agent hooks", install.how_to_reinstall(workspace), _agent_hook),
        ("git hooks", again, _git_hook),
        ("notes", "remove a stale .lock under .git/refs/notes, or free some disk space", _note),
        ("sync", "git remote -v, then lsp-recorder sync", _sync),
    ):
        if name not in broken:
            yield tried(name, fix, partial(probe, workspace))
    yield tried(
        "traffic", f"{again}, then restart the agent", partial(_traffic, workspace, servers)
    )


def _install_hint(choice: Choice) -> str:
    return table.identify(choice.command).install or f"check the command of {choice.server.name}"


def _ask(
    workspace: Workspace,
    scratch: Workspace,
    choice: Choice,
    prefix: list[str],
    before_it_ends: Callable[[], None] = lambda: None,
) -> str:
    """The server is started as for a review, on a folder of the scratch repository."""
    root = Path(tempfile.mkdtemp(dir=scratch.repo.root))
    path = f"probe{next(iter(choice.server.extensions))}"
    (root / path).write_text("\n")
    launch = launch_for(choice, root, [path], Trust(workspace.repo.main_checkout()))
    launch.command[:0] = prefix

    async def ask() -> str:
        async with Client(launch).running() as client:
            client.open(path, "\n")
            words = f"{client.label} starts"
            with suppress(RefusedError):
                document = {"textDocument": {"uri": client.uri(path)}}
                await client.ask("textDocument/documentSymbol", document)
                words += " and answers"
            before_it_ends()
            return words

    return asyncio.run(asyncio.wait_for(ask(), SECONDS))


def _through_proxy(workspace: Workspace, scratch: Workspace, choice: Choice) -> str:
    name = choice.server.name

    def wait_for_lookup() -> None:
        """Our client ends the relay with the server, perhaps before it has written its batch."""
        for _ in range(50):
            settle(scratch)
            timelines = (load_timeline(scratch, folder) for folder in scratch.store.sessions())
            if any(isinstance(step, Lookup) for each in timelines for step in each.steps):
                return
            time.sleep(0.1)
        raise RecorderError(f"{name} answered, but the lookup reached no journal")

    shutil.rmtree(scratch.store.path / "sessions", ignore_errors=True)
    # The user's launcher would wait for an agent to come to the scratch repository.
    own = workspace.store.path / "launcher"
    start = [str(own)] if own.exists() else [sys.executable, "-E", "-P", "-m", "lsp_recorder"]
    proxy = [*start, "proxy", "--"]
    _ask(workspace, scratch, choice, proxy, wait_for_lookup)
    return f"a lookup through {name} arrived in a journal"


def _agent_hook(workspace: Workspace) -> str:
    store = workspace.store
    event = {"session_id": _PROBE, "hook_event_name": "Probe", "cwd": str(workspace.repo.root)}
    payload = json.dumps(event).encode()
    with locked(store.path / "lock"):  # so that no worker takes the event
        command = [str(workspace.launcher()), "hook", "generic"]
        subprocess.run(command, input=payload, capture_output=True, timeout=SECONDS, check=False)
        arrived = [path for path in store.entries("inbox") if _PROBE.encode() in path.read_bytes()]
        user = Path(layout.user_state())
        claims = [folder / "clients" / str(os.getpid()) for folder in (store.path, user)]
        for path in (*arrived, *claims, user / "visits" / _PROBE):
            path.unlink(missing_ok=True)
        shutil.rmtree(store.session(_PROBE).path, ignore_errors=True)
    if not arrived:
        raise RecorderError("an event that was sent to the hook did not arrive")
    return "our trial event arrived"


def _git_hook(workspace: Workspace) -> str:
    """Our block alone is run, since the rest of the hook is the user's."""
    command = ["sh", "-xc", hooks.line("probe")]
    done = subprocess.run(
        command,
        cwd=workspace.repo.root,
        input=b"",
        capture_output=True,
        timeout=SECONDS,
        check=False,
    )
    if done.returncode or b"hook probe" not in done.stderr:
        raise RecorderError("the hooks are there, but do not reach the recorder")
    return "they are in place and reach the recorder"


def _note(workspace: Workspace) -> str:
    repo, ref = workspace.repo, f"refs/notes/{_PROBE}"
    if stale := [
        lock for name in notes.REFS if (lock := repo.common_dir / f"{name}.lock").exists()
    ]:
        raise RecorderError(f"{stale[0]} blocks every write")
    commit = repo.commit_id("HEAD") or "0" * 40
    try:
        notes.commit_notes(repo, {ref: {commit: b"probe\n"}}, {})
        if notes.Notes(repo, [ref]).read(ref, commit) != b"probe\n":
            raise RecorderError("a note that was written could not be read back")
    finally:
        repo.attempt("update-ref", "-d", ref)
    return "a note can be written"


def _sync(workspace: Workspace) -> str:
    if not workspace.repo.ask("remote"):
        return "there is no remote"
    state = sync(
        workspace, Remote(workspace.repo, default_remote(workspace.repo), SECONDS), dry_run=True
    )
    return f"{len(state.sent)} to send, {len(state.received)} to receive"


def _traffic(workspace: Workspace, servers: list[Choice]) -> str:
    silent = _sessions_with_no_traffic(workspace)
    if lost := sum("lookup" in kinds for kinds in silent):
        raise RecorderError(
            f"{lost} recent session(s) made lookups that did not pass through the proxy"
        )
    if silent and servers:
        return (
            f"{len(silent)} recent session(s) had tool calls and no proxy "
            "traffic: the agent made no lookup"
        )
    return "no recent lookup missed the proxy"


def _sessions_with_no_traffic(workspace: Workspace) -> list[set[str]]:
    """The kinds of calls in each. Only sessions since the last `init` can say that it fails."""
    settle(workspace)
    since = workspace.recording_since() or 0
    silent = []
    for folder in workspace.store.sessions()[:10]:
        if folder.last_active() <= since or folder.has_wire():
            continue
        kinds: set[str] = {step.kind for step in load_timeline(workspace, folder).steps}
        if calls := kinds & {"tool", "lookup"}:
            silent.append(calls)
    return silent

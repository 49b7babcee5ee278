"""Signs a notes commit as it leaves, if the user signs commits.

The local ones stay unsigned and are never pushed, so no commit of the user's waits for a key.
"""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from lsp_recorder.git.repo import GitError, Repo

NO_QUESTIONS = {"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "never"}
_PROGRAMS = {"openpgp": "gpg", "x509": "gpgsm", "ssh": "ssh-keygen"}
_SECONDS = 20  # for one that must not ask, such as a key that waits to be touched
_ASK_YOURSELF = "Run `lsp-recorder sync` yourself."


def sign_tip(repo: Repo, ref: str, may_ask: bool) -> None:
    if repo.ask("config", "--type=bool", "commit.gpgsign") != "true":
        return
    parent = repo.commit_id(f"{ref}^")
    arguments = ["commit-tree", "-S", "-m", "Update records", f"{ref}^{{tree}}"]
    if parent:
        arguments += ["-p", parent]

    done = repo.attempt(*arguments) if may_ask else _without_asking(repo, arguments)
    if done.returncode:
        cause = " ".join(os.fsdecode(done.stderr).split())[:300]
        advice = "Check that git can sign, and sync again." if may_ask else _ASK_YOURSELF
        raise GitError(f"The notes could not be signed, so none was sent ({cause}). {advice}")
    repo.run("update-ref", ref, done.stdout.decode().strip())


def _without_asking(repo: Repo, arguments: list[str]) -> subprocess.CompletedProcess[bytes]:
    """It works only with a key that is unlocked. Git has no way to give a signer an option."""
    kind = repo.ask("config", "gpg.format") or "openpgp"
    program = repo.ask("config", f"gpg.{kind}.program")
    if kind == "openpgp":
        program = program or repo.ask("config", "gpg.program")
    program = program or _PROGRAMS.get(kind, "")
    if os.path.basename(program).rstrip("2") not in _PROGRAMS.values():
        raise GitError(f"The notes were not sent, as {program} may ask you. {_ASK_YOURSELF}")

    options = "" if kind == "ssh" else "--batch --pinentry-mode=error"
    with tempfile.TemporaryDirectory() as folder:
        signer = Path(folder, "signer")
        signer.write_text(f'#!/bin/sh\nexec {shlex.quote(program)} {options} "$@"\n')
        signer.chmod(0o700)
        try:
            return subprocess.run(
                repo.command("-c", f"gpg.{kind}.program={signer}", *arguments),
                input=b"",
                capture_output=True,
                env=repo.environment() | NO_QUESTIONS,
                start_new_session=True,  # so that it has no terminal
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"The notes were not signed in time. {_ASK_YOURSELF}") from None

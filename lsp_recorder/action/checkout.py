"""Prepares the workflow's checkout: the token for git, the commits and the settings."""

import base64
import os
import re

from lsp_recorder.action.annotations import warn
from lsp_recorder.action.event import Event
from lsp_recorder.git.repo import Repo
from lsp_recorder.model.settings import TEAM_FILE, Settings, combine, parse_settings
from lsp_recorder.record.workspace import Workspace

REMOTE = "origin"
_BOT = {"NAME": "github-actions[bot]", "EMAIL": "github-actions[bot]@users.noreply.github.com"}


def prepare(event: Event, token: str, uses_servers: bool) -> Workspace:
    workspace = Workspace.at()
    workspace.installs_are_the_branchs = True
    repo = workspace.repo
    repo.may_fetch = True
    _give_token(repo, token)
    if repo.answer_if_any("var", "GIT_COMMITTER_IDENT") is None:
        repo.variables |= {f"GIT_COMMITTER_{key}": value for key, value in _BOT.items()}

    deepen = ["--unshallow"] if repo.is_shallow() else []
    commits = filter(None, (event.base, event.head, event.merged))
    repo.run("fetch", "-q", "--no-tags", *deepen, REMOTE, *commits)
    workspace.settings = _settings_of(repo, event.base, uses_servers)
    return workspace


def _give_token(repo: Repo, token: str) -> None:
    """With `persist-credentials: false`, the checkout has none. Ours is written nowhere."""
    host = re.match(r"https?://[^/@]+/", repo.answer_if_any("remote", "get-url", REMOTE) or "")
    if not host or not token or repo.ask("config", "--get-urlmatch", "http.extraheader", host[0]):
        return
    credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    number = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    repo.variables |= {
        "GIT_CONFIG_COUNT": str(number + 1),
        f"GIT_CONFIG_KEY_{number}": f"http.{host[0]}.extraheader",
        f"GIT_CONFIG_VALUE_{number}": f"Authorization: Basic {credentials}",
    }


def _settings_of(repo: Repo, base: str, uses_servers: bool) -> Settings:
    """A pull request must not choose the settings that it is judged under."""
    text = repo.attempt("show", f"{base}:{TEAM_FILE}").stdout
    team = parse_settings(text, f"{TEAM_FILE} of the base branch")
    if team.servers and not uses_servers:
        warn(f"{TEAM_FILE} names servers. They are used only with the input `use-servers: true`.")
    return combine(team, Settings(servers=team.servers) if uses_servers else Settings())

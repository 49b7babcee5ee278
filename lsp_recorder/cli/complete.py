"""What the shell offers for an argument."""

from collections.abc import Iterable

import click
from click.shell_completion import CompletionItem

from lsp_recorder.git.repo import Repo
from lsp_recorder.model.base import RecorderError
from lsp_recorder.model.finding_kinds import KINDS


def paths(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def refs(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    names = _listed("for-each-ref", "--format=%(refname:short)", *kinds)
    return _continued(typed, "..", ["HEAD", *names])


def remotes(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    return [name for name in _listed("remote") if name.startswith(typed)]


def kinds(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    return _continued(typed, ",", tuple(KINDS))


def _continued(typed: str, joint: str, names: Iterable[str]) -> list[str]:
    *before, last = typed.rpartition(joint)
    return ["".join([*before, name]) for name in names if name.startswith(last)]


def _listed(*arguments: str) -> list[str]:
    try:
        return Repo.at().ask(*arguments).split()
    except RecorderError:  # this is no repository
        return []

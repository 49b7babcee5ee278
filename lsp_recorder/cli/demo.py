import os
import tempfile
from pathlib import Path

import click

from lsp_recorder.cli.output import emit_outline, say
from lsp_recorder.git.history import one_commit
from lsp_recorder.model.base import RecorderError
from lsp_recorder.record.catch_up import settle
from lsp_recorder.record.query.by_name import record_for
from lsp_recorder.record.symbol_queue import job_lock
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.review import review_of
from lsp_recorder.render.summary import summary_of
from lsp_recorder.render.why import outline_of
from lsp_recorder.review.evidence import judge
from lsp_recorder.review.subject import Subject
from lsp_recorder.review.why.query import explain
from lsp_recorder.store.locks import locked

_LINE = "shop/pricing.py:2"


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None) -> None:
    """Record a scripted session on a sample project. It needs no account.

    With a FOLDER, it leaves the project there, for you to try other commands on.
    """
    from lsp_recorder.demo.play import open_shop, play
    from lsp_recorder.review.run import review
    from lsp_recorder.symbols.job import work_off

    if folder and os.path.lexists(folder):
        raise RecorderError(f"{folder} exists already. Name a new folder.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        say("The agent here is scripted. The proxy, the language server and git are real.\n")
        workspace = Workspace(open_shop(folder or Path(scratch, "shop")))
        with locked(job_lock(workspace.store)):  # so that no job of low priority starts
            play(workspace.repo, _narrate)
            settle(workspace)
            work_off(workspace)

        say("\n$ lsp-recorder report HEAD")
        emit_outline(summary_of(judge(workspace, record_for(workspace, "HEAD"))), brief=True)
        say(f"\n$ lsp-recorder why {_LINE}")
        emit_outline(outline_of(_LINE, explain(workspace, _LINE, workspace.repo.root)), brief=True)
        say("\n$ lsp-recorder review HEAD")
        subject = Subject.of_commits(workspace, [one_commit(workspace.repo, "HEAD")])
        emit_outline(review_of(review(subject, 300, lambda _: None)), brief=True)


def _narrate(who: str, words: str) -> None:
    say(f"{who:9}{' '.join(words.split())}")

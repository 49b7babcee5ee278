import sys
from dataclasses import asdict
from importlib.metadata import version

import click

from lsp_recorder.capture import programs
from lsp_recorder.cli.output import emit, format_option, progress, terminal_width
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.render.as_json import dumps
from lsp_recorder.render.outline import one_line
from lsp_recorder.render.text import wrapped
from lsp_recorder.setup import for_user


@click.command()
@format_option()
def doctor(form: str) -> None:
    """Test each link of the recording, and say how to fix a broken one.

    It leaves no record behind. Its JSON is safe to paste into a bug report.
    """
    from lsp_recorder.setup.doctor import examine, examine_for_user

    with progress() as show:
        show("Trying each link")
        links = examine_for_user() if for_user.is_all_there_is() else examine(Workspace.at())
    healthy = all(link.ok for link in links)
    if form == "json":
        versions = {
            "lsp-recorder": version("lsp-recorder"),
            "python": sys.version.split()[0],
            "git": programs.git(".", "version").strip(),
        }
        emit(
            dumps(
                {
                    "ok": healthy,
                    "platform": sys.platform,
                    "versions": versions,
                    "links": list(map(asdict, links)),
                }
            )
        )
    else:
        for link in links:
            state = click.style("ok    ", fg="green")
            if link.warning:
                state = click.style("unsure", fg="yellow")
            elif not link.ok:
                state = click.style("BROKEN", fg="red")
            detail = wrapped([f"{link.link:20} ", link.detail], terminal_width(), 8, 4)
            emit(f"{state}  {detail.lstrip()}\n")
            if link.fix:
                emit(f"{'':12}Fix: {one_line(link.fix)}\n")
    sys.exit(0 if healthy else 1)

import os
import stat

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # editors add it
def lsp() -> None:
    """Show reasons and findings in your editor, as a language server.

    It speaks on stdin and stdout, and runs beside your own server for any language.
    """
    if not stat.S_ISFIFO(mode := os.fstat(0).st_mode) and not stat.S_ISSOCK(mode):
        raise click.UsageError(
            "Your editor starts this command. See docs/reference/editors.md for its settings."
        )

    from lsp_recorder.editor.server import EditorServer

    EditorServer().serve()

"""The command group. Each command's module is loaded only when it is needed."""

import io
import os
import sys
import traceback
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

GROUPS = {
    "Start here": ("init", "import", "report", "review", "why", "doctor"),
    "Look": ("status", "sessions", "log", "replay", "demo"),
    "Learn": ("recall", "insights"),
    "Tasks": ("task",),
    "Keep": ("sync", "attach", "repair", "forget", "prune", "uninstall"),
    "Called by agents, editors and git": ("annotate", "mcp", "lsp", "proxy", "hook"),
}


class Commands(click.Group):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Click suggests one of these names for a mistyped command.
        self.commands = {name: click.Command(name) for names in GROUPS.values() for name in names}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            return None
        name = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(import_module(f"lsp_recorder.cli.{name}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{n:9}", c.get_short_help_str(70)) for n, c in commands.items() if c]
                )

    def invoke(self, ctx: click.Context) -> Any:
        from lsp_recorder.model.base import RecorderError
        from lsp_recorder.render.outline import visible

        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except (RecorderError, OSError) as error:
            named = isinstance(error, OSError) and error.filename
            cause = f"{named}: {error.strerror}." if named else str(error)  # type: ignore[union-attr]
            click.echo(f"lsp-recorder: {visible(cause)}", err=True)
            ctx.exit(2)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception:  # Python would exit with 1, which here means that a gate failed
            click.echo(visible(traceback.format_exc()), err=True)
            click.echo("lsp-recorder: this is a bug. Please report the lines above.", err=True)
            ctx.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lsp-recorder")
def main() -> None:
    """Record what a coding agent looked at, and attach it to the commit."""

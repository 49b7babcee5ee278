"""Runs a contract's commands in one of the task's checkouts."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsp_recorder.capture.programs import git_environment, kill_group
from lsp_recorder.model.base import RecorderError
from lsp_recorder.tasks.environment import Environment
from lsp_recorder.tasks.task import Task

MAX_LOG_BYTES = 1 << 20  # of its end
DEFAULT_SECONDS = 1800
TIMED_OUT = 124
_QUOTED_LINES = 15


@dataclass
class CommandRunner:
    task: Task
    folder: Path
    seconds: float  # for each command
    progress: Callable[[str], None]

    def run(self, command: str) -> tuple[int, str]:
        """Gives the exit status, and the end of what it printed."""
        env = Environment(self.task.repo, self.folder).variables(git_environment())
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=self.folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                status = process.wait(self.seconds)
            except subprocess.TimeoutExpired:
                status = TIMED_OUT
            finally:
                kill_group(process.pid)  # and whatever it left running
                process.wait()
            start = log.seek(max(log.seek(0, os.SEEK_END) - MAX_LOG_BYTES, 0))
            text = log.read().decode(errors="replace")
        return status, "[cut]\n" + text.partition("\n")[2] if start else text

    def ending(self, status: int) -> str:
        return f"timed out after {self.seconds:g} s" if status == TIMED_OUT else f"exited {status}"

    def set_up(self) -> None:
        for command in self.task.contract.setup:
            self.progress(f"Setting up: {command}")
            status, printed = self.run(command)
            if status:
                end = "\n".join(printed.splitlines()[-_QUOTED_LINES:])
                problem = f"The setup command `{command}` {self.ending(status)}:\n{end}"
                raise SetupError(self.task.workspace.redactor.secrets(problem))


class SetupError(RecorderError):
    pass

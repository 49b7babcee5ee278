"""One row of what `doctor` prints."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from lsp_recorder.model.base import RecorderError

SECONDS = 30


@dataclass
class Trial:
    link: str
    ok: bool
    detail: str
    fix: str | None = None
    warning: bool = False  # nothing is known to be broken, but we cannot say that it works


def tried(name: str, fix: str, probe: Callable[[], str]) -> Trial:
    try:
        return Trial(name, True, probe())
    except TimeoutError:
        return Trial(name, False, f"no answer within {SECONDS} s", fix)
    except (RecorderError, OSError, subprocess.SubprocessError) as error:
        return Trial(name, False, str(error), fix)

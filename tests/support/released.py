"""A released version, taken from this repository's history, for a teammate who has not upgraded."""

import subprocess
import sys
import sysconfig
from copy import copy

from tests.support.world import ROOT, Project

RELEASES = FIRST, SECOND = "e484bef", "d329883"


def install_released(folder, release):
    """It has an environment of its own, so its worker is the released one too."""
    archive = subprocess.run(
        ["git", "-C", ROOT, "archive", release, "lsp_recorder"], capture_output=True, check=False
    )
    assert archive.returncode == 0, "this test needs the history: run `git fetch --unshallow`"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [site] = folder.glob("lib/*/site-packages")
    subprocess.run(["tar", "-x", "-C", site], input=archive.stdout, check=True)
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    program = folder / "programs/lsp-recorder"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {folder}/bin/python -P -m lsp_recorder "$@"\n')
    program.chmod(0o755)


def on_released(project, release=FIRST):
    """The same repository, for someone whose `lsp-recorder` is the released one."""
    folder = project.world.folder / f"released-{release}"
    program = folder / "programs/lsp-recorder"
    if not program.exists():
        install_released(folder, release)
    world = copy(project.world)
    world.env = {**world.env, "PATH": f"{program.parent}:{world.env['PATH']}"}
    world.symbols |= release == FIRST  # it would reject the setting that turns them off
    return Project(world, project.root)

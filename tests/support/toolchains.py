"""Go, Rust and their servers. Run as a program, this installs them from conda-forge if need be."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".venv/toolchains"
# Each server, with commands that show that it works, and the packages that bring it
_NEEDS = {
    "gopls": (["gopls version", "go version"], ["gopls", "go-nocgo"]),
    "rust-analyzer": (
        ["rust-analyzer --version", "cargo -V"],
        ["rust-analyzer", "rust", "rust-src"],
    ),
}


def _works(command):
    path = f"{FOLDER}/bin{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "RUSTUP_AUTO_INSTALL": "0"}
    return subprocess.run(command, shell=True, env=env, capture_output=True).returncode == 0


def _install():
    lacking = [name for name, (probes, _) in _NEEDS.items() if not all(map(_works, probes))]
    if not lacking:
        return
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda is None:
        sys.exit(f"The tests need {' and '.join(lacking)} on PATH, or micromamba to install them.")
    packages = [package for name in lacking for package in _NEEDS[name][1]]
    verb = "install" if FOLDER.exists() else "create"
    subprocess.run([conda, verb, "-qy", "-p", FOLDER, "-c", "conda-forge", *packages], check=True)


if __name__ == "__main__":
    _install()

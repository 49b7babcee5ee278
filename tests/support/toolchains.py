"""Go, Rust, their servers, Jujutsu, editors, and other versions of git and Python.

As a program, it installs them.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".venv/toolchains"
BIN = FOLDER / "bin"
PYTHONS = {"python-oldest": "python=3.11", "python-newest": "python"}
_GO, _RUST = ("go", "gopls"), ("cargo", "rustc", "rust-analyzer")
_DEBIAN_RUST = (
    ["rust-web-analyzer", "rust-web-src", "cargo-web"],  # Debian 12's own is too old
    ["rust-analyzer", "rust-src", "cargo"],
)


def _work(programs, word):
    """With nothing else on PATH, as in a test. rustup's rust-analyzer fails until it is added."""
    env = {**os.environ, "PATH": str(BIN), "RUSTUP_AUTO_INSTALL": "0"}
    for program in programs:
        found = shutil.which(program, path=f"{BIN}{os.pathsep}{os.environ['PATH']}")
        if not found or subprocess.run([found, word], env=env, capture_output=True).returncode:
            return False
    return True


def _link(folder, programs):
    BIN.mkdir(parents=True, exist_ok=True)
    for program in programs:
        (BIN / program).unlink(missing_ok=True)
        (BIN / program).symlink_to(Path(folder, program))


def from_conda_forge(name, *packages):
    """Gives the folder of its programs."""
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if not (FOLDER / name / "bin").is_dir():
        if conda is None:
            sys.exit(f"The tests need micromamba, to install {' and '.join(packages)}.")
        place = ["-p", FOLDER / name, "-c", "conda-forge"]
        subprocess.run([conda, "create", "-qy", *place, *packages], check=True)
    return FOLDER / name / "bin"


def _install_pythons():
    """Each gets the package as a user's would, with the newest libraries that it can have."""
    for name, package in PYTHONS.items():
        python = from_conda_forge(name, package, "pip") / "python"
        subprocess.run([python, "-m", "pip", "install", "-q", "-e", FOLDER.parents[1]], check=True)


def _install_rust():
    if shutil.which("apt-get") and os.geteuid() == 0:
        env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        for packages in _DEBIAN_RUST:
            if (
                subprocess.run(["apt-get", "install", "-y", "-qq", *packages], env=env).returncode
                == 0
            ):
                _link("/usr/bin", _RUST)
                return
    sys.exit("The tests need Rust's server. Run: rustup component add rust-analyzer rust-src")


if __name__ == "__main__":
    if not _work(_GO, "version"):
        _link(from_conda_forge("go", "gopls", "go-nocgo"), _GO)
    if not _work(_RUST, "--version"):
        _install_rust()
    _link(from_conda_forge("jujutsu", "jujutsu"), ["jj"])
    _link(from_conda_forge("nvim", "nvim"), ["nvim"])
    from_conda_forge("code-server", "code-server")
    from_conda_forge("git-oldest", "git=2.34")
    from_conda_forge("git-newest", "git", "git-lfs", "actionlint")
    if sys.argv[1:] == ["rare"]:
        _install_pythons()
        from_conda_forge("fuse", "libfuse3")

"""Go, Rust and their servers. Run as a program, this installs what PATH lacks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[2] / ".venv/toolchains"
BIN = FOLDER / "bin"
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


def _install_go():
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda is None:
        sys.exit("The tests need go and gopls on PATH, or micromamba to install them.")
    place = ["-p", FOLDER / "go", "-c", "conda-forge"]
    subprocess.run([conda, "create", "-qy", *place, "gopls", "go-nocgo"], check=True)
    _link(FOLDER / "go/bin", _GO)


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
        _install_go()
    if not _work(_RUST, "--version"):
        _install_rust()

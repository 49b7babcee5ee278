"""Holds rust-analyzer to the user's default toolchain, offline."""

from pathlib import Path

from lsp_recorder.servers.launch import Launch, ServerError


def prepare(launch: Launch) -> None:
    launch.pass_on("CARGO_HOME", "RUSTUP_HOME", "RUST_SRC_PATH")
    launch.env |= {"CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0"}

    sysroot = launch.ask_tool(launch.trust.which("rustc"), "--print", "sysroot")
    if not sysroot:
        raise ServerError(launch.server.name, "needs rustc on PATH")
    launch.env["RUSTUP_TOOLCHAIN"] = sysroot  # it outranks a project's rust-toolchain.toml
    launch.put_first_on_path(Path(sysroot, "bin"))


def environment(launch: Launch) -> list[Path] | None:
    """A downloaded crate never changes, so its archive stands for it."""
    launch.pass_on("CARGO_HOME", "RUSTUP_HOME", "RUST_SRC_PATH")
    launch.env["RUSTUP_AUTO_INSTALL"] = "0"
    sysroot = launch.ask_tool(launch.trust.which("rustc"), "--print", "sysroot")
    if not sysroot:
        return None
    cargo = Path(launch.env.get("CARGO_HOME") or Path.home() / ".cargo")
    library = Path(launch.env.get("RUST_SRC_PATH") or f"{sysroot}/lib/rustlib/src")
    downloads = [cargo / name for name in ("registry/cache", "git/db", "config.toml")]
    return [Path(sysroot, "bin/rustc"), Path(sysroot, "bin/rust-analyzer"), library, *downloads]

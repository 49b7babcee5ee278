"""One file for each toolchain: it decides what a server on a checkout may run."""

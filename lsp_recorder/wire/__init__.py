"""Bytes to messages, and messages to steps. No I/O: files come through `Disk`."""

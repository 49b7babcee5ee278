"""The hot paths: relay, spool and hook entry.

The agent or git waits for everything here, so it imports only modules that are built into the
interpreter or written in C. `json`, `re`, `typing` and `subprocess` each cost a large part of a
Python start.
"""

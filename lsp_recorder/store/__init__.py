"""The local store in the git common dir: journals, snapshots and settings."""

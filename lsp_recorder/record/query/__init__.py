"""Finds records: by name, in lists, and for uncommitted work."""

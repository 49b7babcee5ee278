"""Texts by blob id, their differences, and where a line went."""

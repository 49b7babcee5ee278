"""Reads and writes records in git notes."""

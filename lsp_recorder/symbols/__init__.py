"""Definitions and their uses, from a language server on a temporary checkout."""

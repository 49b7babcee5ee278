"""Keeps the store small."""

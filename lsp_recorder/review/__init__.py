"""Findings, replay and blame."""

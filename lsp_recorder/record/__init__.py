"""Merges journals, links sessions to commits, maps lines, redacts and attaches."""

"""Tests, linters, type checkers and builds among the agent's commands."""

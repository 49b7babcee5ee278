"""Understands the checks in a shell call: which they are, what they cover, and how they ended."""

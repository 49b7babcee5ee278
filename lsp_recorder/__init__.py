"""Records what a coding agent looked at, and attaches it to the commit."""

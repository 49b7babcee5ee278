"""One adapter per agent: how to connect it, and what its events mean."""

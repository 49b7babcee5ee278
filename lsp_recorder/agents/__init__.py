"""One folder for each agent: how to connect it, and what its events mean."""

"""All that talks to the agent or holds its commit."""

"""A scripted session on a sample project, which needs no agent and no account."""

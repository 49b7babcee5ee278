"""Connects a repository to the recorder, checks the connection, and undoes it."""

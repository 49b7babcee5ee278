"""The repository, its hooks and its notes, through the `git` program."""

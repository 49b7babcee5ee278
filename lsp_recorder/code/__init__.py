"""A version of the files, a language server on them, and definitions with their uses."""

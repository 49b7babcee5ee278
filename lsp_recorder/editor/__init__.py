"""A language server for the reader's editor: reasons on hover, and the last review's findings."""

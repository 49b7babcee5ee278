"""Who wrote a line or a file, and what led to it."""

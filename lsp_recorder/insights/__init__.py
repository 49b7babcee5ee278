"""Learning across sessions, from an index that can always be rebuilt."""

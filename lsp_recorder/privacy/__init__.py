"""What may go into a note: levels, redaction and the names of paths."""

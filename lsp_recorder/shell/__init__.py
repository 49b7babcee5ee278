"""What a shell command line does: what it reads, searches and writes."""

"""From spools, the inbox and transcripts to journals."""

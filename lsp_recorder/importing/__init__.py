"""Makes journals and links for sessions that were not recorded, from the agents' transcripts."""

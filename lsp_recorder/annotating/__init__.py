"""What an agent or a person adds to a record in words."""

"""What the commands that change records do."""

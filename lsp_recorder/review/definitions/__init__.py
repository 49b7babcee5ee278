"""What changed about each definition, which of its users that affects, and the findings on them."""

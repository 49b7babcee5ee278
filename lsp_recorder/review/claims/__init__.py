"""What the agent said, set against the facts."""

"""From a session's journals to one timeline."""

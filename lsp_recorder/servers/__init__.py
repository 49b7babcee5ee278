"""The table of language servers, and a client for them."""

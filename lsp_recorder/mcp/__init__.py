"""The MCP server: exact answers about code by name, each recorded as a lookup."""

"""Text, Markdown, JSON and exports, from one model."""

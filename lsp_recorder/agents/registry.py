"""The agents that we can record."""

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.claude_code import ClaudeCode

ADAPTERS: dict[str, Adapter] = {adapter.name: adapter for adapter in (ClaudeCode(),)}

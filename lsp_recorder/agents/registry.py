"""The agents that we can record."""

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.claude_code.adapter import ClaudeCode
from lsp_recorder.agents.codex.adapter import Codex
from lsp_recorder.agents.copilot.adapter import Copilot
from lsp_recorder.agents.cursor.adapter import Cursor
from lsp_recorder.agents.gemini.adapter import Gemini
from lsp_recorder.agents.generic import Generic
from lsp_recorder.agents.opencode.adapter import OpenCode
from lsp_recorder.agents.qwen.adapter import Qwen

# Those that `init` can connect
ADAPTERS: dict[str, Adapter] = {
    a.name: a for a in (ClaudeCode(), OpenCode(), Codex(), Copilot(), Qwen(), Gemini(), Cursor())
}
# Those whose events we can read
READERS: dict[str, Adapter] = {**ADAPTERS, Generic.name: Generic()}

"""The agents that we can record."""

from lsp_recorder.agents.adapter import Adapter
from lsp_recorder.agents.claude_code import ClaudeCode
from lsp_recorder.agents.codex import Codex
from lsp_recorder.agents.copilot import Copilot
from lsp_recorder.agents.gemini import Gemini
from lsp_recorder.agents.generic import Generic
from lsp_recorder.agents.opencode import OpenCode
from lsp_recorder.agents.qwen import Qwen

# Those that `init` can connect
ADAPTERS: dict[str, Adapter] = {
    a.name: a for a in (ClaudeCode(), OpenCode(), Codex(), Copilot(), Qwen(), Gemini())
}
# Those whose events we can read
READERS: dict[str, Adapter] = {**ADAPTERS, Generic.name: Generic()}

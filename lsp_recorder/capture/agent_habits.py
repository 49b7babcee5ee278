"""All that the hot paths know of particular agents. They cannot afford to load an adapter."""

import os

from lsp_recorder.capture import layout, programs

# For an agent with other names, `init` writes these into its hooks' commands.
SESSION_START, SESSION_END = "SessionStart", "SessionEnd"
PROMPT, STOP = "UserPromptSubmit", "Stop"
BEFORE_CALL = "PreToolUse"
AFTER_CALL = ("PostToolUse", "PostToolUseFailure")

CURSOR = "cursor"
CURSOR_EVENTS = {
    "sessionStart": SESSION_START,
    "beforeSubmitPrompt": PROMPT,
    "preToolUse": BEFORE_CALL,
    "postToolUse": AFTER_CALL[0],
    "postToolUseFailure": AFTER_CALL[1],
    "afterAgentResponse": "Said",
    "stop": STOP,
    "sessionEnd": SESSION_END,
}

AGENT_VARIABLES = "agent-variables"  # a file of the store
FILE_KEYS = ("file_path", "filePath", "notebook_path", "path", "file")
TOOLS_THAT_RUN_CODE = ("mcp_", "MCP:", "apply_patch", "patch")  # and those with a command


def is_borrowed_hook(agent: str) -> bool:
    """Copilot also runs Claude Code's hooks and plugins, and has hooks of its own."""
    is_in_copilot = agent == "claude-code" and "COPILOT_CLI" in os.environ
    return is_in_copilot and os.environ.get("CLAUDE_PID") != str(os.getppid())


def pid_of(agent: str) -> str:
    """The launcher is sourced by the agent's own shell, so our parent is the agent."""
    return os.environ.get(f"{agent.partition('-')[0].upper()}_PID") or str(os.getppid())


def calling_sessions(store: str) -> list[str]:
    """The sessions that this process runs under. Agents export their id as `…_SESSION_ID`."""
    named = [
        value
        for name, value in os.environ.items()
        if name.endswith(("_SESSION_ID", "_CONVERSATION_ID"))
        and value
        and os.path.isdir(f"{store}/sessions/{layout.file_name(value)}")
    ]
    variables = layout.read_text(f"{store}/{AGENT_VARIABLES}").split()
    if named or not any(name in os.environ for name in variables):
        return named
    # Some agents export no id, or a subagent's, so go by the agent's process.
    claims = (layout.read_text(f"{store}/clients/{pid}").split() for pid in programs.ancestors())
    return next((words[-1:] for words in claims if words), [])

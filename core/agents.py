"""The coding agents that engrain knows. Each name is a folder in `worker/agents`. The hook imports this."""

# Their hooks are answered, and their command lines asked as a model.
CLIENTS = ("claude", "codex", "gemini", "copilot", "opencode")
# Each of these has its transcripts read, gets rules where it reads them, and can be given the MCP server.
AGENTS = (*CLIENTS, "cursor")

# Our own prompts to a model start with this, so that the transcript readers and the hook pass them over.
OWN_CALL_MARK = "<engrain-assist>"

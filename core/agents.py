"""The coding agents that engrain knows. Each name is a folder in `worker/agents`. The hook imports this."""

# Their transcripts are read, their hooks answered, and their command lines asked as a model.
CLIENTS = ("claude", "codex", "gemini")
# Rules are written where each of these reads them.
AGENTS = (*CLIENTS, "cursor", "copilot")

# Our own prompts to a model start with this, so that the transcript readers and the hook pass them over.
OWN_CALL_MARK = "<engrain-assist>"

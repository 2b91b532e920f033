"""Claude Code's hook payloads, and what it has loaded by the time that they come."""

import os

from engrain.worker.agents.claude import OWN_FILES, RULES_FOLDER
from engrain.worker.agents.hook_events import (
    AFTER_COMMAND,
    PROMPT,
    START,
    is_one_of,
    text_at,
)

SHELL = "Bash"
EVENTS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PostToolUse": AFTER_COMMAND,  # A failure behind a pipe arrives as a success.
    "PostToolUseFailure": AFTER_COMMAND,
}


def outcome(payload: dict[str, object]) -> tuple[str, bool | None]:
    """A command's output, and whether it failed."""
    if payload["hook_event_name"] == "PostToolUseFailure":
        error = text_at(payload, "error")
        return error.partition("\n")[2] if error.startswith("Exit code") else error, True
    response = payload.get("tool_response")
    return f"{text_at(response, 'stdout')}\n{text_at(response, 'stderr')}", False


def loads_at_start(checkout: str, path: str, text: str) -> bool:
    own = [name for name in OWN_FILES if os.path.exists(os.path.join(checkout, name))]
    is_rule_file = path.startswith(os.path.join(checkout, RULES_FOLDER, ""))
    return is_rule_file or is_one_of(path, checkout, *(own or ["AGENTS.md"]))

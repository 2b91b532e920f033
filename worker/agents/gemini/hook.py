"""Gemini CLI's hook payloads, and what it has loaded by the time that they come."""

from engrain.worker.agents.gemini import OWN_FILE
from engrain.worker.agents.hook_events import (
    AFTER_COMMAND,
    MAYBE_COMPACTION,
    PROMPT,
    START,
    is_one_of,
    text_at,
)

SHELL = "run_shell_command"
EVENTS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "AfterTool": AFTER_COMMAND,
    "PreCompress": MAYBE_COMPACTION,
}
_TRAILER = ("Process Group PGID:", "Background PIDs:", "Signal:", "Exit Code:")


def outcome(payload: dict[str, object]) -> tuple[str, bool | None]:
    return shell_outcome(text_at(payload.get("tool_response"), "llmContent"))


def loads_at_start(checkout: str, path: str, text: str) -> bool:
    return is_one_of(path, checkout, OWN_FILE)


def shell_outcome(text: str) -> tuple[str, bool]:
    """The command's own output, and whether it failed. The status is read from the end, where the client
    puts it: the output could hold the same words."""
    if "<hook_context>" in text:
        text = text.rpartition("\n\n<hook_context>")[0] or text
    output = text.rstrip().removesuffix("</untrusted_context>").rstrip().partition("Output: ")[2]
    failed = False
    for label in _TRAILER:
        before, _, last = output.rpartition("\n")
        if last.startswith(label):
            output = before
            failed |= label in ("Signal:", "Exit Code:") and last[len(label) :].strip() not in ("0", "(none)")
    return output, failed

"""Copilot CLI's hook payloads. Under Claude Code's event names it sends nearly Claude Code's payloads."""

from engrain.worker.agents import copilot
from engrain.worker.agents.hook_events import (
    AFTER_COMMAND,
    BEFORE_COMMAND,
    COMPACTION,
    PROMPT,
    START,
    text_at,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from engrain.worker.agents.last_run import Backwards, Call

SHELL = "Bash"
WRITE_LAG_SECONDS = 0.25  # It writes once it has been quiet for a tenth of a second.
STARTS_WITH_FIRST_PROMPT = True  # It runs the two hooks side by side.
EDITORS = ("edit", "create", "apply_patch")
EVENTS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_COMMAND,
    "PostToolUse": AFTER_COMMAND,
    "PreCompact": COMPACTION,
}
DENIAL = '"permissionDecision": "deny", "permissionDecisionReason": %(text)s'
CONTEXT = '"additionalContext": %(text)s'


def in_usual_shape(payload: "dict[str, Any]") -> "dict[str, Any]":
    """It names no transcript. A sub-agent has a session id of its own, and begins with its task."""
    session = text_at(payload, "parent_agent_id") or text_at(payload, "session_id")
    path = f"{copilot.folder()}/session-state/{session}/events.jsonl"
    usual = {"transcript_path": path, **payload, "session_id": session}
    if payload.get("agent_id") and payload.get("hook_event_name") == "UserPromptSubmit":
        usual["hook_event_name"] = "SessionStart"
    return usual


def outcome(payload: dict[str, object]) -> tuple[str, int | None]:
    return shell_outcome(text_at(payload.get("tool_result"), "text_result_for_llm"))


def shell_outcome(text: str) -> tuple[str, int | None]:
    """The command's own output, and its exit status if it has ended. The last line says which."""
    output, _, last = text.rstrip().rpartition("\n")
    status = last.removesuffix(">").rpartition(" exit code ")[2]
    has_ended = last.startswith("<") and status.removeprefix("-").isdecimal()
    return (output, int(status)) if has_ended else (text, None)


def ended(result: "dict[str, Any]") -> tuple[str, int | None]:
    """The same from a transcript, where what a hook added follows the output."""
    said = result.get("result") or {}
    output, status = shell_outcome(said.get("content") or "")
    if status is None and said.get("detailedContent"):
        output, status = shell_outcome(said["detailedContent"])
    return output, (result.get("shellExecution") or {}).get("exitCode", status)


def is_edit(call: "dict[str, Any]") -> bool:
    is_older_editor = call["toolName"] == "str_replace_editor"
    return call["toolName"] in EDITORS or (is_older_editor and call["arguments"].get("command") != "view")


def other_transcripts(path: str, payload: dict[str, object]) -> list[str]:
    """Sub-agents write to their parent's."""
    return []


def latest_calls(file: "Backwards") -> "Iterator[Call]":
    file.lacks_a_result = True  # Several quick calls may be missing, with nothing to show it.
    for record in file.records(b'"tool.execution_start"', b'"edit"', b'"create"', b"_patch", b"_editor"):
        call = record["data"]
        if record["type"] != "tool.execution_start" or not (call["toolName"] == "bash" or is_edit(call)):
            continue
        answer = file.later(f'"{call["toolCallId"]}"'.encode(), b'"tool.execution_complete"')
        if not (answer and answer["data"]["success"]):
            continue
        output, status = ended(answer["data"])
        if is_edit(call):
            yield record["timestamp"], None, ""
        elif not status:  # One that was still running gets the benefit of the doubt.
            yield record["timestamp"], call["arguments"]["command"], output

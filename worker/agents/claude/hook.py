"""Claude Code's hook payloads."""

from engrain.worker.agents.hook_events import (
    AFTER_COMMAND,
    BEFORE_COMMAND,
    PROMPT,
    START,
    text_at,
    transcripts_in,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from engrain.worker.agents.last_run import Backwards, Call

SHELL = "Bash"
# It writes its transcript in batches, so the call before this one may not be there yet.
WRITE_LAG_SECONDS = 0.2
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
EVENTS = {
    "SessionStart": START,
    "SubagentStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_COMMAND,
    "PostToolUse": AFTER_COMMAND,  # A failure behind a pipe arrives as a success.
    "PostToolUseFailure": AFTER_COMMAND,
}


def outcome(payload: dict[str, object]) -> tuple[str, int | None]:
    """A command's output and exit status."""
    if payload["hook_event_name"] == "PostToolUseFailure":
        return failure_in(text_at(payload, "error"))
    response = payload.get("tool_response")
    return f"{text_at(response, 'stdout')}\n{text_at(response, 'stderr')}", 0


def failure_in(error: str) -> tuple[str, int]:
    first, _, rest = error.partition("\n")
    status = first.removeprefix("Exit code ").strip()
    return (rest, int(status) or 1) if status != first.strip() and status.isdecimal() else (error, 1)


def other_transcripts(path: str, payload: dict[str, object]) -> list[str]:
    """The rest of the session's. A sub-agent's payload names its parent's."""
    return transcripts_in(f"{path.removesuffix('.jsonl')}/subagents")


def latest_calls(file: "Backwards") -> "Iterator[Call]":
    for record in file.records(b'"tool_use"', b'Edit"', b'"Write"'):
        for block in reversed(record["message"]["content"]) if record["type"] == "assistant" else ():
            if block.get("name") not in (SHELL, *EDITORS) or block["input"].get("run_in_background"):
                continue
            answer = file.later(f'"{block["id"]}"'.encode(), b'"tool_result"')
            results = answer["message"]["content"] if answer else ()
            result = next((one for one in results if one.get("tool_use_id") == block["id"]), None)
            if result and result.get("is_error"):
                continue
            if block["name"] in EDITORS:
                yield record.get("timestamp", ""), None, ""
            elif result:
                yield record.get("timestamp", ""), block["input"]["command"], text_at(result, "content")

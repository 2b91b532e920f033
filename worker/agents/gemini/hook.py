"""Gemini CLI's hook payloads."""

from engrain.worker.agents.hook_events import (
    AFTER_COMMAND,
    BEFORE_COMMAND,
    MAYBE_COMPACTION,
    PROMPT,
    START,
    text_at,
    transcripts_in,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from engrain.worker.agents.last_run import Backwards, Call

SHELL = "run_shell_command"
EDITORS = ("replace", "write_file")
EVENTS = {
    "SessionStart": START,
    "BeforeAgent": PROMPT,
    "BeforeTool": BEFORE_COMMAND,
    "AfterTool": AFTER_COMMAND,
    "PreCompress": MAYBE_COMPACTION,
}
_TRAILER = ("Process Group PGID:", "Background PIDs:", "Signal:", "Exit Code:")


def outcome(payload: dict[str, object]) -> tuple[str, int | None]:
    return shell_outcome(text_at(payload.get("tool_response"), "llmContent"))


def other_transcripts(path: str, payload: dict[str, object]) -> list[str]:
    """The rest of the session's. A sub-agent's payload looks like its parent's."""
    session = text_at(payload, "session_id")
    return transcripts_in(f"{path.rpartition('/')[0]}/{session}") if session else []


def latest_calls(file: "Backwards") -> "Iterator[Call]":
    for record in file.records(b'"toolCalls"', b'"replace"', b'"write_file"'):
        for call in reversed(record.get("toolCalls") or ()):
            time = call.get("timestamp") or record.get("timestamp", "")
            if call.get("status") == "success" and call["name"] in EDITORS:
                yield time, None, ""
            elif call.get("status") == "success" and call["name"] == SHELL:
                response = call["result"][0]["functionResponse"]["response"]
                output, status = shell_outcome(text_at(response, "output"))
                if not status and not call["args"].get("is_background"):
                    yield time, call["args"]["command"], output


def shell_outcome(text: str) -> tuple[str, int]:
    """The command's own output, and its exit status. The status is read from the end, where the client
    puts it: the output could hold the same words."""
    if "<hook_context>" in text:
        text = text.rpartition("\n\n<hook_context>")[0] or text
    output = text.rstrip().removesuffix("</untrusted_context>").rstrip().partition("Output: ")[2]
    status = 0
    for label in _TRAILER:
        before, _, last = output.rpartition("\n")
        if last.startswith(label):
            output = before
            value = last[len(label) :].strip()
            if label in ("Signal:", "Exit Code:") and value not in ("0", "(none)"):
                status = int(value) if value.isdecimal() else 1
    return output, status

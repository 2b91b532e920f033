"""Codex's hook payloads."""

import os

from engrain.core.quick_json import parse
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

    from engrain.worker.agents.last_run import Backwards, Call

SHELL = "Bash"
EVENTS = {
    "SessionStart": START,
    "SubagentStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_COMMAND,
    "PostToolUse": AFTER_COMMAND,
    "PostCompact": COMPACTION,
}
_TRANSCRIPT_TAIL = 1 << 18


def outcome(payload: dict[str, object]) -> tuple[str, int | None]:
    """A command's output, and its exit status if that can be known."""
    status = _status_in_transcript(text_at(payload, "transcript_path"), text_at(payload, "tool_use_id"))
    return text_at(payload, "tool_response"), status


def other_transcripts(path: str, payload: dict[str, object]) -> list[str]:
    """A sub-agent's payload names its own. Its parent's is found if it began on the same day."""
    folder, ending = os.path.dirname(path), f"{text_at(payload, 'session_id')}.jsonl"
    names = os.listdir(folder) if payload.get("agent_id") else ()
    return [f"{folder}/{name}" for name in names if name.endswith(ending)]


def latest_calls(file: "Backwards") -> "Iterator[Call]":
    if file.opens_with(b'"user_message"'):
        yield from _older_calls(file)
        return
    for record in file.records(b'"item_completed"', b'"FileChange"'):
        item = record["payload"].get("item", {})
        if item.get("type") == "FileChange" and item.get("status") not in ("failed", "declined"):
            yield record["timestamp"], None, ""
        elif item.get("type") == "CommandExecution" and item.get("exit_code") == 0:
            yield record["timestamp"], script_of(item["command"]), text_at(item, "aggregated_output")


def script_of(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    if command[1:2] in (["-lc"], ["-c"]):
        return command[2]
    from shlex import join

    return join(command)


def _older_calls(file: "Backwards") -> "Iterator[Call]":
    """Before there were items, a command and its result were a function's call and output."""
    for record in file.records(b'_call"', b"apply_patch"):
        call = record["payload"]
        if call.get("name") == "apply_patch":
            yield record["timestamp"], None, ""
        elif call.get("name") == "exec":
            from engrain.worker.agents.codex.scripts import calls_in

            # A script seldom prints an exit status, so its commands too get the benefit of the doubt.
            answer = file.later(f'"{call["call_id"]}"'.encode(), b'"custom_tool_call_output"')
            for tool, given in reversed(calls_in(call["input"])):
                command = given.get("cmd") or given.get("command")
                if tool == "apply_patch":
                    yield record["timestamp"], None, ""
                elif command and answer and "Script failed" not in str(answer["payload"]["output"])[:80]:
                    yield record["timestamp"], command, ""
        elif call.get("type") == "function_call":
            arguments = parse(call["arguments"].encode())
            answer = file.later(f'"{call["call_id"]}"'.encode(), b'"function_call_output"')
            status, _, output = str(answer and answer["payload"]["output"]).partition("\nOutput:")
            # One that was still running is given the benefit of the doubt.
            if isinstance(arguments, dict) and ("code 0" in status.replace(":", "") or "running" in status):
                command = script_of(arguments.get("cmd") or arguments.get("command") or "")
                yield record["timestamp"], command, output


def _status_in_transcript(path: str, call_id: str) -> int | None:
    """Codex leaves the exit code out of the payload, but has just written it to its transcript."""
    if not call_id or not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _TRANSCRIPT_TAIL, 0))
        lines = file.read(_TRANSCRIPT_TAIL).splitlines()
    for line in reversed(lines):
        if b'"CommandExecution"' in line and f'"{call_id}"'.encode() in line and b'"exit_code":' in line:
            status = parse(line.rpartition(b'"exit_code":')[2])
            return status if isinstance(status, int) else 0
    return None

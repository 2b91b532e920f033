"""What each agent's hook payload means, and which rule files each agent loads by itself."""

import os

from engrain.worker.sessions.outcomes import error_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

AGENTS = ("claude", "codex", "gemini")
START, COMPACTION, PROMPT, FAILURE = "start", "compaction", "prompt", "failure"

_SHELLS = ("Bash", "run_shell_command")
_MACHINE_OPENINGS = (
    *("<engrain-assist>", "<task-notification>", "<subagent_notification>", "<turn_aborted>"),
    *("<local-command-", "<bash-", "<user_shell_command>", "<teammate-message", "[Request interrupted"),
    "This session is being continued",
)
# Put before what the person typed. One of them holds what we gave at the start of the session.
_WRAPPERS = ("hook_context", "system-reminder", "ide_opened_file", "ide_selection")
_TRANSCRIPT_TAIL = 1 << 18
_CODEX_LOADS_BYTES = 32 << 10


class Event:
    def __init__(
        self, agent: str, kind: str, payload: "dict[str, Any]", text: str = "", command: str = ""
    ) -> None:
        self.agent, self.kind = agent, kind
        self.text = text  # The prompt, the lines of the error, or how the session began.
        self.command = command
        self.name = _text(payload, "hook_event_name")
        self.folder = _text(payload, "cwd") or os.getcwd()
        self.session = _text(payload, "session_id")[:200]
        if helper := _text(payload, "agent_id"):  # A sub-agent has a context of its own.
            self.session += f"/{helper[:200]}"


def read_event(agent: str, payload: "dict[str, Any]") -> Event | None:
    """None if there is nothing to do."""
    if "cursor_version" in payload:  # Cursor runs Claude's hooks too, but takes other replies.
        return None
    name = payload.get("hook_event_name")
    if name == "SessionStart":
        return Event(agent, START, payload, _text(payload, "source"))
    # Gemini announces an automatic compression before every turn, whether or not one follows.
    if name == "PostCompact" or (name == "PreCompress" and payload.get("trigger") == "manual"):
        return Event(agent, COMPACTION, payload)
    if name in ("UserPromptSubmit", "BeforeAgent") and not payload.get("agent_id"):
        typed = _typed(_text(payload, "prompt"))
        return Event(agent, PROMPT, payload, typed) if typed else None
    if name in ("PostToolUse", "PostToolUseFailure", "AfterTool") and payload.get("tool_name") in _SHELLS:
        command = _text(payload.get("tool_input"), "command")
        error = "" if payload.get("is_interrupt") else error_lines(command, *_outcome(payload))
        return Event(agent, FAILURE, payload, error, command) if error else None
    return None


def loads_at_start(agent: str, checkout: str, path: str, text: str) -> bool:
    """Whether the agent, started in `checkout`, reads `text` in the file at `path` without being asked."""

    def first_of(*names: str) -> list[str]:
        return [file for name in names if os.path.exists(file := os.path.join(checkout, name))][:1]

    if agent == "claude":
        if path.startswith(os.path.join(checkout, ".claude", "rules", "")):
            return True
        own = [
            file for name in ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md") for file in first_of(name)
        ]
        loaded = own or first_of("AGENTS.md")
    else:
        loaded = first_of("AGENTS.override.md", "AGENTS.md") if agent == "codex" else first_of("GEMINI.md")
    if not any(os.path.samefile(file, path) for file in loaded):
        return False
    return (
        agent != "codex"
        or os.path.getsize(path) <= _CODEX_LOADS_BYTES
        or holds(path, text, _CODEX_LOADS_BYTES)
    )


def holds(path: str, text: str, within: int = 1 << 20) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return b" ".join(text.encode().split()) in b" ".join(file.read(within).split())


def _text(holder: object, key: str) -> str:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else ""


def _typed(prompt: str) -> str:
    for _ in range(8):
        prompt = prompt.lstrip()
        wrapper = next((name for name in _WRAPPERS if prompt.startswith(f"<{name}>")), None)
        if wrapper is None:
            break
        prompt = prompt.partition(f"</{wrapper}>")[2]
    return "" if prompt.startswith(_MACHINE_OPENINGS) else prompt


def _outcome(payload: "dict[str, Any]") -> tuple[str, bool | None]:
    """A command's output, and whether it failed, if that can be known."""
    response = payload.get("tool_response")
    if payload["hook_event_name"] == "PostToolUseFailure":
        error = _text(payload, "error")
        return error.partition("\n")[2] if error.startswith("Exit code") else error, True
    if isinstance(response, str):
        return response, _failed_in_transcript(
            _text(payload, "transcript_path"), _text(payload, "tool_use_id")
        )
    if content := _text(response, "llmContent"):
        output = content.partition("Output: ")[2].removesuffix("\n</untrusted_context>")
        output = output.rpartition("\nProcess Group PGID:")[0] or output
        before, _, last = output.rpartition("\n")
        return (before, last != "Exit Code: 0") if last.startswith("Exit Code: ") else (output, False)
    return f"{_text(response, 'stdout')}\n{_text(response, 'stderr')}", False


def _failed_in_transcript(path: str, call_id: str) -> bool | None:
    """Codex leaves the exit code out of the payload, but has just written it to its transcript."""
    if not call_id or not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _TRANSCRIPT_TAIL, 0))
        lines = file.read(_TRANSCRIPT_TAIL).splitlines()
    for line in reversed(lines):
        if b'"CommandExecution"' in line and f'"{call_id}"'.encode() in line and b'"exit_code":' in line:
            return not line.rpartition(b'"exit_code":')[2].lstrip().startswith((b"0", b"null"))
    return None

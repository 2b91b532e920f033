"""What a hook payload means. Each agent's `hook` module knows its own names and shapes."""

import os

from engrain.core.agents import OWN_CALL_MARK
from engrain.worker.agents import module_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

START, PROMPT, BEFORE_COMMAND, AFTER_COMMAND, COMPACTION, MAYBE_COMPACTION = range(6)

_MACHINE_OPENINGS = (
    *(OWN_CALL_MARK, "<task-notification>", "<subagent_notification>", "<turn_aborted>"),
    *("<local-command-", "<bash-", "<user_shell_command>", "<teammate-message", "[Request interrupted"),
    "This session is being continued",
)
# Put before what the person typed. One of them holds what we gave at the start of the session.
_WRAPPERS = ("hook_context", "system-reminder", "ide_opened_file", "ide_selection")


class HookEvent:
    def __init__(
        self, agent: str, kind: int, payload: "dict[str, Any]", text: str = "", command: str = ""
    ) -> None:
        self.agent, self.kind, self.payload = agent, kind, payload
        self.text = text  # The prompt, the lines of the error, or how the session began.
        self.command = command
        self.name = text_at(payload, "hook_event_name")
        self.folder = text_at(payload, "cwd") or os.getcwd()
        self.transcript = text_at(payload, "transcript_path")
        self.session = text_at(payload, "session_id")[:200]
        if helper := text_at(payload, "agent_id"):  # A sub-agent has a context of its own.
            self.session += f"/{helper[:200]}"


def read_event(agent: str, payload: "dict[str, Any]") -> HookEvent | None:
    """None if there is nothing to do."""
    if "cursor_version" in payload:  # Cursor runs Claude's hooks too, but takes other replies.
        return None
    hook = module_of(agent, "hook")
    if hasattr(hook, "in_usual_shape"):
        payload = hook.in_usual_shape(payload)
    kind = hook.EVENTS.get(text_at(payload, "hook_event_name"))
    if kind == START:
        return HookEvent(agent, START, payload, text_at(payload, "source"))
    # One agent announces an automatic compaction before every turn, whether or not one follows.
    if kind == COMPACTION or (kind == MAYBE_COMPACTION and payload.get("trigger") == "manual"):
        return HookEvent(agent, COMPACTION, payload)
    if kind == PROMPT and not payload.get("agent_id"):
        typed = _typed(text_at(payload, "prompt"))
        return HookEvent(agent, PROMPT, payload, typed) if typed else None
    command = text_at(payload.get("tool_input"), "command") if payload.get("tool_name") == hook.SHELL else ""
    if kind == BEFORE_COMMAND and command:
        return HookEvent(agent, BEFORE_COMMAND, payload, command=command)
    if kind == AFTER_COMMAND and command:
        from engrain.worker.sessions.outcomes import error_lines

        error = "" if payload.get("is_interrupt") else error_lines(command, *hook.outcome(payload))
        return HookEvent(agent, AFTER_COMMAND, payload, error, command) if error else None
    return None


def is_asked_by_cursor(payload: "dict[str, Any]") -> bool:
    """Whether Cursor awaits a verdict on a call. It may take silence for a refusal, but `{}` for none."""
    event = text_at(payload, "hook_event_name").lower()
    return "cursor_version" in payload and event in ("pretooluse", "beforeshellexecution")


def transcripts_in(folder: str) -> list[str]:
    return [f"{top}/{name}" for top, _, names in os.walk(folder) for name in names if name.endswith(".jsonl")]


def text_at(holder: object, key: str) -> str:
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

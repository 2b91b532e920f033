"""Codex CLI: `sessions/YYYY/MM/DD/rollout-*.jsonl` and `archived_sessions/`, for all projects together."""

import json
import re
import shlex
from collections.abc import Sequence
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from engrain.core import clock
from engrain.core.model import Project
from engrain.core.paths import codex_dir
from engrain.worker.scrub import safe
from engrain.worker.sessions import files
from engrain.worker.sessions.incidents import Run
from engrain.worker.sessions.transcript import (
    CANCELLED,
    NOT_NEEDED,
    OTHER_PROJECT,
    UNKNOWN,
    Record,
    Session,
    string,
    text_of,
)
from engrain.worker.sources.base import Line, Reading, Source

_LIVE_SESSIONS = 3
_LIVE_SECONDS = 24 * 3600
_HEAD = 400  # Bytes that hold a record's types.
_RANDOM_ID = 24  # Shorter call ids come from models that count from one in every session.

_SHELLS = ("exec_command", "shell", "shell_command", "container.exec")
_STATUS = r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)$|^Process running with session ID (\d+)$"
_BOOKKEEPING = ("token_count", "thread_settings_applied", "task_started", "turn_aborted")

_safe_folder = lru_cache(maxsize=64)(safe)


def find(project: Project) -> list[Path]:
    owns = files.owner_test(project)
    found: list[str] = []
    level = [f"{codex_dir()}/sessions", f"{codex_dir()}/archived_sessions"]
    for _ in ("top", "years", "months", "days"):
        found += (path for folder in level for path in files.started_in(folder, owns))
        level = [child for folder in level for child in files.subfolders(folder)]
    return list(map(Path, found))


def folders(project: Project) -> list[Path]:
    """Today's folders with their parents, and those of older sessions that were resumed lately."""
    top = Path(codex_dir(), "sessions")
    today = clock.now().astimezone()
    days = [top / f"{today + timedelta(days=shift):%Y/%m/%d}" for shift in (-1, 0, 1)]
    live = files.newest(list(map(str, find(project))), _LIVE_SESSIONS, _LIVE_SECONDS)
    watched = [top, days[1].parent.parent, days[1].parent, *days, *(Path(path).parent for path in live)]
    return list(dict.fromkeys(watched))


def read_lines(lines: Sequence[Line], reading: Reading) -> None:
    Session(reading, "Codex").read(lines, _matters, _take)


def _matters(line: bytes, session: Session) -> bool:
    head = line[:_HEAD]
    if b'"item_completed"' in head:
        return b'"CommandExecution"' in line or b'"UserMessage"' in line or b'"FileChange"' in line
    if b'"function_call' in head:
        return "has_items" not in session.state
    if b'"custom_tool_call"' in head:
        return session.awaits_fix
    return (
        b'"user_message"' in head
        or b'"turn_context"' in head
        or b'"session_meta"' in head
        or b'"type"' not in head
    )


def _take(record: Record, session: Session) -> str | None:
    kind, state = record.get("type"), session.state
    if kind == "session_meta":
        return _header(record["payload"], session)
    if kind not in ("turn_context", "event_msg", "response_item") or "session" not in state:
        return UNKNOWN
    payload = record["payload"]
    if kind == "turn_context":
        _move(session, payload.get("cwd"))
        return NOT_NEEDED
    time = str(record.get("timestamp", ""))[:40]
    match payload.get("type"):
        case "user_message":
            return _prompt(string(payload["message"]), time, session)
        case "item_completed":
            return _item(payload["item"], time, session)
        case "function_call" | "custom_tool_call" if payload["name"] == "apply_patch":
            return session.edited()
        # Newer versions write each command twice, and the item is the better record.
        case "function_call" if "has_items" not in state:
            return _call(payload, session)
        case "function_call_output" if "has_items" not in state:
            return _call_output(payload, time, session)
        case other:
            return UNKNOWN if kind == "event_msg" and other not in _BOOKKEEPING else NOT_NEEDED


def _header(meta: Record, session: Session) -> str:
    """A fork or sub-agent may begin with a copy of its parent's file, header included."""
    session.state["lineage"] = string(meta.get("forked_from_id") or meta["id"])
    if "session" not in session.state:
        source = meta.get("source")
        main = not isinstance(source, dict) and meta.get("thread_source") != "subagent"
        own = (
            meta["id"] if main else meta.get("session_id") or meta.get("parent_thread_id") or _spawner(source)
        )
        session.enter(string(own or meta["id"]), main=main, folder=None)
        _move(session, string(meta["cwd"]))
    return NOT_NEEDED


def _spawner(source: Any) -> Any:
    for key in ("subagent", "thread_spawn", "parent_thread_id"):
        source = source.get(key) if isinstance(source, dict) else None
    return source


def _move(session: Session, cwd: str | None) -> None:
    session.enter(session.state["session"], main=session.state["main"], folder=cwd)


def _prompt(text: str, time: str, session: Session) -> str | None:
    # A fork's copy of a prompt has a new time and no id, so the words themselves tell it apart.
    return session.prompted(session.state["lineage"], text, time) if session.state["ours"] else OTHER_PROJECT


def _item(item: Record, time: str, session: Session) -> str | None:
    match item["type"]:
        case "UserMessage":
            return _prompt(text_of(item["content"]), time, session)
        case "FileChange":
            return session.edited()
        case "CommandExecution" if item.get("source") == "user_shell":
            return "a command that the person ran"
        case "CommandExecution":
            session.state["has_items"] = True
            session.calls.clear()
            if item.get("exit_code") is None:
                return CANCELLED
            folder = unquote(item.get("cwd", "").removeprefix("file://"))
            call = {"id": item["id"], "command": _script(item["command"]), **_place(folder, session)}
            return _ran(call, item.get("aggregated_output") or "", item["exit_code"], time, session)
    return UNKNOWN


def _call(payload: Record, session: Session) -> str:
    if payload["name"] not in (*_SHELLS, "write_stdin"):
        return NOT_NEEDED
    try:
        arguments = json.loads(payload["arguments"])
    except ValueError:  # The model's mistake, which the client reports back to it.
        return CANCELLED
    call_id = string(payload["call_id"])
    if payload["name"] == "write_stdin":  # Asks for more output from a command that is still running.
        running = session.calls.pop(f"process {arguments.get('session_id')}", None)
        return session.called(call_id, **running) if running else NOT_NEEDED
    command = arguments.get("cmd") or arguments.get("command")
    if not command:
        return CANCELLED
    return session.called(
        call_id,
        _script(command),
        id=call_id,
        **_place(str(arguments.get("workdir") or ""), session),
        unconfined=arguments.get("sandbox_permissions") == "require_escalated"
        or bool(arguments.get("with_escalated_permissions")),
    )


def _call_output(payload: Record, time: str, session: Session) -> str | None:
    call = session.calls.pop(payload["call_id"], None)
    if not call:
        return NOT_NEEDED
    text = text_of(payload["output"])
    if text.startswith('{"output"'):
        result = json.loads(text)
        return _ran(call, result["output"], result["metadata"]["exit_code"], time, session)
    head, _, output = text.partition("\nOutput:")
    status = re.search(_STATUS, head)
    if not status:
        return CANCELLED
    if status[2]:
        return session.called(f"process {status[2]}", **call)
    return _ran(call, output, int(status[1]), time, session)


def _place(folder: str, session: Session) -> Record:
    ours = session.owns(folder) if folder.startswith("/") else session.state["ours"]
    return {"ours": ours, "folder": _safe_folder(folder)}


def _ran(call: Record, output: str, exit_code: int, time: str, session: Session) -> str | None:
    if not call["ours"]:
        return OTHER_PROJECT
    id_ = call["id"] if len(call["id"]) >= _RANDOM_ID else f"{session.state['lineage']} {call['id']}"
    unconfined = call.get("unconfined", False)
    return session.ran(
        Run(id_, call["command"], string(output), exit_code != 0, time, call["folder"], unconfined)
    )


def _script(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    return string(command[2]) if command[1:2] in (["-lc"], ["-c"]) else shlex.join(command)


SOURCE = Source(name="codex", transcript=True, find=find, folders=folders, read_lines=read_lines)

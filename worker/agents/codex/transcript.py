"""Codex CLI: `sessions/YYYY/MM/DD/rollout-*.jsonl` and `archived_sessions/`, for all projects together."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from engrain.core import clock
from engrain.core.model import Project
from engrain.core.scrub import safe
from engrain.worker.agents import codex
from engrain.worker.agents.codex.hook import script_of
from engrain.worker.sessions import files
from engrain.worker.sessions.events import Command, Event, Rejection, Reply, ToolError, ToolUse
from engrain.worker.sessions.mining import transcript_source
from engrain.worker.sessions.starts import Start
from engrain.worker.sessions.transcript import (
    CANCELLED,
    NOT_NEEDED,
    OTHER_PROJECT,
    UNKNOWN,
    Reader,
    Record,
    Taken,
    Transcript,
    string,
    text_of,
    time_of,
)

_LIVE_SESSIONS = 3
_LIVE_SECONDS = 24 * 3600
_HEAD = 400  # Bytes that hold a record's types.
_RANDOM_ID = 24  # Shorter call ids come from models that count from one in every session.

_SHELLS = ("exec_command", "shell", "shell_command", "container.exec")
_STATUS = r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)$|^Process running with session ID (\d+)$"
_BOOKKEEPING = ("token_count", "thread_settings_applied", "task_started", "turn_aborted")

_EDIT = ToolUse("apply_patch", edits=True)

_safe_folder = lru_cache(maxsize=64)(safe)


def find(project: Project) -> list[Path]:
    owns = files.owner_test(project)
    return [Path(path) for folder in _session_folders() for path in files.started_in(folder, owns)]


def starts() -> Iterator[Start]:
    for folder in _session_folders():
        yield from filter(None, (_start(path, cwd) for path, cwd in files.cwds_in(folder).items()))


def _session_folders() -> Iterator[str]:
    level = [f"{codex.folder()}/sessions", f"{codex.folder()}/archived_sessions"]
    for _ in ("top", "years", "months", "days"):
        yield from level
        level = [child for folder in level for child in files.subfolders(folder)]


@cache
def _start(path: str, cwd: str) -> Start | None:
    match next(files.first_records(path, b'"session_meta"'), {}).get("payload"):
        case {"source": dict()} | {"thread_source": "subagent"}:
            return None
        case {"git": dict(git)}:
            return Start(cwd, str(git.get("repository_url") or ""), str(git.get("commit_hash") or ""))
    return Start(cwd)


def folders(project: Project) -> list[Path]:
    """Today's folders with their parents, and those of older sessions that were resumed lately."""
    top = Path(codex.folder(), "sessions")
    today = clock.now().astimezone()
    days = [top / f"{today + timedelta(days=shift):%Y/%m/%d}" for shift in (-1, 0, 1)]
    live = files.newest(list(map(str, find(project))), _LIVE_SESSIONS, _LIVE_SECONDS)
    watched = [top, days[1].parent.parent, days[1].parent, *days, *(Path(path).parent for path in live)]
    return list(dict.fromkeys(watched))


def _matters(line: bytes, transcript: Transcript) -> bool:
    head = line[:_HEAD]
    if b'"item_completed"' in head:
        wanted = b'"CommandExecution"' in line or b'"UserMessage"' in line or b'"FileChange"' in line
        return wanted or transcript.in_full
    if b'"function_call' in head:
        return "has_items" not in transcript.state
    if b'"custom_tool_call"' in head:
        return transcript.wants_edits
    return (
        b'"user_message"' in head
        or b'"turn_context"' in head
        or b'"session_meta"' in head
        or b'"type"' not in head
        or (transcript.in_full and b'"event_msg"' in head)
    )


def _take(record: Record, transcript: Transcript) -> Taken:
    kind = record.get("type")
    if kind == "session_meta":
        _header(record["payload"], transcript)
    elif kind not in ("turn_context", "event_msg", "response_item") or "session" not in transcript.state:
        yield UNKNOWN
    elif kind == "turn_context":
        _move(transcript, record["payload"].get("cwd"))
    else:
        yield _event(kind, record["payload"], time_of(record), transcript)


def _event(kind: str, payload: Record, time: str, transcript: Transcript) -> Event | str:
    match payload.get("type"):
        case "user_message":
            return _prompt(string(payload["message"]), time, transcript)
        case "agent_message":
            return _reply(string(payload["message"]), transcript)
        case "turn_aborted" if payload.get("reason") == "interrupted":
            return Rejection(time, time)
        case "item_completed":
            return _item(payload["item"], time, transcript)
        case "function_call" | "custom_tool_call" if payload["name"] == "apply_patch":
            return _EDIT
        # Newer versions write each command twice, and the item is the better record.
        case "function_call" if "has_items" not in transcript.state:
            return _call(payload, transcript)
        case "function_call_output" if "has_items" not in transcript.state:
            return _call_output(payload, time, transcript)
        case other:
            return UNKNOWN if kind == "event_msg" and other not in _BOOKKEEPING else NOT_NEEDED


def _header(meta: Record, transcript: Transcript) -> None:
    """A fork or sub-agent may begin with a copy of its parent's file, header included."""
    transcript.state["lineage"] = string(meta.get("forked_from_id") or meta["id"])
    if "session" not in transcript.state:
        source = meta.get("source")
        main = not isinstance(source, dict) and meta.get("thread_source") != "subagent"
        own = (
            meta["id"] if main else meta.get("session_id") or meta.get("parent_thread_id") or _spawner(source)
        )
        transcript.state["headless"] = source == "exec"
        transcript.enter(string(own or meta["id"]), main=main, folder=None)
        _move(transcript, string(meta["cwd"]))


def _spawner(source: Any) -> Any:
    for key in ("subagent", "thread_spawn", "parent_thread_id"):
        source = source.get(key) if isinstance(source, dict) else None
    return source


def _move(transcript: Transcript, cwd: str | None) -> None:
    transcript.enter(transcript.session, main=transcript.state["main"], folder=cwd)


def _prompt(text: str, time: str, transcript: Transcript) -> Event | str:
    state = transcript.state
    if not state["ours"]:
        return OTHER_PROJECT
    # A fork's copy of a prompt has a new time and no id, so the words themselves tell it apart.
    return transcript.prompt(state["lineage"], text, time, headless=state.get("headless", False))


def _reply(text: str, transcript: Transcript) -> Event | str:
    return Reply(text) if transcript.state["ours"] else OTHER_PROJECT


def _item(item: Record, time: str, transcript: Transcript) -> Event | str:
    match item["type"]:
        case "UserMessage":
            return _prompt(text_of(item["content"]), time, transcript)
        case "AgentMessage":
            return _reply(text_of(item["content"]), transcript)
        case "FileChange":
            return _EDIT
        case "McpToolCall" if item.get("status") == "failed" and transcript.state["ours"]:
            error = (item.get("error") or {}).get("message") or text_of(item["result"]["content"])
            return ToolError(_call_id(item["id"], transcript), time, string(item["tool"]), string(error))
        case "CommandExecution" if item.get("source") == "user_shell":
            return "a command that the person ran"
        case "CommandExecution":
            transcript.state["has_items"] = True
            transcript.calls.clear()
            folder = unquote(item.get("cwd", "").removeprefix("file://"))
            call = {
                "id": item["id"],
                "command": string(script_of(item["command"])),
                **_place(folder, transcript),
            }
            if item.get("exit_code") is not None:
                return _ran(call, item.get("aggregated_output") or "", item["exit_code"], time, transcript)
            declined = item.get("status") == "declined" and call["ours"]
            return Rejection(call["id"], time, call["command"]) if declined else CANCELLED
    return UNKNOWN


def _call(payload: Record, transcript: Transcript) -> str:
    if payload["name"] not in (*_SHELLS, "write_stdin"):
        return NOT_NEEDED
    try:
        arguments = json.loads(payload["arguments"])
    except ValueError:  # The model's mistake, which the client reports back to it.
        return CANCELLED
    call_id = string(payload["call_id"])
    if payload["name"] == "write_stdin":  # Asks for more output from a command that is still running.
        running = transcript.calls.pop(f"process {arguments.get('session_id')}", None)
        return transcript.await_result(call_id, **running) if running else NOT_NEEDED
    command = arguments.get("cmd") or arguments.get("command")
    if not command:
        return CANCELLED
    return transcript.await_result(
        call_id,
        string(script_of(command)),
        id=call_id,
        **_place(str(arguments.get("workdir") or ""), transcript),
        unconfined=arguments.get("sandbox_permissions") == "require_escalated"
        or bool(arguments.get("with_escalated_permissions")),
    )


def _call_output(payload: Record, time: str, transcript: Transcript) -> Event | str:
    call = transcript.calls.pop(payload["call_id"], None)
    if not call:
        return NOT_NEEDED
    text = text_of(payload["output"])
    if text.startswith('{"output"'):
        result = json.loads(text)
        return _ran(call, result["output"], result["metadata"]["exit_code"], time, transcript)
    head, _, output = text.partition("\nOutput:")
    status = re.search(_STATUS, head)
    if not status:
        return CANCELLED
    if status[2]:
        return transcript.await_result(f"process {status[2]}", **call)
    return _ran(call, output, int(status[1]), time, transcript)


def _place(folder: str, transcript: Transcript) -> Record:
    ours = transcript.owns(folder) if folder.startswith("/") else transcript.state["ours"]
    return {"ours": ours, "folder": _safe_folder(folder)}


def _ran(call: Record, output: str, exit_code: int, time: str, transcript: Transcript) -> Event | str:
    if not call["ours"]:
        return OTHER_PROJECT
    id_, unconfined = _call_id(call["id"], transcript), call.get("unconfined", False)
    return Command(id_, time, call["command"], string(output), exit_code != 0, call["folder"], unconfined)


def _call_id(id_: str, transcript: Transcript) -> str:
    return id_ if len(id_) >= _RANDOM_ID else f"{transcript.state['lineage']} {id_}"


SOURCE = transcript_source("codex", Reader("Codex", _matters, _take), find, folders, starts)

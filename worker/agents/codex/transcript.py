"""Codex CLI: `sessions/YYYY/MM/DD/rollout-*.jsonl` and `archived_sessions/`, for all projects together."""

import json
import os
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from engrain.core import clock
from engrain.core.errors import EngrainError
from engrain.core.faults import with_missing_named
from engrain.core.files import read_text
from engrain.core.model import Project
from engrain.core.scrub import safe
from engrain.core.source import Affected
from engrain.worker.agents import codex
from engrain.worker.agents.codex.hook import script_of
from engrain.worker.agents.codex.scripts import Result, calls_in, printed, result_in
from engrain.worker.sessions import files
from engrain.worker.sessions.events import Event, Rejection, Reply, ToolError, ToolUse, finished
from engrain.worker.sessions.failures import seems_to_fail
from engrain.worker.sessions.mining import transcript_source
from engrain.worker.sessions.starts import Start
from engrain.worker.sessions.transcript import (
    CANCELLED,
    IMPORTED,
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

_DEPTH = 3  # Years, months and days.
_LIVE_SESSIONS = 3
_LIVE_SECONDS = 24 * 3600
_HEAD = 400  # Bytes that hold a record's types.
_RANDOM_ID = 24  # Shorter call ids come from models that count from one in every session.

_SHELLS = ("exec_command", "shell", "shell_command", "container.exec")
_IMPORTED_TURN = "external-import-turn"
_IMPORTS = "external_agent_session_imports.json"
_BOOKKEEPING = ("token_count", "thread_settings_applied", "task_started", "task_complete", "turn_aborted")

_EDIT = ToolUse("apply_patch", edits=True)

_safe_folder = lru_cache(maxsize=64)(safe)


def find(project: Project) -> list[Path]:
    return list(map(Path, _transcripts(project)))


def affected(project: Project, path: Path) -> Affected | None:
    steps = files.steps_below(str(codex.folder()), path)
    return files.affected_at(path, _may_be_ours(project), _DEPTH + 1 - len(steps))


def _transcripts(project: Project) -> list[str]:
    accept = _may_be_ours(project)
    return [path for folder in _session_folders() for path in files.started_in(folder, accept)]


def _may_be_ours(project: Project) -> Callable[[str], bool]:
    owns = files.owner_test(project)
    return lambda cwd: (
        not cwd or owns(cwd)
    )  # One that names no folder cannot be read, and is counted as such.


def starts() -> Iterator[Start]:
    for folder in _session_folders():
        yield from filter(None, (_start(path, cwd) for path, cwd in files.cwds_in(folder).items()))
        yield from (Start("", file=path) for path in files.without_cwd(folder))


def _session_folders() -> Iterator[str]:
    level = [f"{codex.folder()}/sessions", f"{codex.folder()}/archived_sessions"]
    for _ in range(_DEPTH + 1):
        yield from level
        level = [child for folder in level for child in files.subfolders(folder)]


@cache
def _start(path: str, cwd: str) -> Start | None:
    match next(files.first_records(path, b'"session_meta"'), {}).get("payload"):
        case {"source": dict()}:
            return None
        case {"git": dict(git)}:
            return Start(cwd, str(git.get("repository_url") or ""), str(git.get("commit_hash") or ""))
    return Start(cwd)


def folders(project: Project) -> list[Path]:
    """Today's folders with their parents, and those of older sessions that were resumed lately."""
    top = Path(codex.folder(), "sessions")
    today = clock.now().astimezone()
    days = [top / f"{today + timedelta(days=shift):%Y/%m/%d}" for shift in (-1, 0, 1)]
    live = files.newest(_transcripts(project), _LIVE_SESSIONS, _LIVE_SECONDS)
    watched = [top, days[1].parent.parent, days[1].parent, *days, *(Path(path).parent for path in live)]
    return list(dict.fromkeys(watched))


def _matters(line: bytes, transcript: Transcript) -> bool:
    head = line[:_HEAD]
    if b'"item_completed"' in head:
        wanted = b'"CommandExecution"' in line or b'"UserMessage"' in line or b'"FileChange"' in line
        return wanted or transcript.in_full
    if b'"function_call' in head:
        return "has_items" not in transcript.state
    if b'"custom_tool_call' in head:
        return transcript.wants_edits or (
            "has_items" not in transcript.state and b'"apply_patch"' not in head
        )
    return (
        b'"user_message"' in head
        or b'"turn_context"' in head
        or (b'"task_started"' in head and (b"external" in head or "imported" in transcript.state))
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
    elif _is_copy(record["payload"], transcript):
        yield IMPORTED
    elif kind == "response_item" and "has_items" not in transcript.state:
        yield from _older_item(record["payload"], time_of(record), transcript)
    else:
        yield _event(kind, record["payload"], time_of(record), transcript)


def _is_copy(payload: Record, transcript: Transcript) -> bool:
    """Whether this turn was imported from another agent's session, which is read where it lies."""
    state = transcript.state
    if payload.get("type") == "task_started":
        was_imported = state.pop("imported", None)
        if str(payload.get("turn_id")).startswith(_IMPORTED_TURN):
            state["imported"] = was_imported or ("orphan" if _original_is_gone(state["lineage"]) else "copy")
    is_last = payload.get("message") == "<EXTERNAL SESSION IMPORTED>"
    return (state.pop("imported", "copy") if is_last else state.get("imported")) == "copy"


def _original_is_gone(thread: str) -> bool:
    try:
        records = json.loads(read_text(Path(codex.folder(), _IMPORTS)) or "")["records"]
        return any(
            one["imported_thread_id"] == thread and not os.path.exists(one["source_path"]) for one in records
        )
    except (OSError, EngrainError, ValueError, LookupError, TypeError):
        return False


def _older_item(payload: Record, time: str, transcript: Transcript) -> Taken:
    """Newer versions write each command twice, and their item is the better record."""
    match payload.get("type"):
        case "custom_tool_call" if payload["name"] == "exec":
            yield from _script(string(payload["call_id"]), string(payload["input"]), transcript)
        case "function_call" if payload["name"] != "apply_patch":
            yield _call(payload, transcript)
        case "function_call_output" | "custom_tool_call_output":
            yield from _call_output(payload, time, transcript)
        case _:
            yield _event("response_item", payload, time, transcript)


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
        case other:
            return UNKNOWN if kind == "event_msg" and other not in _BOOKKEEPING else NOT_NEEDED


def _header(meta: Record, transcript: Transcript) -> None:
    """A fork or sub-agent may begin with a copy of its parent's file, header included."""
    transcript.state["lineage"] = string(meta.get("forked_from_id") or meta["id"])
    if "session" not in transcript.state:
        source = meta.get("source")
        main = not isinstance(source, dict)
        # Another thread gave this one its task, but the person may go on typing in it.
        transcript.state["delegated"] = main and meta.get("thread_source") == "subagent"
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
    by_person, headless = not state.pop("delegated", False), state.get("headless", False)
    return transcript.prompt(state["lineage"], text, time, by_person=by_person, headless=headless)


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
                return _ran(
                    call, Result(item.get("aggregated_output") or "", item["exit_code"]), time, transcript
                )
            declined = item.get("status") == "declined" and call["ours"]
            return Rejection(call["id"], time, call["command"]) if declined else CANCELLED
    return UNKNOWN


def _call(payload: Record, transcript: Transcript) -> str:
    if payload["name"] not in (*_SHELLS, "write_stdin", "wait"):
        return NOT_NEEDED
    try:
        arguments = json.loads(payload["arguments"])
    except ValueError:  # The model's mistake, which the client reports back to it.
        return CANCELLED
    if payload["name"] == "wait":  # For a script that is still running.
        _pass_on(f"cell {arguments.get('cell_id')}", string(payload["call_id"]), transcript)
        return NOT_NEEDED
    return _started(string(payload["call_id"]), payload["name"], arguments, transcript)


def _script(call_id: str, script: str, transcript: Transcript) -> Taken:
    for number, (tool, arguments) in enumerate(calls_in(script)):
        if tool == "apply_patch":
            yield _EDIT
        elif tool in _SHELLS and not {"cmd", "command"} & arguments.keys():
            yield "a command that a script put together"
        elif tool in (*_SHELLS, "write_stdin"):
            yield _started(f"{call_id}#{number}", tool, arguments, transcript)


def _started(call_id: str, tool: str, arguments: Record, transcript: Transcript) -> str:
    if tool == "write_stdin":  # Asks for more output from a command that is still running.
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


def _call_output(payload: Record, time: str, transcript: Transcript) -> Taken:
    call_id, output = string(payload["call_id"]), payload["output"]
    if call := transcript.calls.pop(call_id, None):
        text = text_of(output)
        oldest = json.loads(text) if text.startswith('{"output"') else None
        result = Result(oldest["output"], oldest["metadata"]["exit_code"]) if oldest else result_in(text)
        yield _ran(call, result, time, transcript) if result else CANCELLED
    elif waiting := _calls_of(call_id, transcript):
        cell, results = printed(output)
        if cell:
            _pass_on(call_id, f"cell {cell}", transcript)
            return
        calls = [transcript.calls.pop(key) for key in waiting]
        if len(results) != len(calls):  # Nothing says which printed what, as on one line of shell.
            calls = [calls[0] | {"command": "\n".join(call["command"] for call in calls)}]
            results = [_joined(results)]
        yield from (_ran(call, result, time, transcript) for call, result in zip(calls, results, strict=True))
    elif isinstance(output, str) and output.startswith("<codex_delegation>"):
        transcript.state.pop("delegated", None)  # The task came this way, so the first prompt is not it.


def _calls_of(script: str, transcript: Transcript) -> list[str]:
    return [key for key in transcript.calls if key.startswith(f"{script}#")]


def _pass_on(script: str, successor: str, transcript: Transcript) -> None:
    for key in _calls_of(script, transcript):
        transcript.calls[successor + key.removeprefix(script)] = transcript.calls.pop(key)


def _joined(results: list[Result]) -> Result:
    statuses = [result.status for result in results if result.status is not None]
    return Result("\n".join(result.output for result in results), max(statuses, key=abs, default=None))


def _place(folder: str, transcript: Transcript) -> Record:
    ours = transcript.owns(folder) if folder.startswith("/") else transcript.state["ours"]
    return {"ours": ours, "folder": _safe_folder(folder)}


def _ran(call: Record, result: Result, time: str, transcript: Transcript) -> Event | str:
    output, status = string(result.output), result.status
    if status is None and result.process:
        return transcript.await_result(f"process {result.process}", **call)
    if not call["ours"]:
        return OTHER_PROJECT
    if status is None:
        status = int(seems_to_fail(call["command"], with_missing_named(call["command"], output, None)))
    id_, unconfined = _call_id(call["id"], transcript), call.get("unconfined", False)
    return finished(id_, time, call["command"], output, status, call["folder"], unconfined)


def _call_id(id_: str, transcript: Transcript) -> str:
    return id_ if len(id_) >= _RANDOM_ID else f"{transcript.state['lineage']} {id_}"


SOURCE = transcript_source(
    "codex", Reader("Codex", _matters, _take), find, folders, starts, affected=affected
)

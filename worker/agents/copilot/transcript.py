"""Copilot CLI: `session-state/<session>/events.jsonl`, which holds its sub-agents' events too."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from engrain.core import front_matter
from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.model import Project
from engrain.core.source import Affected
from engrain.worker.agents import copilot
from engrain.worker.agents.copilot.hook import ended, is_edit
from engrain.worker.sessions import files
from engrain.worker.sessions.authors import typed_text
from engrain.worker.sessions.events import Event, Rejection, Reply, ToolError, ToolUse, finished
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
    time_of,
    tool_call,
)

_EVENTS = "events.jsonl"
_LIVE_SESSIONS = 5
_LIVE_SECONDS = 24 * 3600

_TYPE = re.compile(rb'\{\s*+"type": ?"([\w.]++)"')
_MOVES = ("session.start", "session.resume", "session.context_changed")
_ALWAYS_READ = (*_MOVES, "user.message", "tool.execution_start", "permission.completed", "abort")
_BOOKKEEPING = ("session.", "hook.", "system.", "assistant.", "tool.", "permission.", "skill.", "subagent.")
_STILL_RUNNING = re.compile(r"<command [a-z ]{0,30}with shellId: ([^\s>]++)")
_REJECTION = "The user rejected this tool call"
_HEADLESS = "You are running in non-interactive mode"  # Nothing but the system prompt says so.


def find(project: Project) -> list[Path]:
    owns = files.owner_test(project)
    # One that names no folder cannot be read, and is counted as such.
    return [Path(path) for path, cwd in _sessions() if not cwd or owns(cwd)]


def folders(project: Project) -> list[Path]:
    """A session's folder is made at its start, and its events only at the first prompt."""
    silent = [folder for folder in files.subfolders(_top()) if not files.listing(folder).transcripts]
    live = files.newest(list(map(str, find(project))), _LIVE_SESSIONS, _LIVE_SECONDS)
    watched = [_top(), *files.newest(silent, _LIVE_SESSIONS, _LIVE_SECONDS), *map(os.path.dirname, live)]
    return list(map(Path, dict.fromkeys(watched)))


def affected(project: Project, path: Path) -> Affected | None:
    match files.steps_below(_top(), path):
        case [_] if path.is_dir():
            if not (path / _EVENTS).is_file():
                return Affected(folders=[str(path)])
            return affected(project, path / _EVENTS)
        case [*session, name] if files.is_transcript(path) and (name == _EVENTS or not session):
            if not path.is_file():
                return None
            cwd = files.cwd_of(path) or _noted_cwd(path)
            if not cwd or files.owner_test(project)(cwd):
                return Affected([str(path)], [str(path.parent)])
    return Affected()


def starts() -> Iterator[Start]:
    for path, cwd in _sessions():
        yield Start(cwd) if os.path.isdir(cwd) else _start(path, cwd) if cwd else Start("", file=path)


def _top() -> str:
    return f"{copilot.folder()}/session-state"


def _sessions() -> Iterator[tuple[str, str]]:
    """Each transcript, and where its session began. Older versions give a session no folder of its own."""
    for folder in (_top(), *files.subfolders(_top())):
        cwds = files.cwds_in(folder)
        for name in files.listing(folder).transcripts:
            if name == _EVENTS or folder == _top():
                yield (path := f"{folder}/{name}"), cwds.get(path) or _noted_cwd(path)


def _noted_cwd(path: str | Path) -> str:
    with suppress(OSError, EngrainError):
        noted = read_text(Path(path).with_name("workspace.yaml")) or ""
        return front_matter.texts(f"---\n{noted}\n---\n").get("cwd", "")
    return ""


@lru_cache(maxsize=4096)
def _start(path: str, cwd: str) -> Start:
    match next(files.first_records(path, b'"session.start"'), {}):
        case {"data": {"context": dict(context)}}:
            return Start(cwd, str(context.get("repository") or ""), str(context.get("headCommit") or ""))
    return Start(cwd)


def _matters(line: bytes, transcript: Transcript) -> bool:
    found = _TYPE.match(line)
    kind = found[1].decode() if found else ""
    if kind == "tool.execution_complete":
        return any(call.encode() in line for call in transcript.calls)
    return not kind or kind in _ALWAYS_READ or (transcript.in_full and kind == "assistant.message")


def _take(record: Record, transcript: Transcript) -> Taken:
    kind = str(record.get("type"))
    if kind in _MOVES:
        _move(record["data"], transcript)
    elif "session" not in transcript.state or not kind.startswith((*_BOOKKEEPING, *_ALWAYS_READ)):
        yield UNKNOWN
    elif not transcript.enter(transcript.session, main=not record.get("agentId"), folder=None):
        transcript.calls.clear()
        yield OTHER_PROJECT
    else:
        yield _event(kind, record, transcript)


def _move(data: Record, transcript: Transcript) -> None:
    """A fork begins with a copy of its parent's events, so the file's name says whose they are."""
    path, cwd = transcript.path, (data.get("context") or data).get("cwd")
    if "session" not in transcript.state:
        cwd = string(cwd or _noted_cwd(path) or None)
    transcript.enter(path.parent.name if path.name == _EVENTS else path.stem, main=True, folder=cwd)


def _event(kind: str, record: Record, transcript: Transcript) -> Event | str:
    data, time = record.get("data") or {}, time_of(record)
    id_ = string(record.get("id") or f"{transcript.session} {time}")
    match kind:
        case "user.message":
            by_person = data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")
            headless = "prompted" not in transcript.state and _is_headless(transcript.path)
            return transcript.prompt(
                id_, string(data["content"]), time, by_person=by_person, headless=headless
            )
        case "assistant.message" if transcript.state["main"] and string(data.get("content") or "").strip():
            return Reply(data["content"])
        case "tool.execution_start":
            return _started(data, transcript)
        case "tool.execution_complete" if call := transcript.calls.pop(data["toolCallId"], None):
            return _completed(call, data, id_, time, transcript)
        case "permission.completed" if data["result"].get("kind") == "denied-interactively-by-user":
            call = transcript.calls.pop(data.get("toolCallId", ""), {"command": ""})
            return Rejection(
                id_, time, call["command"], typed_text(string(data["result"].get("feedback") or ""))
            )
        case "abort" if "user" in str(data.get("reason")):
            return Rejection(id_, time)
    return NOT_NEEDED


def _is_headless(path: Path) -> bool:
    system = next(files.first_records(str(path), b'"system.message"'), {})
    return _HEADLESS in str(system.get("data"))[:1000]


def _started(call: Record, transcript: Transcript) -> Event | str:
    tool, id_ = string(call["toolName"]), string(call["toolCallId"])
    arguments = call["arguments"] if isinstance(call.get("arguments"), dict) else {}  # A patch is plain text.
    if tool == "read_bash" and (running := transcript.calls.pop(f"shell {arguments.get('shellId')}", None)):
        return transcript.await_result(id_, **running)
    if tool == "bash":
        is_awaited = isinstance(arguments.get("command"), str) and not arguments.get("detach")
        return transcript.await_result(id_, arguments["command"]) if is_awaited else CANCELLED
    named = tool_call(tool, arguments)
    if transcript.in_full:
        transcript.await_result(id_, named, tool=tool)
    return ToolUse(named, edits=is_edit(call))


def _completed(call: Record, result: Record, id_: str, time: str, transcript: Transcript) -> Event | str:
    if not result["success"]:
        error = string((result.get("error") or {}).get("message") or "")
        if error.startswith(_REJECTION):
            return Rejection(id_, time, call["command"], typed_text(error.partition("User feedback: ")[2]))
        return ToolError(id_, time, call["command"], error)
    if "tool" in call:
        return NOT_NEEDED
    output, status = ended(result)
    if status is not None:
        return finished(id_, time, call["command"], output, status)
    running = _STILL_RUNNING.findall(output[-400:])
    return transcript.await_result(f"shell {running[-1]}", **call) if running else CANCELLED


SOURCE = transcript_source(
    "copilot", Reader("Copilot CLI", _matters, _take), find, folders, starts, affected=affected
)

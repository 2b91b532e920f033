"""Gemini CLI: `tmp/<project name>/chats/session-*.jsonl`, and sub-agents under `chats/<parent id>/`.

Records name no folder. A chat belongs where its client was started, which is noted beside the chats.
"""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from engrain.core.model import Project
from engrain.core.paths import gemini_dir
from engrain.core.text import digest
from engrain.worker.scrub import safe
from engrain.worker.sessions import files
from engrain.worker.sessions.incidents import Run
from engrain.worker.sessions.transcript import (
    CANCELLED,
    MACHINE_TEXT,
    NOT_NEEDED,
    UNKNOWN,
    Record,
    Session,
    string,
    text_of,
)
from engrain.worker.sources.base import Line, Reading, Source

_LIVE_SESSIONS = 3
_LIVE_SECONDS = 6 * 3600
_MOST_REMEMBERED = 50
_LONGEST_NOTE = 1 << 22

_EDITORS = ("replace", "write_file")
_TRAILER = ("Process Group PGID:", "Background PIDs:", "Signal:", "Exit Code:")
_ONLY_CONTEXT = r"\s*+(?:<session_context>|<hook_context>[^<]*+</hook_context>\s*+$)"


def find(project: Project) -> list[Path]:
    return [
        Path(folder, name)
        for chats in _chat_folders(project)
        for folder in (chats, *files.subfolders(chats))
        for name in files.listing(folder).transcripts
    ]


def folders(project: Project) -> list[Path]:
    top = Path(gemini_dir(), "tmp")
    likely = top / re.sub(r"[^a-z0-9]+", "-", project.name.lower()).strip("-") / "chats"
    watched = [top]
    for chats in _chat_folders(project) or [str(likely)]:
        live = files.newest(files.subfolders(chats), _LIVE_SESSIONS, _LIVE_SECONDS)
        watched += [Path(chats).parent, Path(chats), *map(Path, live)]
    return list(dict.fromkeys(watched))


def read_lines(lines: Sequence[Line], reading: Reading) -> None:
    session = Session(reading, "Gemini CLI")
    if "session" not in session.state:  # Until the header says more.
        main = reading.path.parent.name == "chats"
        session.enter(reading.path.stem if main else reading.path.parent.name, main=main, folder=None)
    session.read(lines, _matters, _take)


def _chat_folders(project: Project) -> list[str]:
    owns = files.owner_test(project)
    top = f"{gemini_dir()}/tmp"
    registered = _registered_roots(_note(f"{gemini_dir()}/projects.json"))
    hashes = {hashlib.sha256(os.fsencode(root)).hexdigest() for root in project.roots}  # The older names.
    return [
        f"{top}/{name}/chats"
        for name in files.listing(top).folders
        if name in hashes or owns(_note(f"{top}/{name}/.project_root").strip() or registered.get(name, ""))
    ]


def _note(path: str) -> str:
    try:
        status = os.stat(path)
        return _read_note(path, status.st_mtime_ns, status.st_size) if status.st_size else ""
    except OSError:
        return ""


@lru_cache(maxsize=1024)
def _read_note(path: str, _changed: int, size: int) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read(min(size, _LONGEST_NOTE)))


@lru_cache(maxsize=1)
def _registered_roots(registry: str) -> dict[str, str]:
    try:
        return {name: root for root, name in json.loads(registry)["projects"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _matters(line: bytes, session: Session) -> bool:
    if line.startswith(b'{"$'):
        return False
    if b'"toolCalls"' in line:
        return b'"result"' in line and (session.awaits_fix or b'"run_shell_command"' in line)
    return b'"user"' in line and b'"functionResponse"' not in line


def _take(record: Record, session: Session) -> str | None:
    if "projectHash" in record:
        if session.state["main"]:
            session.enter(string(record["sessionId"]), main=record.get("kind") != "subagent", folder=None)
        return NOT_NEEDED
    time = str(record.get("timestamp", ""))[:40]
    match record.get("type"):
        case "user":
            # `content` also holds what a custom command or an @file expanded to.
            text = text_of(record.get("displayContent") or record["content"])
            if not text.strip() or re.match(_ONLY_CONTEXT, text):
                return MACHINE_TEXT
            return session.prompted(string(record["id"]), text, time)
        case "gemini":
            reasons = [
                _tool_call(call, record["id"], time, session) for call in record.get("toolCalls") or ()
            ]
            return next(iter(reasons), NOT_NEEDED) if all(reasons) else None
        case "info" | "warning" | "error":
            return NOT_NEEDED
    return NOT_NEEDED if any(key.startswith("$") for key in record) else UNKNOWN


def _tool_call(call: Record, message_id: str, time: str, session: Session) -> str | None:
    if not call.get("result") or call["name"] not in ("run_shell_command", *_EDITORS):
        return NOT_NEEDED
    # A message is written again, with all its calls, whenever one of them changes.
    id_ = f"{message_id} {call['id']}"
    done: list[str] = session.state.setdefault("done", [])
    if call["name"] in _EDITORS:
        return NOT_NEEDED if digest(id_, 8) in done else session.edited()
    if digest(id_, 8) in done:
        return "written earlier in the file"
    done[:] = [*done, digest(id_, 8)][-_MOST_REMEMBERED:]
    text = call["result"][0]["functionResponse"]["response"].get("output")
    arguments = call["args"]
    if call.get("status") == "cancelled" or arguments.get("is_background") or text is None:
        return CANCELLED
    if "Output: " not in text[:4000] or "was cancelled by user" in text[:200]:
        return CANCELLED
    output, failed = _outcome(text)
    folder = safe(arguments.get("dir_path") or arguments.get("directory") or ".")
    return session.ran(Run(id_, string(arguments["command"]), output, failed, time, folder))


def _outcome(text: str) -> tuple[str, bool]:
    """The command's own output, and whether it failed. The status is read from the end, where the client
    puts it: the output could hold the same words."""
    if "<hook_context>" in text:
        text = text.rpartition("\n\n<hook_context>")[0] or text
    output = text.rstrip().removesuffix("</untrusted_context>").rstrip().partition("Output: ")[2]
    failed = False
    for label in _TRAILER:
        before, _, last = output.rpartition("\n")
        if last.startswith(label):
            output = before
            failed |= label in ("Signal:", "Exit Code:") and last[len(label) :].strip() not in ("0", "(none)")
    return output, failed


SOURCE = Source(name="gemini", transcript=True, find=find, folders=folders, read_lines=read_lines)

"""Gemini CLI: `tmp/<project name>/chats/session-*.jsonl`, and sub-agents under `chats/<parent id>/`.

Records name no folder. A chat belongs where its client was started, which is noted beside the chats.
If that note is lost, the hash in their headers can still be matched with a project's folder.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.model import Project
from engrain.core.scrub import safe
from engrain.core.source import Affected
from engrain.core.text import digest
from engrain.worker.agents import gemini
from engrain.worker.agents.gemini.hook import EDITORS, SHELL, shell_outcome
from engrain.worker.sessions import files
from engrain.worker.sessions.events import Event, Rejection, Reply, ToolError, ToolUse, finished
from engrain.worker.sessions.mining import transcript_source
from engrain.worker.sessions.starts import Start, folder_hash
from engrain.worker.sessions.transcript import (
    CANCELLED,
    MACHINE_TEXT,
    NOT_NEEDED,
    UNKNOWN,
    Reader,
    Record,
    Taken,
    Transcript,
    string,
    text_of,
    time_of,
    tool_call,
)

_LIVE_SESSIONS = 3
_LIVE_SECONDS = 6 * 3600
_MOST_REMEMBERED = 50
_LONGEST_NOTE = 1 << 22
_LARGEST_CHAT = 256 << 20
_HEAD = 4096
_HASH = "[0-9a-f]{64}"

_ONLY_CONTEXT = (
    r"(?s)\s*+(?:<session_context>(?!.*</session_context>\s*+\S)|<hook_context>[^<]*+</hook_context>\s*+$)"
)


def find(project: Project) -> list[Path]:
    return [
        Path(folder, name)
        for chats in _chat_folders(project)
        for folder in (chats, *files.subfolders(chats))
        for name in _chats_in(folder)
    ]


def folders(project: Project) -> list[Path]:
    top = Path(gemini.folder(), "tmp")
    likely = top / _slug(project) / "chats"
    watched = [top]
    for chats in _chat_folders(project) or [str(likely)]:
        live = files.newest(files.subfolders(chats), _LIVE_SESSIONS, _LIVE_SECONDS)
        watched += [Path(chats).parent, Path(chats), *map(Path, live)]
    return list(dict.fromkeys(watched))


def affected(project: Project, path: Path) -> Affected | None:
    match files.steps_below(f"{gemini.folder()}/tmp", path):
        case [name] | [name, "chats"] if _owner_test(project)(name, _root_of(name)):
            return None
        case [name, ".project_root"] if _owner_test(project)(name, _root_of(name)):
            return Affected(folders=[str(path.with_name("chats"))])
        case [name, "chats", *inside] if _owner_test(project)(name, _root_of(name)):
            if len(inside) == 1 and path.is_dir():
                return Affected([f"{path}/{chat}" for chat in _chats_in(str(path))], [str(path)])
            if files.is_transcript(path) or (path.suffix == ".json" and not os.path.isfile(f"{path}l")):
                return Affected([str(path)]) if path.is_file() else None
    return Affected()


def starts() -> Iterator[Start]:
    for name, chats, root in _all_chats():
        hashed = "" if root else _hash_of(name)
        for chat in _chats_in(chats):
            yield Start(root, hashed=hashed, file="" if root or hashed else f"{chats}/{chat}")


def as_lines(path: Path) -> bytes | None:
    """Older versions keep a chat as one document, with the same header and messages."""
    for name in files.steps_below(f"{gemini.folder()}/tmp", path)[:1]:
        if not (_root_of(name) or _hash_of(name)):
            note = f"{gemini.folder()}/tmp/{name}/.project_root"
            raise EngrainError(
                f"{path} does not say whose chat it is.", f"Write its project's path to {note}."
            )
    if path.suffix != ".json":
        return None
    try:
        header = json.loads(read_text(path, _LARGEST_CHAT) or "")
        messages = list(header.pop("messages"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise EngrainError(f"{path} is not a whole Gemini CLI chat.", "Delete it if it stays so.") from None
    return "".join(f"{json.dumps(record)}\n" for record in (header, *messages)).encode()


def _chats_in(folder: str) -> list[str]:
    listed = files.listing(folder)
    older = (
        name for name in listed.documents if name.endswith(".json") and f"{name}l" not in listed.transcripts
    )
    return [*listed.transcripts, *older]


def _chat_folders(project: Project) -> list[str]:
    is_ours = _owner_test(project)
    return [chats for name, chats, root in _all_chats() if is_ours(name, root)]


def _owner_test(project: Project) -> Callable[[str, str], bool]:
    owns = files.owner_test(project)
    hashes = set(map(folder_hash, project.roots))

    def is_ours(name: str, root: str) -> bool:
        if root:
            return name in hashes or owns(root)
        # A name proves nothing, so such chats are only counted as unreadable.
        return hashed in hashes if (hashed := _hash_of(name)) else name == _slug(project)

    return is_ours


def _slug(project: Project) -> str:
    return re.sub(r"[^a-z0-9]+", "-", project.name.lower()).strip("-")


def _hash_of(name: str) -> str:
    """Of the folder that these chats began in, if they agree. Older versions used it as the name."""
    if re.fullmatch(_HASH, name):
        return name
    chats, found = f"{gemini.folder()}/tmp/{name}/chats", set[str]()
    for path in (f"{chats}/{chat}" for chat in _chats_in(chats)):
        with suppress(OSError):
            found.update(_hash_in(path, min(os.path.getsize(path), _HEAD)))
    return found.pop() if len(found) == 1 else ""


@lru_cache(maxsize=4096)
def _hash_in(path: str, size: int) -> list[str]:
    with open(path, "rb") as file:
        return re.findall(rf'"projectHash": ?"({_HASH})"', file.read(size).decode(errors="replace"))[:1]


def _all_chats() -> Iterator[tuple[str, str, str]]:
    """Each project's name, the folder of its chats, and where its client was started, if that is noted."""
    top = f"{gemini.folder()}/tmp"
    return ((name, f"{top}/{name}/chats", _root_of(name)) for name in files.listing(top).folders)


def _root_of(name: str) -> str:
    noted = _note(f"{gemini.folder()}/tmp/{name}/.project_root").strip()
    return noted or _registered_roots(_note(f"{gemini.folder()}/projects.json")).get(name, "")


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


def _matters(line: bytes, transcript: Transcript) -> bool:
    if line.startswith(b'{"$'):
        return False
    if b'"toolCalls"' in line:
        return b'"result"' in line and (transcript.wants_edits or b'"run_shell_command"' in line)
    return (b'"user"' in line or transcript.in_full) and b'"functionResponse"' not in line


def _take(record: Record, transcript: Transcript) -> Taken:
    if "session" not in transcript.state:  # Until the header says more.
        path = transcript.path
        main = path.parent.name == "chats"
        transcript.enter(path.stem if main else path.parent.name, main=main, folder=None)
    match record.get("type"):
        case _ if "projectHash" in record:
            if transcript.state["main"]:
                main = record.get("kind") != "subagent"
                transcript.enter(string(record["sessionId"]), main=main, folder=None)
        case "user":
            # `content` also holds what a custom command or an @file expanded to.
            text = text_of(record.get("displayContent") or record["content"])
            is_typed = text.strip() and not re.match(_ONLY_CONTEXT, text)
            yield transcript.prompt(string(record["id"]), text, time_of(record)) if is_typed else MACHINE_TEXT
        case "gemini":
            if transcript.in_full and (said := text_of(record.get("content") or "")).strip():
                yield Reply(said)
            for call in record.get("toolCalls") or ():
                yield _tool_call(call, f"{record['id']} {call['id']}", time_of(record), transcript)
        case kind if kind not in ("info", "warning", "error") and not any(key[:1] == "$" for key in record):
            yield UNKNOWN


def _tool_call(call: Record, id_: str, time: str, transcript: Transcript) -> Event | str:
    tool, is_shell = call["name"], call["name"] == SHELL
    if not call.get("result") or not (is_shell or tool in EDITORS or transcript.in_full):
        return NOT_NEEDED
    # A message is written again, with all its calls, whenever one of them changes.
    done: list[str] = transcript.state.setdefault("done", [])
    if digest(id_, 8) in done:
        return "written earlier in the file"
    if is_shell or transcript.in_full:
        done[:] = [*done, digest(id_, 8)][-_MOST_REMEMBERED:]
    arguments, response = call["args"], call["result"][0]["functionResponse"]["response"]
    named = string(arguments["command"]) if is_shell else tool_call(tool, arguments)
    if call.get("status") == "cancelled":
        return Rejection(id_, time, named)
    if call.get("status") == "error" and "error" in response:
        return ToolError(id_, time, named, string(response["error"]))
    if not is_shell:
        return ToolUse(named, edits=tool in EDITORS)
    text = response.get("output") or ""
    if arguments.get("is_background") or "Output: " not in text[:4000] or "cancelled by user" in text[:200]:
        return CANCELLED
    folder = safe(arguments.get("dir_path") or arguments.get("directory") or ".")
    return finished(id_, time, named, *shell_outcome(text), folder)


SOURCE = transcript_source(
    "gemini",
    Reader("Gemini CLI", _matters, _take),
    find,
    folders,
    starts,
    affected=affected,
    as_lines=as_lines,
)

"""Claude Code: `projects/<slug>/<session>.jsonl`, and sub-agents under `<session>/subagents/`."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

from engrain.core.model import Project
from engrain.core.source import Affected
from engrain.core.text import digest
from engrain.worker.agents import claude
from engrain.worker.agents.claude.hook import EDITORS, failure_in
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
    text_of,
    time_of,
    tool_call,
)

_LONGEST_SLUG = 200  # Longer ones are cut there, and a hash is added.
_LIVE_SESSIONS = 3
_LIVE_SECONDS = 6 * 3600
_AGENT_DEPTH = 2  # Of the folders in a session's `subagents`.
_MOST_QUEUED = 20

_REJECTION = "The user doesn't want to proceed"
_INTERRUPTION = "[Request interrupted by user"
_NEVER_RAN = ("<tool_use_error>Sibling tool call", "<tool_use_error>Cancelled")
_REFUSALS = ("<tool_use_error>", "Permission ", "PreToolUse:")
_FEEDBACK = "the user said:\n"
_TEXT_BESIDE = re.compile(rb'\}, ?\{"type": ?"text"')
_MACHINE_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSidechain", "isSynthetic")
# A session in which nothing was said can hold any number of these.
_BOOKKEEPING = ("summary", "file-history-snapshot", "progress", "system", "last-prompt", "mode")


def find(project: Project) -> list[Path]:
    owns = files.owner_test(project)
    slugs = _slugs(project)
    found: list[str] = []
    for folder in _project_folders(project):
        # A file that names no folder is read too, so that a changed format is noticed.
        exact = folder.rpartition("/")[2] in slugs
        found += files.started_in(folder, (lambda cwd: not cwd or owns(cwd)) if exact else owns)
        for session in files.subfolders(folder):
            for agents in files.with_descendants(f"{session}/subagents", _AGENT_DEPTH):
                found += files.started_in(agents, owns)
    return list(map(Path, found))


def folders(project: Project) -> list[Path]:
    top = f"{claude.folder()}/projects"
    owns = files.owner_test(project)
    watched = [top, f"{top}/{_slug(str(project.path))}"]
    sessions: list[str] = []
    for folder in _project_folders(project):
        ours = files.started_in(folder, owns)
        sessions += ours
        if not files.listing(folder).cwds or files.newest(ours, 1, 28 * _LIVE_SECONDS):
            watched.append(folder)
    for path in files.newest(sessions, _LIVE_SESSIONS, _LIVE_SECONDS):
        session = path.removesuffix(".jsonl")
        nested = list(files.with_descendants(f"{session}/subagents", _AGENT_DEPTH))[1:]
        watched += [session, f"{session}/subagents", *files.newest(nested, _LIVE_SESSIONS, _LIVE_SECONDS)]
    return list(map(Path, dict.fromkeys(watched)))


def affected(project: Project, path: Path) -> Affected | None:
    owns = files.owner_test(project)
    match files.steps_below(f"{claude.folder()}/projects", path):
        case [name]:
            return None if _holder_test(project)(name) else Affected()
        case [name, _] if files.is_transcript(path):
            found = files.affected_at(path, lambda cwd: owns(cwd) if cwd else name in _slugs(project), 0)
            if not found or not found.files:
                return found
            session = str(path).removesuffix(".jsonl")
            return Affected(found.files, [session, f"{session}/subagents"])
        case [_, _] if path.is_dir():
            agents = files.affected_at(path / "subagents", owns, _AGENT_DEPTH)
            return agents and Affected(agents.files, [str(path), *agents.folders])
        case [_, _, "subagents", *deeper]:
            return files.affected_at(path, owns, _AGENT_DEPTH - len(deeper))
    return Affected()


def starts() -> Iterator[Start]:
    for folder in files.subfolders(f"{claude.folder()}/projects"):
        for path, cwd in files.cwds_in(folder).items():
            if not os.path.basename(path).startswith("agent-"):  # Where older versions keep sub-agents.
                yield Start(cwd, checkout="" if os.path.isdir(cwd) else _entered_from(path))
        yield from (Start("", file=path) for path in files.without_cwd(folder))


@lru_cache(maxsize=4096)
def _entered_from(path: str) -> str:
    """The folder from which the client made the session's worktree."""
    for record in files.first_records(path, b'"worktree-state"'):
        match record:
            case {"worktreeSession": {"originalCwd": str(folder)}}:
                return folder
    return ""


def _slug(path: str) -> str:
    # The client replaces UTF-16 units, of which an emoji has two.
    return re.sub(r"[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", path)


def _slugs(project: Project) -> set[str]:
    spellings = (unicodedata.normalize(form, str(root)) for root in project.roots for form in ("NFC", "NFD"))
    return {_slug(spelling)[:_LONGEST_SLUG] for spelling in spellings}


def _project_folders(project: Project) -> list[str]:
    top = f"{claude.folder()}/projects"
    return [f"{top}/{name}" for name in filter(_holder_test(project), files.listing(top).folders)]


def _holder_test(project: Project) -> Callable[[str], bool]:
    """Whether a folder may hold the project's sessions, by its name or by a session in it."""
    top, owns = f"{claude.folder()}/projects", files.owner_test(project)
    prefixes = tuple(f"{slug}-"[:_LONGEST_SLUG] for slug in _slugs(project))

    def may_hold(name: str) -> bool:
        if f"{name}-".startswith(prefixes):
            return True
        # A folder that was copied or renamed says nothing by its name, so each of its sessions is asked.
        cwd = files.some_cwd(f"{top}/{name}")
        return bool(cwd) and (owns(cwd) or not _is_named_after(name, cwd))

    return may_hold


@lru_cache(maxsize=4096)
def _is_named_after(name: str, cwd: str) -> bool:
    return name.startswith(_slug(cwd)[:_LONGEST_SLUG])


def _matters(line: bytes, transcript: Transcript) -> bool:
    if (result := line.find(b'"tool_result"')) >= 0:
        for call in transcript.calls:
            if call.encode() in line:
                return True
        return b"want to proceed with this" in line[result : result + 300] or bool(_TEXT_BESIDE.search(line))
    if b'"assistant"' in line:
        return b'"Bash"' in line or transcript.in_full or (transcript.wants_edits and b'"tool_use"' in line)
    return b'"user"' in line or b'"queue' in line


def _take(record: Record, transcript: Transcript) -> Taken:
    kind = record.get("type")
    if kind == "queue-operation":
        yield _queue_operation(record, transcript)
    elif kind == "attachment" and record["attachment"].get("type") != "queued_command":
        yield NOT_NEEDED
    elif kind not in ("user", "assistant", "attachment"):
        is_note = isinstance(kind, str) and "sessionId" in record and not {"uuid", "message"} & record.keys()
        yield NOT_NEEDED if kind in _BOOKKEEPING or is_note else UNKNOWN
    elif not transcript.enter(
        string(record["sessionId"]), main=not record.get("isSidechain"), folder=string(record["cwd"])
    ):
        transcript.calls.clear()
        yield OTHER_PROJECT
    elif kind == "attachment":
        queued = record["attachment"]
        by_person = _by_person(queued) and queued.get("commandMode", "prompt") == "prompt"
        yield transcript.prompt(_id(record), text_of(queued["prompt"]), time_of(record), by_person=by_person)
    elif kind == "assistant":
        yield from _assistant_turn(record["message"]["content"], transcript)
    else:
        yield from _user_turn(record, transcript)


def _by_person(record: Record) -> bool:
    """Newer records say who wrote them; older ones have only flags."""
    origin = record.get("origin") or {}
    return (
        origin.get("kind", "human") == "human"
        and record.get("promptSource") != "system"
        and not any(map(record.get, _MACHINE_FLAGS))
    )


def _assistant_turn(content: str | list[Record], transcript: Transcript) -> Taken:
    if transcript.in_full and (said := text_of(content)).strip():
        yield Reply(said)
    for block in content if isinstance(content, list) else ():
        if block.get("type") != "tool_use":
            continue
        tool, arguments = block["name"], block["input"]
        if tool != "Bash":
            call = tool_call(tool, arguments)
            if transcript.in_full:
                transcript.await_result(string(block["id"]), call, tool=tool)
            yield ToolUse(call, edits=tool in EDITORS)
        elif isinstance(arguments.get("command"), str) and not arguments.get("run_in_background"):
            unconfined = bool(arguments.get("dangerouslyDisableSandbox"))
            yield transcript.await_result(string(block["id"]), arguments["command"], unconfined=unconfined)


def _user_turn(record: Record, transcript: Transcript) -> Taken:
    content = record["message"]["content"]
    if results := [] if isinstance(content, str) else [b for b in content if b.get("type") == "tool_result"]:
        yield from (_tool_result(block, record, transcript) for block in results)
    turn = text_of(content).strip()  # Beside a result, what the person added as they gave permission.
    if turn.startswith(_INTERRUPTION):
        yield Rejection(_id(record), time_of(record), feedback=typed_text(turn))
    elif not results or typed_text(turn):
        headless = str(record.get("entrypoint")).startswith("sdk-") and not record.get("origin")
        yield transcript.prompt(
            _id(record), turn, time_of(record), by_person=_by_person(record), headless=headless
        )


def _tool_result(block: Record, record: Record, transcript: Transcript) -> Event | str:
    call = transcript.calls.pop(block["tool_use_id"], None)
    failed = bool(block.get("is_error"))
    if not failed and (not call or "tool" in call):
        return NOT_NEEDED
    output, id_, time = text_of(block.get("content") or ""), _id(record), time_of(record)
    if failed and output.startswith(_REJECTION):  # The person answers a sub-agent's request too.
        said = record.get("userFeedback") or output.partition(_FEEDBACK)[2].partition("\n\nNote: The user")[0]
        return Rejection(id_, time, call["command"] if call else "", typed_text(string(said)))
    if not call:
        return NOT_NEEDED
    details = record.get("toolUseResult")
    unfinished = isinstance(details, dict) and (details.get("interrupted") or details.get("backgroundTaskId"))
    if unfinished or _INTERRUPTION in output[-100:] or (failed and output.startswith(_NEVER_RAN)):
        return CANCELLED
    if "tool" in call or (failed and output.startswith(_REFUSALS)):
        error = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
        return ToolError(id_, time, call["command"], error)
    output, status = failure_in(output) if failed else (output, 0)
    return finished(id_, time, call["command"], output, status, unconfined=call["unconfined"])


def _queue_operation(record: Record, transcript: Transcript) -> Event | str:
    """In older versions, a prompt typed mid-turn shows only as `enqueue` and then `remove`."""
    queue: list[Record] = transcript.state.setdefault("queued", [])
    operation, text = record.get("operation"), text_of(record.get("content") or "")
    if operation == "enqueue":
        queue[:] = [*queue, {"mark": digest(text, 10), "text": text}][-_MOST_QUEUED:]
    elif operation == "popAll":  # Taken back for editing.
        queue.clear()
    else:
        # A record that names its message may take it from behind another.
        taken = next((queued for queued in queue if not text or queued["mark"] == digest(text, 10)), None)
        if taken:
            queue.remove(taken)
            text = text or taken["text"]
        has_own_record = operation != "remove" or "commandUuid" in record
        if not has_own_record and transcript.state.get("ours"):
            return transcript.prompt(time_of(record), text, time_of(record))
    return NOT_NEEDED


def _id(record: Record) -> str:
    """Resuming and forking copy a record with its uuid."""
    return string(record.get("uuid") or f"{record['sessionId']} {time_of(record)}")


SOURCE = transcript_source(
    "claude", Reader("Claude Code", _matters, _take), find, folders, starts, affected=affected
)

"""Claude Code: `projects/<slug>/<session>.jsonl`, and sub-agents under `<session>/subagents/`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from engrain.core.model import Project
from engrain.core.paths import claude_dir
from engrain.worker.sessions import files
from engrain.worker.sessions.authors import typed_text
from engrain.worker.sessions.incidents import Run
from engrain.worker.sessions.preferences import Preference, preference_in
from engrain.worker.sessions.transcript import (
    CANCELLED,
    MACHINE_TEXT,
    NOT_NEEDED,
    OTHER_PROJECT,
    UNKNOWN,
    Record,
    Session,
    string,
    text_of,
)
from engrain.worker.sources.base import Line, Reading, Source

_LONGEST_SLUG = 200  # Longer ones are cut there, and a hash is added.
_LIVE_SESSIONS = 3
_LIVE_SECONDS = 6 * 3600
_MOST_QUEUED = 20

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_REJECTION = "The user doesn't want to proceed"
_FEEDBACK = "the user said:\n"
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
            for agents in _with_descendants(f"{session}/subagents", depth=2):
                found += files.started_in(agents, owns)
    return list(map(Path, found))


def folders(project: Project) -> list[Path]:
    top = f"{claude_dir()}/projects"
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
        watched += [session, f"{session}/subagents"]
    return list(map(Path, dict.fromkeys(watched)))


def read_lines(lines: Sequence[Line], reading: Reading) -> None:
    Session(reading, "Claude Code").read(lines, _matters, _take)


def _slug(path: str) -> str:
    # The client replaces UTF-16 units, of which an emoji has two.
    return re.sub(r"[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", path)


def _slugs(project: Project) -> set[str]:
    spellings = (unicodedata.normalize(form, str(root)) for root in project.roots for form in ("NFC", "NFD"))
    return {_slug(spelling)[:_LONGEST_SLUG] for spelling in spellings}


def _project_folders(project: Project) -> list[str]:
    """The folders that may hold the project's sessions, by their name or by a session in them."""
    top, owns = f"{claude_dir()}/projects", files.owner_test(project)
    prefixes = tuple(f"{slug}-"[:_LONGEST_SLUG] for slug in _slugs(project))

    def may_hold(name: str) -> bool:
        if f"{name}-".startswith(prefixes):
            return True
        # A folder that was copied or renamed says nothing by its name, so each of its sessions is asked.
        cwd = files.some_cwd(f"{top}/{name}")
        return bool(cwd) and (owns(cwd) or not _is_named_after(name, cwd))

    return [f"{top}/{name}" for name in files.listing(top).folders if may_hold(name)]


@lru_cache(maxsize=4096)
def _is_named_after(name: str, cwd: str) -> bool:
    return name.startswith(_slug(cwd)[:_LONGEST_SLUG])


def _with_descendants(folder: str, depth: int) -> Iterator[str]:
    yield folder
    for child in files.subfolders(folder) if depth else ():
        yield from _with_descendants(child, depth - 1)


def _matters(line: bytes, session: Session) -> bool:
    if (result := line.find(b'"tool_result"')) >= 0:
        for call in session.calls:
            if call.encode() in line:
                return True
        return b"want to proceed with this" in line[result : result + 300]
    if b'"assistant"' in line:
        return b'"Bash"' in line or (session.awaits_fix and b'"tool_use"' in line)
    return b'"user"' in line or b'"queue' in line


def _take(record: Record, session: Session) -> str | None:
    kind = record.get("type")
    if kind == "queue-operation":
        return _queue_operation(record, session)
    if kind == "attachment" and record["attachment"].get("type") != "queued_command":
        return NOT_NEEDED
    if kind not in ("user", "assistant", "attachment"):
        return NOT_NEEDED if kind in _BOOKKEEPING else UNKNOWN
    main = not record.get("isSidechain")
    if not session.enter(string(record["sessionId"]), main=main, folder=string(record["cwd"])):
        session.calls.clear()
        return OTHER_PROJECT
    if kind == "attachment":
        queued = record["attachment"]
        by_person = _by_person(queued) and queued.get("commandMode", "prompt") == "prompt"
        return session.prompted(_id(record), text_of(queued["prompt"]), _time(record), by_person=by_person)
    content = record["message"]["content"]
    if kind == "assistant":
        return _tool_calls(content, session) if isinstance(content, list) else NOT_NEEDED
    results = [] if isinstance(content, str) else [b for b in content if b.get("type") == "tool_result"]
    if not results:
        return session.prompted(_id(record), text_of(content), _time(record), by_person=_by_person(record))
    reasons = [_tool_result(block, record, session) for block in results]
    return reasons[0] if all(reasons) else None


def _by_person(record: Record) -> bool:
    """Newer records say who wrote them; older ones have only flags."""
    origin = record.get("origin") or {}
    return (
        origin.get("kind", "human") == "human"
        and record.get("promptSource") != "system"
        and not any(map(record.get, _MACHINE_FLAGS))
    )


def _tool_calls(blocks: list[Record], session: Session) -> str:
    reason = NOT_NEEDED
    for block in blocks:
        if block.get("type") != "tool_use":
            continue
        arguments = block["input"]
        if block["name"] in _EDITORS:
            session.edited()
        elif block["name"] == "Bash" and isinstance(arguments.get("command"), str):
            unconfined = bool(arguments.get("dangerouslyDisableSandbox"))
            if not arguments.get("run_in_background"):
                reason = session.called(string(block["id"]), arguments["command"], unconfined=unconfined)
    return reason


def _tool_result(block: Record, record: Record, session: Session) -> str | None:
    call = session.calls.pop(block["tool_use_id"], None)
    failed = bool(block.get("is_error"))
    if not call and not failed:
        return NOT_NEEDED
    output = text_of(block.get("content") or "")
    if failed and output.startswith(_REJECTION):
        feedback = (
            record.get("userFeedback") or output.partition(_FEEDBACK)[2].partition("\n\nNote: The user")[0]
        )
        if not feedback:
            return CANCELLED
        # The person answers a sub-agent's request too.
        return session.stated(_id(record), _preference(string(feedback), correcting=True), _time(record))
    if not call:
        return NOT_NEEDED
    details = record.get("toolUseResult")
    unfinished = isinstance(details, dict) and (details.get("interrupted") or details.get("backgroundTaskId"))
    refused = output.startswith(("<tool_use_error>", "Permission ", "PreToolUse:")) and failed
    if unfinished or refused or "[Request interrupted by user" in output[-100:]:
        return CANCELLED
    return session.ran(
        Run(_id(record), call["command"], output, failed, _time(record), unconfined=call["unconfined"])
    )


def _queue_operation(record: Record, session: Session) -> str | None:
    """In older versions, a prompt typed mid-turn shows only as `enqueue` and then `remove`."""
    queue: list[Preference | None] = session.state.setdefault("queue", [])
    operation = record.get("operation")
    if operation == "enqueue":
        queue[:] = [*queue, _preference(text_of(record.get("content") or ""))][-_MOST_QUEUED:]
    elif operation == "popAll":  # Taken back for editing.
        queue.clear()
    elif queue:
        first = queue.pop(0)
        has_own_record = operation != "remove" or "commandUuid" in record
        if first and not has_own_record and session.state.get("ours"):
            return session.stated(_time(record), Preference(*first), _time(record))
    return MACHINE_TEXT if operation == "enqueue" and not queue[-1] else NOT_NEEDED


def _preference(text: str, correcting: bool = False) -> Preference | None:
    return preference_in(typed_text(text), correcting=correcting)


def _id(record: Record) -> str:
    """Resuming and forking copy a record with its uuid."""
    return string(record.get("uuid") or f"{record['sessionId']} {_time(record)}")


def _time(record: Record) -> str:
    return str(record.get("timestamp", ""))[:40]


SOURCE = Source(name="claude", transcript=True, find=find, folders=folders, read_lines=read_lines)

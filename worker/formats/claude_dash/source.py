"""claude-dash's observations, corrections and trajectories.

These files are that tool's memory, not a queue, so no decision takes anything out of them.
"""

import os
import re
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from engrain.core.clock import iso, parse_time
from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.model import Observation, Project, Type, Voice
from engrain.core.parsing import Convert, Entry, list_field, text_field
from engrain.core.source import Reading, Source, own_key
from engrain.worker.formats.excerpts import lesson_in
from engrain.worker.formats.json_lists import list_in, read_list
from engrain.worker.formats.queues import existing, keyword_field
from engrain.worker.sessions.orders import is_vague

CONFIG = "config.json"
BANK = "learning/reasoning_bank.json"
_CORRECTIONS = "learning/corrections.json"
_ALL_OBSERVATIONS = "sessions/observations.json"
_FILLER = re.compile(r"(?:Created|Modified)\s\d++\sfiles?:|Worked\son:")
# A correction is copied to the bank a moment later, cut to this length.
_COPIED_LENGTH = 200
_COPY_DELAY = timedelta(seconds=5)


def dash_dir() -> Path:
    return Path(os.path.expanduser("~/.claude-dash"))


def project_ids(project: Project) -> list[str]:
    """What claude-dash calls this project. EngrainError if its settings do not parse."""
    config = dash_dir() / CONFIG
    text = read_text(config)
    return [
        name
        for entry in ([] if text is None else list_in(text, config, "projects"))
        if isinstance(entry, dict)
        and isinstance(name := entry.get("id"), str)
        and isinstance(folder := entry.get("path"), str)
        and re.fullmatch(r"(?!\.\.$)[^/\0]{1,200}", name)
        and "\0" not in folder
        and project.owns(os.path.expanduser(folder.strip()))
    ]


def _files(project: Project) -> list[Path]:
    try:
        ids = project_ids(project)
    except (EngrainError, OSError):
        ids = []  # Reading the settings as a source's file is what reports the fault.
    own = [f"projects/{name}/observations.json" for name in ids]
    shared = [_ALL_OBSERVATIONS, _CORRECTIONS, BANK] if ids else []
    return [dash_dir() / name for name in (CONFIG, *own, *shared)]


def _read(text: str, reading: Reading) -> None:
    path = reading.path
    if path.name == CONFIG:
        list_in(text, path, "projects")
        return
    ids = project_ids(reading.project)
    convert: Convert
    if path.name == Path(BANK).name:
        name, convert = "trajectories", partial(_trajectory, _correction_times())
    elif path.name == Path(_CORRECTIONS).name:
        name, convert = "corrections", _correction
    else:
        name, convert = "observations", _observation

    def convert_ours(entry: Entry) -> Observation | str:
        owner = text_field(entry, "projectId") or text_field(entry, "project_id")
        if owner not in ("", "unknown"):
            return convert(entry) if owner in ids else "another project"
        # What a checkpoint saved names no project, but its file, or the files it touched, may.
        is_ours = path.parent.parent.name == "projects" or any(
            map(reading.project.owns, list_field(entry, "files"))
        )
        return convert(entry) if is_ours else "no project"

    read_list(text, reading, name, convert_ours)


def _observation(entry: Entry) -> Observation | str:
    text = text_field(entry, "observation") or text_field(entry, "description")
    if not text:
        raise ValueError('the entry has no "observation"')
    if _FILLER.match(text):
        return "filler"
    timestamp = parse_time(entry.get("timestamp") or entry.get("date"))
    session = text_field(entry, "sessionId") or text_field(entry, "session_id")
    return Observation(
        type=Type.DISCOVERY,
        text=text,
        resolution=text_field(entry, "resolution"),
        context=text_field(entry, "context"),
        category=keyword_field(entry, "category"),
        files=list_field(entry, "files"),
        session=session or None,
        timestamp=timestamp,
        key=own_key("observation", session, iso(timestamp) if timestamp else "", text),
    )


def _correction(entry: Entry) -> Observation | str:
    if entry.get("user_message") is None:
        raise ValueError('the entry has no "user_message"')
    parts = {"Use": text_field(entry, "correct"), "Avoid": text_field(entry, "wrong")}
    solution = "; ".join(f"{verb}: {what}" for verb, what in parts.items() if what)
    return _corrected(text_field(entry, "user_message"), solution, parse_time(entry.get("timestamp")))


def _corrected(message: str, solution: str, timestamp: datetime | None) -> Observation | str:
    lesson = lesson_in(message)
    if not lesson or is_vague(lesson):
        return "vague"
    return Observation(
        type=Type.CORRECTION,
        text=lesson,
        voice=Voice.PROMPT,
        timestamp=timestamp,
        extra={"solution": lesson_in(solution)[:_COPIED_LENGTH]} if solution else {},
        # Its copy in the bank outlives it, and must then have the same key.
        key=own_key("correction", iso(timestamp) if timestamp else "", _opening(message)),
    )


def _opening(message: str) -> str:
    """Enough of a message to know it by, and short enough to be whole in its copy."""
    return message[: _COPIED_LENGTH // 2]


def _trajectory(corrections: dict[str, list[datetime | None]], entry: Entry) -> Observation | str:
    context, problem, solution = (text_field(entry, name) for name in ("context", "problem", "solution"))
    if not problem and not context:
        raise ValueError('the trajectory has neither "problem" nor "context"')
    timestamp, own_id = parse_time(entry.get("created_at")), text_field(entry, "id")
    for corrected in corrections.get(_opening(problem or context), ()):
        if not corrected or not timestamp or abs(timestamp - corrected) < _COPY_DELAY:
            return "counted as a correction"
    if solution.startswith(("Use: ", "Avoid: ")):
        return _corrected(problem or context, solution, timestamp)
    return Observation(
        type=Type.DISCOVERY,
        text=problem or lesson_in(context),
        resolution=solution,
        context=lesson_in(context) if problem and context != problem else "",
        timestamp=timestamp,
        extra={"domain": domain} if (domain := text_field(entry, "domain")) else {},
        source_id=own_id or None,
        key=own_key("trajectory", own_id, iso(timestamp) if timestamp else "", problem, solution),
    )


def _correction_times() -> dict[str, list[datetime | None]]:
    """When each message was recorded as a correction."""
    path = dash_dir() / _CORRECTIONS
    times: dict[str, list[datetime | None]] = {}
    try:
        entries = list_in(read_text(path) or "{}", path, "corrections")
    except (EngrainError, OSError):
        return times
    for entry in entries:
        try:
            if isinstance(entry, dict):
                moment = parse_time(entry.get("timestamp"))
                times.setdefault(_opening(text_field(entry, "user_message")), []).append(moment)
        except ValueError:
            continue
    return times


SOURCE = Source(
    name="claude-dash",
    find=lambda project: existing(*_files(project)),
    folders=lambda project: list(dict.fromkeys(path.parent for path in _files(project))),
    read_text=_read,
    target="claude-dash",
)

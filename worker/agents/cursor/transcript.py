"""Cursor: `projects/<slug>/agent-transcripts/<session>/<session>.jsonl`, for prompts and replies.

The records hold no result of a command and name no folder, and the slug has lost the path's punctuation.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.model import Project
from engrain.core.source import Affected
from engrain.worker.agents import cursor
from engrain.worker.sessions import files
from engrain.worker.sessions.events import Reply
from engrain.worker.sessions.mining import transcript_source
from engrain.worker.sessions.starts import Start
from engrain.worker.sessions.transcript import NOT_NEEDED, UNKNOWN, Reader, Record, Taken, Transcript, text_of

_CHATS = "agent-transcripts"
_LIVE_SESSIONS = 3
_LIVE_SECONDS = 24 * 3600
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIME = re.compile(
    r"<timestamp>\w++, (\w{3})\w*+ (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s([AP])M"
    r" \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)"
)


def find(project: Project) -> list[Path]:
    return [Path(path) for chats in _chat_folders(project) for path in _chats_in(chats)]


def folders(project: Project) -> list[Path]:
    watched = [_top()]
    for chats in _chat_folders(project) or [f"{_top()}/{_slug(str(project.path))}/{_CHATS}"]:
        live = files.newest(_chats_in(chats), _LIVE_SESSIONS, _LIVE_SECONDS)
        new = files.newest(files.subfolders(chats), _LIVE_SESSIONS, _LIVE_SECONDS)
        watched += [chats, *map(os.path.dirname, live), *new]
    return list(map(Path, dict.fromkeys(watched)))


def affected(project: Project, path: Path) -> Affected | None:
    match files.steps_below(_top(), path):
        case [name, *inside] if inside[:1] in ([], [_CHATS]) and _owner_test(project)(name):
            if "subagents" in inside:
                return Affected()
            if len(inside) == 2 and path.is_dir():
                return Affected(
                    [f"{path}/{chat}" for chat in files.listing(str(path)).transcripts], [str(path)]
                )
            if len(inside) < 2 or (files.is_transcript(path) and not path.is_file()):
                return None
            if path.is_file() and _is_chat(path, nested=len(inside) > 2):
                return Affected([str(path)])
    return Affected()


def starts() -> Iterator[Start]:
    for name in files.listing(_top()).folders:
        chats = _chats_in(f"{_top()}/{name}/{_CHATS}")
        places = _workspaces(name) if chats else []
        yield from (Start(places[0]) if len(places) == 1 else Start("", file=chat) for chat in chats)


def as_lines(path: Path) -> bytes | None:
    """Two kinds are not read, but counted: the plain text of older versions, which does not say for sure
    who spoke, and chats under a slug that several folders have."""
    is_unsure = path.suffix == ".txt" or len(_workspaces(path.relative_to(_top()).parts[0])) > 1
    return b'{"type": "unsure"}\n' if is_unsure else None


def _top() -> str:
    return f"{os.environ.get(cursor.VARIABLE) or cursor.folder()}/projects"


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def _chats_in(chats: str) -> list[str]:
    """Sub-agents lie deeper. Their prompts are not the person's, and nothing else of theirs is of use."""
    places = [(folder, files.listing(folder)) for folder in (chats, *files.subfolders(chats))]
    lines = {name: folder for folder, listed in places for name in listed.transcripts}
    older = (name for name in files.listing(chats).documents if f"{Path(name).stem}.jsonl" not in lines)
    found = [f"{folder}/{name}" for name, folder in lines.items() if folder != f"{chats}/subagents"]
    return found + [f"{chats}/{name}" for name in older if name.endswith(".txt")]


def _is_chat(path: Path, *, nested: bool) -> bool:
    """As `_chats_in` would say: a chat's newer form stands for its older ones."""
    lines = f"{path.stem}.jsonl"
    if nested or (path.parent / path.stem / lines).is_file():
        return nested and files.is_transcript(path)
    return files.is_transcript(path) or (path.suffix == ".txt" and not path.with_name(lines).is_file())


def _chat_folders(project: Project) -> list[str]:
    names = filter(_owner_test(project), files.listing(_top()).folders)
    return [f"{_top()}/{name}/{_CHATS}" for name in names]


def _owner_test(project: Project) -> Callable[[str], bool]:
    owns, slugs = files.owner_test(project), [_slug(str(root)) for root in project.roots]

    def is_ours(name: str) -> bool:
        if not f"{_slug(name)}-".startswith(tuple(f"{slug}-" for slug in slugs)):
            return False
        places = _workspaces(name)
        return any(map(owns, places)) if places else _slug(name) in slugs  # A worktree that is gone.

    return is_ours


def _workspaces(name: str) -> list[str]:
    """The folders that a slug may stand for. The CLI notes which, once it is trusted there."""
    with suppress(OSError, EngrainError, ValueError, LookupError, TypeError):
        noted = json.loads(read_text(Path(_top(), name, ".workspace-trusted")) or "")["workspacePath"]
        return [os.fspath(noted)]
    places = list(_spelled("", _slug(name)))
    return [place for place in places if os.path.exists(f"{place}/.git")] or places


def _spelled(folder: str, rest: str) -> Iterator[str]:
    for name in files.listing(folder or "/").folders:
        path, slug = f"{folder}/{name}", _slug(name)
        if slug == rest:
            yield path
        # A name with no ASCII letter leaves nothing.
        elif rest.startswith(f"{slug}-") or not (slug or os.path.islink(path)):
            yield from _spelled(path, rest.removeprefix(f"{slug}-"))


def _matters(line: bytes, transcript: Transcript) -> bool:
    return transcript.in_full or b'"user"' in line


def _take(record: Record, transcript: Transcript) -> Taken:
    transcript.enter(transcript.path.stem, main=True, folder=None)
    match record.get("role"):
        case "user":
            # A resumed chat is written afresh and a turn has no id, so its words tell it apart.
            turn = text_of(record["message"]["content"])
            yield transcript.prompt(transcript.session, turn, _time_in(turn, transcript.path).isoformat())
        case "assistant":
            said = text_of(record["message"]["content"]).replace("[REDACTED]", "").strip()  # Its reasoning.
            yield Reply(said) if said else NOT_NEEDED
        case _:
            yield NOT_NEEDED if record.get("type") == "turn_ended" else UNKNOWN


def _time_in(turn: str, path: Path) -> datetime:
    """The time that Cursor tells its model, or failing that the file's."""
    with suppress(ValueError):
        if found := _TIME.search(turn):
            month, day, year, hour, minute, half, shift, more = found.groups("0")
            zone = timezone(timedelta(hours=int(shift), minutes=int(more) * (-1 if "-" in shift else 1)))
            hours = int(hour) % 12 + 12 * (half == "P")
            return datetime(int(year), _MONTHS.index(month) + 1, int(day), hours, int(minute), tzinfo=zone)
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


SOURCE = transcript_source(
    "cursor", Reader("Cursor", _matters, _take), find, folders, starts, affected=affected, as_lines=as_lines
)

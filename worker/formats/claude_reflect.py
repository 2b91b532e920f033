"""claude-reflect's queues of whole prompts: one for each project since 3.1, one for all before that."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from engrain.core.clock import iso, parse_time
from engrain.core.edits import Edit, Style, plan_edit, where_readable
from engrain.core.model import Observation, Project, Type, Voice
from engrain.core.parsing import Entry, text_field
from engrain.core.source import Outcome, Reading, Source, Verdict, own_key
from engrain.core.text import as_read
from engrain.worker.agents import claude
from engrain.worker.formats.excerpts import lesson_in
from engrain.worker.formats.json_lists import list_in, read_list, without_items
from engrain.worker.formats.queues import existing, keyword_field
from engrain.worker.sessions.orders import is_vague

_QUEUE = "learnings-queue.json"
_STANDING_ORDERS = ("explicit", "guardrail")


def _find(project: Project) -> list[Path]:
    # A folder's name cannot be turned back into a path, so every queue is read.
    top = Path(claude.folder())
    return existing(top / _QUEUE) + sorted(top.glob(f"projects/*/{_QUEUE}"))


def _folders(project: Project) -> list[Path]:
    top = Path(claude.folder())
    expected = [top, *(top / "projects" / _encoded(root) for root in project.roots)]
    return list(dict.fromkeys(expected + [queue.parent for queue in _find(project)]))


def _encoded(root: Path) -> str:
    return re.sub("[^A-Za-z0-9]", "-", str(root))


def _ownership(project: Project, queue: Path) -> Callable[[Entry], bool]:
    owns = cache(project.owns)
    in_own_folder = queue.parent.name in map(_encoded, project.roots)

    def is_ours(entry: Entry) -> bool:
        folder = entry.get("project")
        return owns(folder.strip()) if folder and isinstance(folder, str) else in_own_folder

    return is_ours


def _read(text: str, reading: Reading) -> None:
    is_ours = _ownership(reading.project, reading.path)
    read_list(text, reading, None, lambda entry: _observation(entry) if is_ours(entry) else "another project")


def _observation(entry: Entry) -> Observation | str:
    if entry.get("message") is None:
        raise ValueError('the entry has no "message"')
    key, kind = _key(entry), keyword_field(entry, "type")
    if "positive" in (kind, keyword_field(entry, "sentiment")):
        return "praise"
    lesson = lesson_in(text_field(entry, "message"))
    if not lesson or is_vague(lesson):
        return "vague"
    return Observation(
        type=Type.CORRECTION,
        text=lesson,
        voice=Voice.ORDER if kind in _STANDING_ORDERS else Voice.PROMPT,
        category=kind,
        timestamp=parse_time(entry.get("timestamp")),
        source_id=text_field(entry, "id") or None,
        key=key,
    )


def _key(entry: Entry) -> str:
    """The same in both locations, between which claude-reflect moves entries when it is upgraded."""
    moment = parse_time(entry.get("timestamp"))
    return own_key(f"{iso(moment)}{moment.microsecond}" if moment else "", text_field(entry, "message"))


def _settle(project: Project, outcome: Outcome) -> list[Edit]:
    keys = {observation.key for observation in outcome.observations}

    def is_settled(entry: Entry) -> bool:
        try:
            return outcome.verdict is Verdict.RESET or _key(entry) in keys
        except ValueError:
            return False

    def remove(queue: Path, text: str) -> str:
        is_ours = _ownership(project, queue)
        entries = enumerate(list_in(as_read(text), queue, None))
        return without_items(
            text,
            {n for n, entry in entries if isinstance(entry, dict) and is_ours(entry) and is_settled(entry)},
        )

    def plan(queue: Path) -> Edit:
        return plan_edit(
            queue.parent, queue, partial(remove, queue), style=Style.JSON, private=True, shown=False
        )

    return where_readable(_find(project), plan)


SOURCE = Source(
    name="claude-reflect",
    find=_find,
    folders=_folders,
    heeds=lambda name: name in (_QUEUE, "projects"),  # Its queues lie among the transcripts.
    read_text=_read,
    settle=_settle,
)

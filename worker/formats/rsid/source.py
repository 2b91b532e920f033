"""RSID's `memory.yaml`, in its nested and its flat shape, and the archive beside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engrain.core.clock import iso, parse_time
from engrain.core.edits import Edit, changing, plan_edit
from engrain.core.errors import EngrainError, unreadable
from engrain.core.model import Observation, Project, Type
from engrain.core.parsing import parse_yaml, text_field
from engrain.core.scrub import safe_line
from engrain.core.sentences import first_sentence
from engrain.core.source import Outcome, Reading, Source, Verdict, content_key
from engrain.core.text import as_read, one_line
from engrain.worker.formats.queues import Wanted, existing, keyword_field
from engrain.worker.formats.rsid.yaml_lists import Address, Positions, with_item, without_items

_MEMORY = "instructions/improvements/memory.yaml"
_ARCHIVE = "instructions/improvements/memory-archive.yaml"
_TYPES = {
    "command-correction": Type.CORRECTION,
    "misconception": Type.CORRECTION,
    "q-and-a": Type.DISCOVERY,
    "pattern": Type.DISCOVERY,
    "insight": Type.DISCOVERY,
}


@dataclass(frozen=True)
class _Learning:
    address: Address
    written: Any  # What stands there: a mapping, unless it is malformed.
    task: dict[str, Any]  # What its task says about all of its learnings.

    def record(self) -> dict[str, Any]:
        """The whole original as one flat mapping, which is how the archive holds it."""
        if not isinstance(self.written, dict):
            raise ValueError("a learning must be a mapping with a type, a summary and a detail")
        if "learnings" in self.written:
            raise ValueError('"learnings" must be a list')
        own = self.task | self.written
        lesson, seen = text_field(own, "lesson"), text_field(own, "observation")
        usual = {
            "task": own.get("id"),
            "date": own.get("timestamp"),
            "type": "insight",
            "summary": first_sentence(lesson or seen),
            "detail": "".join(f"{part}\n" for part in (seen, lesson) if part),
        }
        return {name: value for name, value in usual.items() if value or name in own} | own

    def observation(self) -> Observation:
        record = self.record()
        task, summary = text_field(record, "task"), one_line(text_field(record, "summary"))
        if not summary:
            raise ValueError('the learning has neither "summary" nor "lesson"')
        kind = keyword_field(record, "type").replace("anti-pattern", "misconception")
        kind = kind if kind in _TYPES else "insight"
        timestamp = parse_time(record.get("date"))
        evidence = record["evidence"] if isinstance(record.get("evidence"), list) else []
        return Observation(
            type=_TYPES[kind],
            text=safe_line(text_field(record, "summary")),
            resolution=text_field(record, "detail"),
            context=text_field(record, "context"),
            category=kind,
            files=tuple(str(item["file"]) for item in evidence if isinstance(item, dict) and "file" in item),
            session=task or None,
            timestamp=timestamp,
            source_id=text_field(self.written, "id") or None,
            key=content_key(task, iso(timestamp) if timestamp else "", summary),
        )


def _top_list(text: str, path: Path, name: str) -> list[Any]:
    document = parse_yaml(as_read(text), path) or {name: []}
    if not isinstance(document, dict) or not isinstance(document.get(name, ""), list | None):
        raise unreadable(path, 1, f'there is no list "{name}" at the top')
    return document[name] or []


def _learnings(memories: list[Any]) -> Iterator[_Learning]:
    for position, memory in enumerate(memories):
        if isinstance(memory, dict) and isinstance(memory.get("learnings", ""), list | None):
            task = {name: value for name, value in memory.items() if name != "learnings"}
            for inner, written in enumerate(memory["learnings"] or []):
                yield _Learning(("memories", position, "learnings", inner), written, task)
        else:
            yield _Learning(("memories", position), memory, {})


def _read(text: str, reading: Reading) -> None:
    layout = None
    for learning in _learnings(_top_list(text, reading.path, "memories")):
        try:
            reading.add(learning.observation())
        except ValueError as error:
            layout = layout or Positions(text)
            reading.reject(layout.first_line(learning.address) + 1, repr(learning.written), str(error))


def _settle(project: Project, outcome: Outcome) -> list[Edit]:
    """Both files are tracked, so only an approval or a reset changes them."""
    if not existing(project.path / _MEMORY):
        return []
    try:
        if outcome.verdict is Verdict.APPROVED:
            return _archive(project, outcome)
        if outcome.verdict is Verdict.RESET:
            return _clear(project)
    except (EngrainError, OSError):  # Unless both files can be changed, neither is.
        pass
    return []


def _clear(project: Project) -> list[Edit]:
    path = project.path / _MEMORY

    def clear(text: str) -> str:
        tasks = range(len(_top_list(text, path, "memories")))
        return without_items(text, path, "memories", [("memories", task) for task in tasks])

    return changing([plan_edit(project.path, path, clear)])


def _archive(project: Project, outcome: Outcome) -> list[Edit]:
    memory, archive = project.path / _MEMORY, project.path / _ARCHIVE
    wanted = Wanted(outcome.observations)
    moved: list[_Learning] = []

    def remove(text: str) -> str:
        kept_tasks = set()
        for learning in _learnings(_top_list(text, memory, "memories")):
            if wanted.take(_key(learning)):
                moved.append(learning)
            else:
                kept_tasks.add(learning.address[:2])
        # A task goes with its last learning.
        gone = {one.address if one.address[:2] in kept_tasks else one.address[:2] for one in moved}
        return without_items(text, memory, "memories", list(gone))

    def append(text: str) -> str:
        _top_list(text, archive, "archived")
        return with_item(text, archive, "archived", _consolidation(outcome, moved))

    removal = plan_edit(project.path, memory, remove)
    return [plan_edit(project.path, archive, append, blank="archived: []\n"), removal] if moved else []


def _key(learning: _Learning) -> str:
    try:
        return learning.observation().key
    except ValueError:
        return ""


def _consolidation(outcome: Outcome, moved: list[_Learning]) -> dict[str, Any]:
    into, sections = "personal", []
    if outcome.written:
        edit = outcome.written[0]
        into = edit.path.parent.name if edit.path.name == "SKILL.md" else edit.path.name
        added = [line.lstrip("+#").strip() for line in edit.diff() if line.startswith("+##")]
        sections = added or [outcome.title]
    return {
        "consolidated_date": outcome.now.date().isoformat(),
        "consolidated_into": into,
        "pattern_name": outcome.title,
        "sections_added": sections,
        "memories": [learning.record() for learning in moved],
    }


SOURCE = Source(
    name="rsid",
    find=lambda project: existing(project.path / _MEMORY),
    folders=lambda project: [(project.path / _MEMORY).parent],
    read_text=_read,
    settle=_settle,
    target="skill",
)

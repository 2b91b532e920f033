"""Specwright's queue of failed commands, with its dismissed file and archives."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from engrain.core.clock import iso, parse_time
from engrain.core.edits import Edit, Style, changing, split_lines
from engrain.core.files import read_inside
from engrain.core.model import Observation, Project, Type
from engrain.core.parsing import parse_entry, read_entries, text_field
from engrain.core.source import Line, Outcome, Reading, Source, Verdict
from engrain.worker.formats.queues import (
    Wanted,
    append_lines,
    clear_lines,
    entry_key,
    existing,
    keyword_field,
    take_lines,
)

_STATE = ".specwright/state"
_QUEUE = "learning-queue.jsonl"
_DISMISSED = "learning-dismissed.jsonl"
_DRAINED = "learning-archive-drained-"
_HOOK_KEYS = {"timestamp", "command", "exitCode", "type"}
_ESCAPED = re.compile(r'\\([\\"])')


def _read(lines: Sequence[Line], reading: Reading) -> None:
    dismissed = _dismissed_keys(reading.project.path)

    def convert(entry: dict[str, Any]) -> Observation | str:
        observation = _observation(entry)
        return "dismissed" if observation.key in dismissed else observation

    read_entries(convert, lines, reading)


def _observation(entry: dict[str, Any]) -> Observation:
    command, pattern = text_field(entry, "command"), text_field(entry, "pattern")
    if not command and not pattern:
        raise ValueError('the entry has neither "command" nor "pattern"')
    kind = keyword_field(entry, "type") or Type.ERROR
    if kind not in tuple(Type):
        raise ValueError('"type" must be error, correction or discovery')
    return Observation(
        type=Type(kind),
        text=pattern,
        # The hook escapes a command once more than JSON needs. Entries from elsewhere are left alone.
        command=_ESCAPED.sub(r"\1", command) if entry.keys() == _HOOK_KEYS else command,
        context=text_field(entry, "context"),
        resolution=text_field(entry, "resolution"),
        timestamp=parse_time(entry.get("timestamp")),
        source_id=text_field(entry, "id") or None,
        key=entry_key(entry),
    )


def _dismissed_keys(root: Path) -> set[str]:
    keys = set()
    for line in split_lines(read_inside(root, root / _STATE / _DISMISSED)):
        try:
            entry = parse_entry(line)
        except ValueError:
            continue
        flat = {name: value for name, value in entry.items() if name not in ("dismissed_at", "reason")}
        original = entry.get("original_entry")
        keys.add(entry_key(original if isinstance(original, dict) else flat))
    return keys


def _settle(project: Project, outcome: Outcome) -> list[Edit]:
    root, state = project.path, project.path / _STATE
    queue, lock = state / _QUEUE, state / "learning-queue.lock"
    if outcome.verdict is Verdict.RESET:
        return changing(clear_lines(root, path, Style.LINES, lock) for path in existing(queue))
    wanted = Wanted(outcome.observations)
    cleaned, originals = take_lines(root, queue, wanted, Style.LINES, lock, outcome.clutter)
    if outcome.verdict is Verdict.DRAINED:
        return changing(
            [append_lines(root, state / f"{_DRAINED}{outcome.now:%Y%m}.jsonl", originals), cleaned]
        )
    removals = [cleaned]
    for drained in sorted(state.glob(f"{_DRAINED}*.jsonl"), reverse=True):
        if wanted:
            removal, lines = take_lines(root, drained, wanted, Style.LINES)
            removals.append(removal)
            originals = lines + originals
    # Copies are written before originals are removed, so that an interruption loses nothing.
    copies = [append_lines(root, state / f"learning-archive-{outcome.now:%Y%m%dT%H%M%SZ}.jsonl", originals)]
    if outcome.verdict is Verdict.DISMISSED:
        when = iso(outcome.now, "milliseconds")
        records = (
            f'{{"original_entry":{line.strip()},"dismissed_at":"{when}","reason":"user_dismissed"}}'
            for line in originals
        )
        copies.append(append_lines(root, state / _DISMISSED, records))
    return changing(copies + removals)


SOURCE = Source(
    name="specwright",
    find=lambda project: existing(project.path / _STATE / _QUEUE),
    folders=lambda project: [project.path / _STATE],
    read_lines=_read,
    settle=_settle,
    target="specwright",
    cap=100,
)

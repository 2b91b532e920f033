"""`.learnings/LEARNINGS.md` and `ERRORS.md`, as the self-improving-agent skill keeps them."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from engrain.core.clock import parse_time
from engrain.core.edits import Edit, plan_edit, split_lines, where_readable
from engrain.core.errors import EngrainError
from engrain.core.markdown import plain, prose, sections
from engrain.core.model import Observation, Project, Type
from engrain.core.scrub import safe_line
from engrain.core.source import Outcome, Reading, Source, Verdict, own_key
from engrain.core.text import as_read, one_line
from engrain.worker.formats.queues import existing

_FOLDER = ".learnings"
_ERRORS = "ERRORS.md"
_HEADING = re.compile(r" {0,3}(#{1,4})\s++\[?((?:LRN|ERR|FEAT)-[\w-]{1,60})\]?:?(.*)", re.IGNORECASE)
_ANY_HEADING = re.compile(r" {0,3}(#{1,4})\s++(\S.*)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SUMMARY = re.compile(r"###[ \t]++Summary\b", re.IGNORECASE)
_FIELD = re.compile(r"\s*+(?:[-*+]\s++)?(\*\*|__)?([A-Za-z][A-Za-z -]{1,24}?)(?:[:：]\1|\1?[:：])(.*)")
_FENCE_LINE = re.compile(r"^[ \t]*+(?:```|~~~).*\n?", re.MULTILINE)
_IGNORED_STATUSES = {"promoted": "already promoted", "wontfix": "wont_fix"}
_LESSON = ("summary", "lesson", "learning")
_DETAILS = ("details", "context")
_REMEDY = ("suggested action", "suggested fix", "fix", "solution", "notes", "resolution")
_ABOUT = (*_LESSON, "logged", "status", "priority", "area", "category", "promoted")
_MOST_RECURRENCES = 10_000


@dataclass
class _Entry:
    id: str  # Empty under a heading of the author's own.
    label: str  # A category, or what failed.
    start: int
    end: int
    fields: dict[str, str] = field(default_factory=dict)  # By lower-case name.
    sections: dict[str, str] = field(default_factory=dict)
    status_line: int | None = None
    key: str = ""

    def part(self, *names: str) -> str:
        """The first of these that the entry has, as a section or on one line."""
        found = (self.sections.get(name, "").strip() or self.fields.get(name) for name in names)
        return next(filter(None, found), "")


def _entries(lines: Sequence[str]) -> Iterator[_Entry]:
    # Headings count even inside a fence, or one unclosed fence would hide every later entry.
    headings = {
        index: found for index, line in enumerate(lines) if (found := _HEADING.match(line.rstrip("\n")))
    }
    heads = {index: (len(found[1]), found[2], found[3].strip()) for index, found in headings.items()}
    usual = max(2, min((level for level, _, _ in heads.values()), default=2))
    for index, line in prose(lines):
        if (other := _ANY_HEADING.match(line)) and not _is_part(other[2]):
            level = len(other[1])
            # Under an entry with an id, a deeper heading with a date is an update to it.
            if level == usual or (_DATE.search(other[2]) and (level < usual or not headings)):
                heads.setdefault(index, (level, "", other[2].strip()))
    seen: Counter[str] = Counter()
    for start, end in pairwise([*sorted(heads), len(lines)]):
        level, entry_id, label = heads[start]
        entry = _Entry(entry_id, label, start, end)
        _fill(entry, lines[start + 1 : end], level)
        # An entry is reworded as it recurs, so its text is in its key only where its id is not enough.
        entry.key = own_key(entry.id or entry.label, entry.part("logged"))
        if seen[entry.key]:
            entry.key = own_key(entry.key, one_line(entry.part("summary")))
        seen[entry.key] += 1
        if seen[entry.key] > 1:
            entry.key = own_key(entry.key, str(seen[entry.key]))
        yield entry


def _is_part(title: str) -> bool:
    """Where entries are headed at the third level, their own parts may be too."""
    return title.strip(" *:").lower() in (*_LESSON, *_DETAILS, *_REMEDY, "error", "metadata")


def _fill(entry: _Entry, body: Sequence[str], level: int) -> None:
    outside_code = dict(prose(body))
    headings = {section.start: section for section in sections(body) if "#" in body[section.start]}
    parts: dict[str, list[str]] = {}
    name = ""
    for index, line in enumerate(body):
        text = outside_code.get(index, "")
        if heading := headings.get(index):
            if heading.level < max(level, 3) or (_SUMMARY.match(text) and "summary" in parts):
                entry.end = entry.start + 1 + index
                break
            name = heading.title.strip(" *:").lower()
        elif text.strip() != "---":
            parts.setdefault(name, []).append(line)
            found = _FIELD.match(text)
            if found and (found[1] or name in ("", "metadata")):
                label = found[2].lower().replace("-", " ")
                entry.fields.setdefault(label, found[3].strip())
                if label == "status" and entry.status_line is None:
                    entry.status_line = entry.start + 1 + index
    entry.sections = {name: "".join(lines) for name, lines in parts.items()}


def _read(text: str, reading: Reading) -> None:
    if "\0" in text[:100]:
        raise EngrainError(f"{reading.path}, line 1: the file is not plain text.", "Save it again as UTF-8.")
    lines = split_lines(text)
    entries = list(_entries(lines))
    for entry in entries:
        try:
            reading.take(_observation(entry, is_error=reading.path.name == _ERRORS))
        except ValueError as error:
            reason = f"{entry.id}: {error}" if entry.id else str(error)
            reading.reject(entry.start + 1, "".join(lines[entry.start : entry.end]), reason)
    _reject_headless(lines, entries, reading)


def _reject_headless(lines: Sequence[str], entries: Sequence[_Entry], reading: Reading) -> None:
    """A summary that stands outside every entry would otherwise vanish unnoticed."""
    ends, starts = [0, *(entry.end for entry in entries)], [*(entry.start for entry in entries), len(lines)]
    for end, start in zip(ends, starts, strict=True):
        for index, line in prose(lines[end:start]):
            if _SUMMARY.match(line):
                reason = "the entry needs a heading such as `## [LRN-20260315-001] correction`"
                reading.reject(end + index + 1, "".join(lines[end + index : end + index + 3]), reason)


def _observation(entry: _Entry, is_error: bool) -> Observation | str:
    """`is_error` is what its file says of an entry without an id."""
    kind = entry.id.upper().partition("-")[0] or ("ERR" if is_error else "LRN")
    dated = None if entry.id else _DATE.search(entry.label)
    if not entry.id and not dated and not entry.part(*_LESSON):
        return "no id, date or summary"
    status = re.sub("[^a-z]", "", entry.fields.get("status", "").lower())
    if "YYYY" in (entry.id or entry.label):
        return "template"
    if kind == "FEAT":
        return "feature request"
    for prefix, reason in _IGNORED_STATUSES.items():
        if status.startswith(prefix):
            return reason
    details = entry.part(*_DETAILS) or ("" if entry.id else _unlabelled(entry))
    resolution = entry.part(*_REMEDY)
    error = _FENCE_LINE.sub("", entry.part("error")).strip()
    label = entry.label if entry.id else entry.part("category")
    titled = label if " " in label else ""
    text = safe_line(
        entry.part("summary")
        or titled
        or entry.part(*_LESSON)
        or (details or resolution).partition("\n\n")[0]
    )
    if not text and not error:
        raise ValueError('the entry has no "### Summary"')
    times = [parse_time(entry.part(name).strip("` ")) for name in ("logged", "last seen")]
    is_correction = label.lower() == "correction"
    return Observation(
        type=Type.ERROR if kind == "ERR" else Type.CORRECTION if is_correction else Type.DISCOVERY,
        text=text,
        error=error,
        resolution=resolution,
        context=details,
        category="" if kind == "ERR" or titled else label,
        files=_files(entry.part("related files")),
        timestamp=max(filter(None, times), default=parse_time(dated and dated[0])),
        count=_count(entry.part("recurrence count")),
        topic=_value(entry.part("pattern key")).lower(),
        source_id=entry.id or None,
        key=entry.key,
    )


def _unlabelled(entry: _Entry) -> str:
    """What stands under the heading, apart from the fields that only describe the entry."""
    lines = split_lines(entry.sections.get("", ""))
    fields = (_FIELD.match(line) for line in lines)
    kept = (
        line for line, found in zip(lines, fields, strict=True) if not found or found[2].lower() not in _ABOUT
    )
    return "".join(kept).strip()


def _value(text: str) -> str:
    """A field's value, or nothing where the author wrote that there is none."""
    value = text.strip("`*() ")
    return "" if value.lower() in ("n/a", "na", "none", "null", "tbd", "optional", "-", "—") else value


def _files(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_value, text.split(","))))


def _count(text: str) -> int:
    if not _value(text):
        return 1
    number = re.match(r"(\d{1,9})(?:\.0)?(?![.,]?\d)", _value(text))
    if not number:
        raise ValueError(f"Recurrence-Count is {text[:20]!r}; write a whole number")
    return min(max(int(number[1]), 1), _MOST_RECURRENCES)


def _find(project: Project) -> list[Path]:
    return existing(project.path / _FOLDER / "LEARNINGS.md", project.path / _FOLDER / _ERRORS)


def _settle(project: Project, outcome: Outcome) -> list[Edit]:
    if outcome.verdict is not Verdict.APPROVED:
        return []
    keys = {observation.key for observation in outcome.observations}
    marks = f"**Status**: promoted\n**Promoted**: {plain(_place(project, outcome))}\n"

    def promote(text: str) -> str:
        lines = split_lines(text)
        for entry in _entries(split_lines(as_read(text))):
            if entry.key not in keys:
                continue
            if entry.status_line is None:
                lines[entry.start] = lines[entry.start].removesuffix("\n") + f"\n\n{marks}"
            elif "promoted" not in entry.fields["status"].lower():
                lines[entry.status_line] = marks
        return "".join(lines)

    return where_readable(_find(project), lambda path: plan_edit(project.path, path, promote))


def _place(project: Project, outcome: Outcome) -> str:
    """Where the rule went. The file is shared, so it names no path outside the project."""
    if not outcome.written:
        return "a personal engrain rule"
    path, root = outcome.written[0].path, os.path.realpath(project.path)
    return str(path.relative_to(root)) if path.is_relative_to(root) else path.name


SOURCE = Source(
    name="dot-learnings",
    find=_find,
    folders=lambda project: [project.path / _FOLDER],
    read_text=_read,
    settle=_settle,
)

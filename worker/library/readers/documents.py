"""Documents and tasks. One with sections such as Problem and Decision is one lesson; in any other, each
section that advises or warns is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from engrain.core.model import Observation
from engrain.worker.library.categories import Part, part_named
from engrain.worker.library.readers import base
from engrain.worker.library.readers.base import Document, Reader
from engrain.worker.library.readers.reviews import json_values
from engrain.worker.sources.base import Reading
from engrain.worker.sources.parsing import text_field
from engrain.worker.targets import markdown

_ADVISES = re.compile(
    r"\b(?:always|never|must|should(?:n't| not)|do not|don't|avoid|beware|make sure|be careful|watch out"
    r"|pitfall|gotcha|caveat|workaround|best practice|instead of|prefer|we (?:chose|decided|learned|found)"
    r"|turn(?:s|ed) out|root cause|fixed by|otherwise)\b"
    r"|\b(?:note|warning|important|caution|tip)\W{0,3}[:\]]",
    re.IGNORECASE,
)
_LISTS_LESSONS = re.compile(
    r"lessons?\b|learn(?:ed|ings?|t)\b|gotchas|pitfalls|caveats|takeaways|\btips\b|known (?:issues|problems)",
    re.I,
)
_BOILERPLATE = re.compile(
    r"licen[cs]e|copyright|code of conduct|changelog|contents|acceptance|checklist", re.I
)
_CHECKBOX = re.compile(r"^[ \t]*+[-*] \[[ xX]\] .*\n?", re.MULTILINE)
_METADATA = re.compile(r"(?:[-* ]*+(?:status|date|authors?|owner|deciders|priority|id)\**+:.*\n?)++", re.I)
_UNDERLINE = re.compile(r"([=^-])\1{2,}+")
_PASSAGE_CHARS = 2500


@dataclass
class _Section:
    title: str
    line: int
    level: int
    lines: list[str] = field(default_factory=list)

    @property
    def blocks(self) -> list[str]:
        gaps = [-1, *(n for n, line in markdown.prose(self.lines) if not line), len(self.lines)]
        pieces = ("\n".join(self.lines[start + 1 : end]) for start, end in pairwise(gaps))
        return [piece for piece in pieces if piece.strip(" \n-*_=")]


def _read_document(document: Document, reading: Reading) -> None:
    sections = _sections(document.text)
    found = list(_lessons(document.name, sections))
    if not found and document.chosen and len(document.text) < _PASSAGE_CHARS:
        found = list(_whole(document.name, sections))
    if not found:
        reading.ignore("no advice, warning or decision")
    for observation in found:
        reading.add(observation)


def _read_task(document: Document, reading: Reading) -> None:
    values = json_values(document)
    if values is None:
        _add_task(document.name, document.text, reading)
        return
    for task in (item for value in values for item in (value if isinstance(value, list) else [value])):
        try:
            _add_task(*_exported_task(task, document.name), reading)
        except ValueError:
            reading.ignore("not a task with a title and a body")


def _exported_task(task: Any, name: str) -> tuple[str, str]:
    """The reference and text of an issue as GitHub's or GitLab's command line exports it."""
    if not isinstance(task, dict):
        raise ValueError(name)
    origin = text_field(task, "html_url") or text_field(task, "web_url") or text_field(task, "url") or name
    body = text_field(task, "body") or text_field(task, "description")
    return origin, f"# {text_field(task, 'title')}\n\n{body}".replace("\r\n", "\n")


def _add_task(name: str, text: str, reading: Reading) -> None:
    sections = _sections(_CHECKBOX.sub("\n", text))
    found = list(_lessons(name, sections, whole_first=True))
    if not found:
        reading.ignore(base.TOO_SHORT)
    for observation in found:
        reading.add(observation)


def _lessons(name: str, sections: Sequence[_Section], *, whole_first: bool = False) -> Iterator[Observation]:
    listed = [section for section in sections if section.level > 1 and _LISTS_LESSONS.search(section.title)]
    listed = [
        section
        for section in listed
        if not part_named(section.title) and any(markdown.bullets(section.lines))
    ]
    rest = [
        s for s in sections if s not in listed and not _BOILERPLATE.search(s.title if s.level > 1 else "")
    ]
    records = list(_records(rest))
    for record in records:
        yield from _whole(name, record)
    if whole_first and not records:
        yield from _whole(name, rest)
    elif not records:
        yield from (found for section in rest if (found := _advice_in(name, section)))
    for section in listed:
        for offset, text in markdown.paragraphs(section.lines):
            if base.has_substance(text) and not text.endswith(":"):
                lead = re.match(r"\*\*([^*]{12,100}?)[.:]?\*\*", text)
                origin = f"{name}:{section.line + offset + 1}"
                yield base.observed(
                    origin, base.sort_prose(text), title=lead[1] if lead else "", category="gotcha"
                )


def _records(sections: Sequence[_Section]) -> Iterator[list[_Section]]:
    """Each heading with its subsections, where those hold both a problem and what was done about it."""
    for number, top in enumerate(sections):
        if part_named(top.title):
            continue
        end = next((n for n in range(number + 1, len(sections)) if sections[n].level <= top.level), None)
        below = sections[number + 1 : end]
        depth = min((section.level for section in below), default=0)
        parts = {part_named(section.title) for section in below if section.level == depth}
        if Part.SOLUTION in parts and parts & {Part.PROBLEM, Part.SYMPTOMS, Part.WHY}:
            yield [top, *below]


def _whole(name: str, sections: Sequence[_Section]) -> Iterator[Observation]:
    top = next((section for section in sections if section.title or section.blocks), None)
    if top is None:
        return
    parts: dict[Part, str] = {}
    for section in sections:
        if part := part_named(section.title):
            parts[part] = base.joined(parts.get(part, ""), _passage(section.blocks))
    loose = [b for s in sections if not part_named(s.title) and (not parts or s is top) for b in s.blocks]
    opening = _passage([block for block in loose if not _METADATA.fullmatch(block)])
    for part, text in (
        {Part.PROBLEM: opening} if Part.SOLUTION in parts else base.sort_prose(opening)
    ).items():
        parts[part] = base.joined(text, parts.get(part, ""))
    if base.has_substance(" ".join(parts.values())):
        decided = any(re.search(r"decision|chose", section.title, re.IGNORECASE) for section in sections)
        solved = "technical-fix" if parts.get(Part.PROBLEM) and parts.get(Part.SOLUTION) else ""
        title = "" if part_named(top.title) else _without_number(top.title)
        yield base.observed(
            f"{name}:{top.line or 1}", parts, title=title, category="decision" if decided else solved
        )


def _advice_in(name: str, section: _Section) -> Observation | None:
    blocks, kept = section.blocks, list[str]()
    for number, block in enumerate(blocks):
        is_code = block.lstrip().startswith(("```", "~~~")) or block.startswith("    ")
        announced = bool(kept) and kept[-1] is blocks[number - 1] and (is_code or kept[-1].endswith(":"))
        if announced or (not is_code and not block.startswith(("|", "<", "..")) and _ADVISES.search(block)):
            kept.append(block)
    text = _passage(blocks if Part.SOLUTION in base.labelled("\n".join(section.lines))[1] else kept)
    if not base.has_substance(text):
        return None
    title = _without_number(section.title)
    return base.observed(
        f"{name}:{section.line or 1}",
        base.sort_prose(text),
        title=title
        if len(title.split()) > 2 and not part_named(title)
        else "",  # "Usage" would name no lesson.
        place="" if part_named(title) else title,
    )


def _passage(blocks: Sequence[str]) -> str:
    """As many whole blocks as a section of a learning should hold."""
    kept, size = list[str](), 0
    for block in blocks:
        size += len(block)
        if kept and size > _PASSAGE_CHARS:
            break
        kept.append(
            re.sub(r"^> ?(?:\[!\w++\]\n?)?", "", block, flags=re.MULTILINE) if block[:1] == ">" else block
        )
    return base.joined(*kept)


def _without_number(title: str) -> str:
    return re.sub(
        r"^(?:(?:ADR|Task|Issue)[ -]?#?\d*+[:.]|\d[\d.]{0,8}[.):]) ++", "", title, flags=re.IGNORECASE
    )


def _sections(text: str) -> list[_Section]:
    """The text before the first heading, then each heading with its own text. Underlined ones count."""
    text = re.sub(r"(?m)(?<=\S\n)~{5,}+$", "^^^", text)  # An underline, which would pass for a fence.
    lines = re.sub(r"<!--[^<>]{0,2000}?-->", lambda found: "\n" * found[0].count("\n"), text).split("\n")
    start = markdown.front_matter_end(lines)
    named = (found[1].strip("\"' ") for line in lines[:start] if (found := re.match(r"title:(.*)", line)))
    sections, prose = [_Section(next(named, ""), 0, 0)], dict(markdown.prose(lines, start))
    for number in range(start, len(lines)):
        line, below = prose.get(number, ""), prose.get(number + 1, "")
        if heading := re.match(r"(#{1,6})[ \t]++(.*)", line):
            sections.append(_Section(heading[2].strip("#* "), number + 1, len(heading[1])))
        elif bold := re.fullmatch(r"\*\*([^*.:]{3,40})\*\*", line):  # As in many templates.
            sections.append(_Section(bold[1], number + 1, 6))
        elif line and _UNDERLINE.fullmatch(below) and not _UNDERLINE.fullmatch(line) and len(line) < 100:
            sections.append(_Section(line.strip(), number + 1, "=-^".index(below[0]) + 1))
        else:
            sections[-1].lines.append("" if _UNDERLINE.fullmatch(line) else lines[number])
    return sections


def _is_document(name: str) -> bool:
    path = Path(name.lower())
    return path.suffix in (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc") and not _BOILERPLATE.match(
        path.name
    )


DOCS = Reader(_read_document, _is_document, "advice, warnings or decisions", ("docs", "doc", "README.md"))
TASKS = Reader(
    _read_task,
    takes=lambda name: name.endswith(".json") or (_is_document(name) and Path(name).stem.lower() != "index"),
    wanted="tasks that describe a problem or its solution",
    folders=("docs/tasks", "tasks"),
)

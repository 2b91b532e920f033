"""Documents and tasks, cut at their headings. Sections such as Problem and Decision stay together."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from engrain.core import front_matter, markdown
from engrain.core.markdown import Kind
from engrain.core.parsing import text_field
from engrain.worker.formats.pwrl.categories import RELATED, Section, part_named
from engrain.worker.formats.pwrl.passage import STDIN, Document, Genre, MaterialReader, Passage, joined
from engrain.worker.library.readers.reviews import json_values

_LISTS_LESSONS = re.compile(
    r"\b(?:lessons|learn(?:ed|ings|t)|gotchas|pitfalls|takeaways)\W*+$", re.IGNORECASE
)
_BOILERPLATE = re.compile(r"licen[cs]e|copyright|code.of.conduct|changelog", re.IGNORECASE)
_CHECKBOX = re.compile(r"^[ \t]*+[-*] \[[ xX]\] .*\n?", re.MULTILINE)
_METADATA = re.compile(
    r"^(?:[-* ]*+(?:status|date|authors?|owner|deciders|priority|id)\**+:.*|\*\*\w++\*\*: \S++ *+)$\n?",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBER = re.compile(r"^(?:\[[A-Z]++-[\w-]++\]|(?:ADR|Task|Issue)[ -]?#?\d*+[:.]|\d[\d.]{0,8}[.):]) ++", re.I)
_RULE = re.compile(r"([=^-])\1{2,}+")
_BOLD_TITLE = re.compile(r"\*\*([^*.:]{3,40})\*\*")  # As in many templates.


@dataclass
class _Section:
    title: str
    line: int
    level: int
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return _CHECKBOX.sub("", "\n".join(self.lines)).strip("\n").removesuffix("---").rstrip()


def _read_document(document: Document) -> Iterator[Passage]:
    return _passages(document.name, _sections(document.text), is_task=False)


def _read_task(document: Document) -> Iterator[Passage]:
    values = json_values(document)
    if values is None:
        yield from _passages(document.name, _sections(document.text), is_task=True)
    for task in (item for value in values or () for item in (value if isinstance(value, list) else [value])):
        with suppress(ValueError):  # Other JSON in a folder of tasks.
            origin, text = _exported_task(task, document.name)
            yield from _passages(origin, _sections(text), is_task=True)


def _exported_task(task: Any, name: str) -> tuple[str, str]:
    """The reference and text of an issue as GitHub's or GitLab's command line exports it."""
    if not isinstance(task, dict):
        raise ValueError(name)
    origin = text_field(task, "html_url") or text_field(task, "web_url") or text_field(task, "url") or name
    body = text_field(task, "body") or text_field(task, "description")
    return origin, f"# {text_field(task, 'title')}\n\n{body}".replace("\r\n", "\n")


def _passages(name: str, sections: list[_Section], *, is_task: bool) -> Iterator[Passage]:
    for section in sections[:]:
        if section.title in RELATED:
            sections.remove(section)
        elif section.level > 1 and _LISTS_LESSONS.search(section.title) and (items := _items(name, section)):
            sections.remove(section)
            yield from items
    while sections:
        top, *below = sections
        below = list(takewhile(lambda section: section.level > top.level, below))  # noqa: B023
        depth = min((section.level for section in below), default=0)
        named = {part_named(section.title) for section in below if section.level == depth}
        is_record = Section.SOLUTION in named and bool(
            named & {Section.PROBLEM, Section.CAUSE, Section.SYMPTOMS}
        )
        together = [top, *below] if is_record or (is_task and top.title) else [top]
        sections = sections[len(together) :]
        if any(section.text for section in together):
            yield _passage(name, together, is_record=is_record)


def _items(name: str, section: _Section) -> list[Passage]:
    """Each outermost item of a list of lessons, with all that is nested in it."""
    listed = (one for one in markdown.statements("\n".join(section.lines)) if one.kind is Kind.ITEM)
    starts = [one.start for one in listed if one.level == 1 and not re.match(r"\[[ xX]\]", one.text)]
    items = []
    for start, end in pairwise([*starts, len(section.lines)]):
        first, *rest = section.lines[start:end]
        text = joined(markdown.unlisted(first) + "\n" + textwrap.dedent("\n".join(rest)))
        lead = re.match(r"\*\*([^*]{12,100}?)[.:]?\*\*", text)
        items.append(
            Passage(f"{name}:{section.line + start + 1}", text, Genre.LESSON, lead[1] if lead else "")
        )
    return items


def _passage(name: str, sections: Sequence[_Section], *, is_record: bool) -> Passage:
    top, *below = sections
    opening, part = _METADATA.sub("", top.text), None
    parts: dict[Section, str] = {}
    for section in below:  # One with a name of its own stays with the part above it.
        named = part_named(section.title)
        text = section.text if named else joined(f"**{section.title}**" if section.text else "", section.text)
        if part := named or part:
            parts[part] = joined(parts.get(part, ""), text)
        else:
            opening = joined(opening, text)
    decided = any(re.search(r"decision|chose", section.title, re.IGNORECASE) for section in below)
    is_note = not top.title and name == STDIN
    return Passage(
        f"{name}:{top.line or 1}",
        opening,
        Genre.LESSON
        if is_record and parts.get(Section.SOLUTION)
        else Genre.REMARK
        if is_note
        else Genre.PROSE,
        title=_title(top.title),
        parts=parts,
        category="decision" if decided else "technical-fix",
    )


def _title(heading: str) -> str:
    """Without its number. A heading such as "Usage" or "The Problem" names no lesson."""
    title = _NUMBER.sub("", heading)
    return "" if part_named(title) or (title.isascii() and " " not in title) else title


def _sections(text: str) -> list[_Section]:
    """The text before the first heading, then each heading with its own text. Underlined ones count."""
    text = re.sub(r"(?m)^(\S.{0,98})\n(?:\^{3,}+|~{5,}+)$", r"### \1\n", text)  # As in reStructuredText.
    text = re.sub(r"<!--[^<>]{0,2000}?-->", lambda found: "\n" * found[0].count("\n"), text)
    lines, start = text.split("\n"), text.count("\n", 0, front_matter.split(text)[2])
    outside_code = dict(markdown.prose(lines))
    lines = ["" if _RULE.fullmatch(outside_code.get(n, "")) else line for n, line in enumerate(lines)]
    sections = [_Section(front_matter.texts(text).get("title", ""), 0, 0)]
    for one in markdown.statements(text):
        bold = one.kind is Kind.PARAGRAPH and _BOLD_TITLE.fullmatch(lines[one.start].rstrip())
        if bold or one.kind is Kind.HEADING:
            sections[-1].lines, start = lines[start : one.start], one.start + 1
            sections.append(
                _Section(bold[1] if bold else one.text.strip("=* "), start, 6 if bold else one.level)
            )
    sections[-1].lines = lines[start:]
    return sections


def _is_document(name: str) -> bool:
    path = Path(name.lower())
    return path.suffix in (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc") and not _BOILERPLATE.match(
        path.name
    )


DOCS = MaterialReader(_read_document, _is_document, "sections of documents", ("docs", "doc", "README.md"))
TASKS = MaterialReader(
    _read_task,
    takes=lambda name: name.endswith(".json") or (_is_document(name) and Path(name).stem.lower() != "index"),
    wanted="tasks",
    folders=("docs/tasks", "tasks"),
)

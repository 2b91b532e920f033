"""One page of the library, in any of the three schemas that PWRL's files have."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from engrain.core import front_matter
from engrain.core.clock import iso, parse_time
from engrain.core.errors import EngrainError
from engrain.core.markdown import Kind, Statement, from_plain, statements
from engrain.core.sentences import WRITTEN, outside_code
from engrain.core.text import clip, one_line, without_controls
from engrain.worker.formats.pwrl.categories import CATEGORIES, holds_advice

ARCHIVES = ("archive", "archived")
RULE_FIELD = "engrain_rule"  # The id of the approved rule that a page holds.

_LESSON_CHARS = 320
_DESCRIPTION_CHARS = 140
_SEVERITY = {
    **dict.fromkeys(("high", "critical"), "high"),
    **dict.fromkeys(("low", "nice-to-know"), "low"),
}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NOT_PROSE = re.compile(r"\||!\[|\*\*[^*]{1,30}(?::\*\*|\*\*:) .{0,40}$")  # A row, an image or a short field.
# Not read: it teaches nothing, and would be half the cost of reading a page.
_CLOSING_LINKS = re.compile(r"\n## Related\n(?>\n|- \[.*+\n)*+\Z")
_ESCAPE = re.compile(r"\\(?=<)|(?<=!)\\(?=\[)|(?<=\d)\\(?=[.)] )")


@dataclass(frozen=True)
class Learning:
    path: str  # Within the library, with forward slashes.
    fields: dict[str, Any]
    body: str

    def text_of(self, *names: str) -> str:
        """The first of these fields that holds text."""
        values = (self.fields.get(name) for name in names)
        return next((one_line(value) for value in values if value and isinstance(value, str)), "")

    def list_of(self, *names: str) -> list[str]:
        """All that these fields hold, whether each is a list or a single text."""
        values = (self.fields.get(name) for name in names)
        items = (item for value in values for item in (value if isinstance(value, list) else [value]))
        return list(dict.fromkeys(one_line(item) for item in items if item and isinstance(item, str)))

    @cached_property
    def title(self) -> str:
        heading = (title for level, title, _ in self._sections if level == 1)
        return self.text_of("title") or from_plain(next(heading, "")) or self.slug.replace("-", " ")

    @cached_property
    def declared_category(self) -> str:
        kind = _label(self.text_of("type"))
        return _label(self.text_of("category")) or (kind if kind in CATEGORIES else "")

    @cached_property
    def category(self) -> str:
        return self.declared_category or _label(self.path.rpartition("/")[0].rpartition("/")[2])

    @property
    def slug(self) -> str:
        stem = self.path.rpartition("/")[2].rpartition(".")[0]
        return self.text_of("slug") or _DAY.sub("", stem).replace("--", "-").strip("-") or stem

    @property
    def id(self) -> str:
        return self.text_of("id") or re.sub(r"\W", "-", self.path)

    @cached_property
    def date(self) -> str:
        """The day it was written, or nothing if the page does not say."""
        in_name = _DAY.search(self.path.rpartition("/")[2])
        return self._time("date", "timestamp", "created_at", "created")[:10] or (
            in_name[0] if in_name else ""
        )

    @property
    def updated(self) -> str:
        """When it last changed, as text that sorts."""
        return self._time("last_updated", "updated_at", "date", "timestamp", "created_at") or self.date

    @property
    def severity(self) -> str:
        return _SEVERITY.get(_label(self.text_of("severity", "priority")), "medium")

    @property
    def domains(self) -> list[str]:
        return self.list_of("domain", "domains")

    @property
    def domain(self) -> str:
        return self.text_of("domain").lower()

    @cached_property
    def tags(self) -> list[str]:
        return [tag.strip() for item in self.list_of("tags") for tag in item.split(",") if tag.strip()]

    @property
    def sources(self) -> list[str]:
        source = self.fields.get("source")
        reference = source.get("reference") if isinstance(source, dict) else None
        return [*([reference] if isinstance(reference, str) else []), *self.list_of("source", "sources")]

    @property
    def rule_id(self) -> str | None:
        return self.text_of(RULE_FIELD) or None

    @property
    def archived(self) -> bool:
        folders = self.path.lower().split("/")[:-1]
        return self.text_of("archived").lower() in ("true", "yes") or any(f in ARCHIVES for f in folders)

    @property
    def active(self) -> bool:
        replaced = self.list_of("superseded_by", "merged_into")
        return not (self.archived or replaced or self.text_of("status").lower() == "superseded")

    @cached_property
    def problem(self) -> str:
        """The Problem section, else the first paragraph."""
        named = (said for _, title, said in self._sections if title.lower() == "problem")
        return " ".join(map(_unmarked, next(named, []))) or self._opening

    @cached_property
    def advice(self) -> str:
        """The first paragraph that says what to do, if a section is named for that."""
        named = (said for _, title, said in self._sections if holds_advice(self.category, title))
        return next(filter(None, map(_lead, named)), "")

    @property
    def lesson(self) -> str:
        """What it teaches, in a few sentences. For an approved rule, the rule."""
        if self.rule_id:
            return self.advice or self._opening or self.title
        return _sentences(self.advice or self.text_of("description") or self._opening, _LESSON_CHARS)

    @cached_property
    def description(self) -> str:
        text = self.text_of("description") or self._opening or self.text_of("context") or self.title
        return _sentences(text, _DESCRIPTION_CHARS)

    @cached_property
    def _sections(self) -> list[tuple[int, str, list[Statement]]]:
        """The level, title and prose of each section. Deeper headings stay in their section."""
        found: list[tuple[int, str, list[Statement]]] = [(0, "", [])]
        for one in statements(_CLOSING_LINKS.sub("", self.body)):
            if one.kind is Kind.HEADING and one.level <= 2:
                found.append((one.level, one.text, []))
            elif one.kind is Kind.ITEM or (one.kind is Kind.PARAGRAPH and not _NOT_PROSE.match(one.text)):
                found[-1][2].append(one)
        return found

    @cached_property
    def _opening(self) -> str:
        return next((_lead(said) for _, title, said in self._sections if said and "Related" not in title), "")

    def _time(self, *names: str) -> str:
        for name in names:
            with suppress(ValueError):  # An unclear date only decides the order: the next one will do.
                if moment := parse_time(self.text_of(name)):
                    return iso(moment)
        return ""


def parse_learning(text: str, path: str, folder: Path) -> Learning:
    """EngrainError says what is wrong with a page that cannot be read."""
    if "\0" in text or not text.strip():
        cause = "is not text" if text.strip() else "is empty"
        raise EngrainError(f"{folder / path} {cause}.", "Save it again as UTF-8, or remove it.")
    text = (without_controls(text) if "\x1b" in text else text).replace("\xa0", " ")  # Pasted from elsewhere.
    return Learning(path, *front_matter.parse(text, folder / path))


def _label(text: str) -> str:
    return text.lower().replace("_", "-").replace(" ", "-")


def _lead(said: Sequence[Statement]) -> str:
    """The first paragraph. One that announces a list goes on into it."""
    lead = _unmarked(said[0]) if said else ""
    if lead.rstrip("*").endswith(":"):
        items = takewhile(lambda one: one.kind is Kind.ITEM, said[1:5])
        lead += " " + "; ".join(_unmarked(item).rstrip(".") for item in items)
    return lead.strip()


def _unmarked(statement: Statement) -> str:
    return _ESCAPE.sub("", from_plain(statement.text))


def _sentences(text: str, limit: int) -> str:
    """As many whole sentences as fit, or the start of the first."""
    text = text.replace("**", "")
    if len(text) <= limit:
        return text
    ends = [found.start() for found in outside_code(WRITTEN, text) if found.start() <= limit]
    return text[: ends[-1]] if ends and ends[-1] > limit // 4 else clip(text, limit)

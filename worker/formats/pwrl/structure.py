"""A page, with front matter and those of the category's sections that there is text for."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from engrain.core import front_matter, markdown
from engrain.core.guard import concerns
from engrain.core.model import confidence_level
from engrain.core.text import without_controls
from engrain.worker.formats.pwrl.categories import Section, heading_for
from engrain.worker.formats.pwrl.learning import Learning, parse_learning
from engrain.worker.formats.pwrl.passage import joined
from engrain.worker.formats.pwrl.takeaway import Takeaway

_SLUG_CHARS = 64
_CODE_LINES = 24
_CODE_OR_MARKUP = re.compile(r"(`[^`\n]*+`)|(<(?=[A-Za-z/?])|(?<=!)\[)")


@dataclass(frozen=True)
class Page:
    item: Takeaway
    slug: str
    text: str
    learning: Learning  # The text, read back.

    @property
    def concerns(self) -> list[str]:
        """Why it needs a confirmation of its own."""
        item = self.item
        code = re.sub(r"<!--|-->", " ", _shown(item))  # In a fence, an arrow or a comment ends nothing.
        said = [item.title, *item.parts.values(), item.passage.error, code]
        return concerns("\n".join(dict.fromkeys(said)))


def structure(item: Takeaway, now: datetime, extra: Mapping[str, front_matter.Value] | None = None) -> Page:
    fields: dict[str, front_matter.Value] = {
        "title": item.title,
        "date": f"{now:%Y-%m-%d}",
        "category": item.category,
        "tags": item.tags,
        "severity": item.severity,
        "domain": item.domain,
        "id": item.id,
        "source": item.passage.origin,
        "sources": item.other_sources,
        "confidence": confidence_level(item.confidence),
        "applicability": asdict(item.applicability),
        "written_by": item.written_by,
        **(extra or {}),
    }
    sections: dict[str, str] = {}
    for part, passage in _passages(item).items():
        heading = heading_for(item.category, part)
        sections[heading] = joined(sections.get(heading, ""), passage)
    body = f"# {inline(item.title)}\n" + "".join(
        f"\n## {name}\n\n{text}\n" for name, text in sections.items()
    )
    text = front_matter.with_fields(body, {name: value for name, value in fields.items() if value})
    slug = slug_of(item.title)
    return Page(item, slug, text, parse_learning(text, f"{item.category}/{slug}.md", Path()))


def slug_of(title: str) -> str:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", title.lower()) if not "\u0300" <= c <= "\u036f"
    )
    slug = re.sub(r"[^\w]++", "-", re.sub("['’]", "", unicodedata.normalize("NFC", letters))).strip("-_")
    if len(slug) > _SLUG_CHARS - 4:  # Leaves room for a number.
        slug = slug[: _SLUG_CHARS - 3].rpartition("-")[0] or slug[: _SLUG_CHARS - 4]
    return slug or "learning"


def _shown(item: Takeaway) -> str:
    return "\n".join(item.code.split("\n")[:_CODE_LINES])


def _passages(item: Takeaway) -> dict[Section, str]:
    source = item.passage
    passages = {part: prose(text) for part, text in item.parts.items()}
    code = _fenced(_shown(item), source.language)
    if source.error:
        message = "\n\n".join(map(markdown.code_span, source.error.split("\n")))
        passages[Section.PROBLEM] = joined(passages.get(Section.PROBLEM, ""), message)
        passages[Section.SYMPTOMS] = joined(passages.get(Section.SYMPTOMS, ""), code)
    elif code:
        # A commit's diff is the solution. Code beside a comment or a review is where the problem is.
        home = (
            Section.SOLUTION if source.origin.startswith("commit ") else next(iter(passages), Section.PROBLEM)
        )
        home = Section.EXAMPLE if item.category in ("pattern", "workflow", "concept") else home
        passages[home] = joined(passages.get(home, ""), code)
    if item.category == "pattern":  # It opens with what it is, which without advice is its problem.
        passages[Section.SOLUTION] = passages.get(Section.SOLUTION) or passages.pop(Section.PROBLEM, "")
    order = [Section.SOLUTION, *Section] if item.category == "pattern" else list(Section)
    return {part: passages[part] for part in order if passages.get(part)}


def inline(text: str) -> str:
    """One line that can start no block, and holds no HTML or image."""
    line = re.sub(r"^(\d{1,9})([.)] )", r"\1\\\2", markdown.plain(text))
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[2]}", line)


def prose(text: str) -> str:
    """A passage that keeps its paragraphs, lists and code, but cannot change the page around it."""
    lines = markdown.with_fences_closed(without_controls(text) + "\n").split("\n")
    outside, written = dict(markdown.prose(lines)), list[str]()
    for number, line in enumerate(lines):
        item = markdown.LIST_MARK.match(line)
        after_gap = not written or not written[-1] or written[-1].startswith("    ")
        if number not in outside or (line.startswith("    ") and after_gap and written):
            written.append(line)
        elif item:
            written.append(item[0] + inline(line[item.end() :]))
        elif after_gap or not line.strip() or line.startswith("|") or number - 1 not in outside:
            written.append(inline(line))
        else:
            written[-1] += " " + inline(line)
    return "\n".join(written).strip("\n")


def _fenced(code: str, language: str) -> str:
    if not code.strip():
        return ""
    fence = markdown.fence_for(code)
    return f"{fence}{language}\n{textwrap.dedent(code).strip(chr(10))}\n{fence}"

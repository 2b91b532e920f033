"""What a passage teaches, with the labels that its page will have."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from engrain.core.english import telling_words
from engrain.core.labels import infer_domain
from engrain.core.markdown import without_code
from engrain.core.model import confidence_level
from engrain.core.sentences import first_sentence
from engrain.core.text import clip, one_line
from engrain.worker.formats.pwrl.categories import Section
from engrain.worker.formats.pwrl.passage import Passage

TITLE_CHARS = 100
HIGH, MEDIUM, LOW = 0.8, 0.65, 0.3  # Confidence.
_FEWEST_TAGS, _MOST_TAGS = 3, 5
_LOW_APPLICABILITY = 5
_GRAVE = re.compile(r"\b(?:race condition|injection|overflow|data loss|blocker)", re.IGNORECASE)  # PWRL's.


@dataclass(frozen=True)
class Applicability:
    """From 0 to 10."""

    current_project: int
    general: int


@dataclass(frozen=True)
class Takeaway:
    passage: Passage
    parts: Mapping[Section, str]
    code: str
    title: str
    category: str
    domain: str
    severity: str
    applicability: Applicability
    tags: tuple[str, ...]
    confidence: float
    doubts: tuple[str, ...] = ()
    written_by: str = ""  # A model, unless the words are the author's own.
    other_sources: tuple[str, ...] = ()  # Where the same text stands too.
    resembles: str = ""  # A page that has its title already.

    @property
    def id(self) -> str:
        return self.passage.id

    @property
    def is_unsure(self) -> bool:
        return confidence_level(self.confidence) == "low"

    @property
    def is_weak(self) -> bool:
        return self.is_unsure or self.applicability.current_project < _LOW_APPLICABILITY


@dataclass
class Selection:
    lessons: list[Takeaway] = field(default_factory=list)
    ignored: Counter[str] = field(default_factory=Counter)  # The other passages, by reason.


def lesson_of(
    passage: Passage, parts: Mapping[Section, str], root: Path, *, title: str = "", tags: Iterable[str] = ()
) -> Takeaway:
    parts = {part: parts[part] for part in Section if parts.get(part)}
    title = _title(title or passage.title or next(filter(None, map(_first_sentence, parts.values())), ""))
    prose = "\n".join([title, passage.error, *parts.values()])
    domain = infer_domain(" ".join([prose, *passage.files[:1]]))
    applicability = _applicability(prose, passage, root, domain)
    is_foreign = applicability.current_project < _LOW_APPLICABILITY
    return Takeaway(
        passage,
        parts,
        passage.code,
        title,
        passage.category,
        domain,
        severity="high" if _GRAVE.search(prose) else "medium",
        applicability=applicability,
        tags=_tags([*tags, *passage.tags], title, passage, domain),
        confidence=HIGH if Section.SOLUTION in parts and len(parts) + bool(passage.error) > 1 else MEDIUM,
        doubts=("None of the files that it is about is in this project.",) if is_foreign else (),
    )


def _first_sentence(text: str) -> str:
    return first_sentence(re.sub(r"^\s*+(?:[-*+] |\d++\. )|\*\*", "", without_code(text, "")))


def _title(text: str) -> str:
    title = clip(one_line(text).rstrip(" .:;,"), TITLE_CHARS)
    return title[:1].upper() + title[1:] if re.match(r"[a-z]++(?:'\w++)? ", title) else title or "Untitled"


def _applicability(prose: str, passage: Passage, root: Path, domain: str) -> Applicability:
    """Here: whether its files are this project's. Elsewhere: how little it leans on names from the code."""
    present = any(_is_within(root, name) for name in passage.files)
    names = len(re.findall(r"\b[a-z]++(?:_[a-z]|[A-Z]|\(\))", prose))
    general = 6 + 2 * bool(domain and domain != "general") - min(names, 4)
    return Applicability(9 if present else 3 if passage.files else 6, general)


def _is_within(root: Path, name: str) -> bool:
    return not name.startswith(("/", "~", "..")) and len(name) < 250 and (root / name).exists()


def _tags(given: list[str], title: str, passage: Passage, domain: str) -> tuple[str, ...]:
    """Those given, and its file. The title's longest words make up the number."""
    named = [*given, *(PurePosixPath(name).stem for name in passage.files[:1])]
    spare = [*sorted(telling_words(title), key=len, reverse=True), domain, passage.category]
    tags: dict[str, str] = {}
    for enough, wanted in ((_MOST_TAGS, named), (_FEWEST_TAGS + bool(named), spare)):
        for tag in (re.sub(r"[\W_]++", "-", text.lower()).strip("-")[:40] for text in wanted):
            if tag and len(tags) < enough:
                tags.setdefault(tag.removesuffix("s"), tag)
    return tuple(tags.values())

"""The phases of `extract` up to the plan, each checked before the next, and when a person is asked."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import TypeVar

from engrain.core.edits import Edit
from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.core.settings import Settings
from engrain.worker.library import classify, deduplicate, extract, structure
from engrain.worker.library.categories import CATEGORIES
from engrain.worker.library.classify import Classified
from engrain.worker.library.deduplicate import Action, Filing, Placement, usual_action
from engrain.worker.library.material import Material
from engrain.worker.library.shelf import Library, load_library
from engrain.worker.library.similarity import Kinship, Likeness
from engrain.worker.library.structure import Page

T = TypeVar("T")


@dataclass
class Guide:
    """Answers the pipeline's questions as nobody being there would. A terminal overrides them."""

    confirm_sensitive: bool = False

    def review(self, item: Classified) -> Classified | None:
        """The item, perhaps corrected, or None to leave it out."""
        return item

    def settle(self, page: Page, alike: Sequence[Likeness]) -> Action:
        return usual_action(alike)

    def may_link(self, page: Page, likeness: Likeness) -> bool:
        return True

    def allows(self, page: Page, concerns: Sequence[str]) -> bool:
        return self.confirm_sensitive

    def pause(self, problem: str) -> None:
        """Return to go on without what failed."""
        raise EngrainError(problem, "Nothing was saved. In a terminal you can go on without it.")


# Whether a mode puts its doubts about an item to the person.
_ASKS: dict[str, Callable[[Classified], bool]] = {
    "detailed": lambda item: True,
    "smart": lambda item: item.is_weak,
    "yolo": lambda item: False,
}


@dataclass
class Prepared:
    """All that an extraction would do."""

    library: Library
    documents: int
    ignored: Counter[str]
    placements: list[Placement] = field(default_factory=list)
    known: list[tuple[Classified, str]] = field(default_factory=list)  # With the page that has it already.
    held_back: list[tuple[Page, list[str]]] = field(default_factory=list)  # With what is sensitive in it.
    skipped: int = 0
    edits: list[Edit] = field(default_factory=list)


def prepare(
    project: Project, settings: Settings, material: Material, mode: str, guide: Guide, now: datetime
) -> Prepared:
    asks = _ASKS[mode]
    extracted = extract.extract(project, settings, material)
    for problem in extracted.problems:
        guide.pause(problem)
    observations = _valid(extracted.observations, extract.fault, lambda seen: seen.origin, guide)

    library = load_library(project.path)
    filing, result = Filing(library, now), Prepared(library, extracted.documents, extracted.ignored)
    items = _new(_folded(classify.classify(seen, project.path) for seen in observations), filing, result)
    reviewed = [guide.review(item) if item.doubts and asks(item) else item for item in items]
    result.skipped = reviewed.count(None)
    items = _valid(filter(None, reviewed), classify.fault, lambda item: item.observation.origin, guide)

    written = (structure.structure(item, now) for item in items)
    pages = _valid(written, structure.fault, lambda page: page.item.observation.origin, guide)

    for page in pages:
        if (concerns := page.concerns) and not guide.allows(page, concerns):
            result.held_back.append((page, concerns))
        elif placement := _place(page, filing, guide if asks(page.item) else Guide()):
            if problem := deduplicate.fault(placement, filing):
                raise EngrainError(f"{page.item.observation.origin}: {problem}.", "Nothing was saved.")
            result.placements.append(placement)
        else:
            result.skipped += 1
    result.edits = filing.revision.edits()
    return result


def _valid(
    results: Iterable[T], fault: Callable[[T], str], name: Callable[[T], str], guide: Guide
) -> list[T]:
    valid = []
    for result in results:
        if problem := fault(result):
            guide.pause(f"{name(result)} cannot become a learning: {problem}.")
        else:
            valid.append(result)
    return valid


def _folded(items: Iterable[Classified]) -> list[Classified]:
    """One item for a text that stands in several places."""
    by_id: dict[str, list[Classified]] = {}
    for item in items:
        by_id.setdefault(item.id, []).append(item)
    return [
        replace(first, other_sources=tuple(item.observation.origin for item in copies[:5]))
        for first, *copies in by_id.values()
    ]


def _new(items: Iterable[Classified], filing: Filing, result: Prepared) -> list[Classified]:
    """Those that the library lacks. If a page has the same title, its author's word beats our guesses."""
    titles = {learning.title.lower(): learning for learning in result.library.active}
    new = []
    for item in items:
        if holder := filing.holder_of(item.id):
            result.known.append((item, holder.path))
        elif (page := titles.get(item.title.lower())) and page.category in CATEGORIES:
            new.append(replace(item, resembles=page.path, category=page.category, domain=page.domain))
        else:
            new.append(item)
    return new


def _place(page: Page, filing: Filing, guide: Guide) -> Placement | None:
    alike = filing.like(page)
    in_doubt = bool(alike) and alike[0].kinship is not Kinship.RELATED
    action = guide.settle(page, alike) if in_doubt else Action.ADD
    if action is Action.SKIP:
        return None
    if action is Action.UPDATE:
        return filing.update(page, alike)
    return filing.add(page, alike, partial(guide.may_link, page))

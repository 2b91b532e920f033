"""`extract` up to the plan: read, select, write pages and place them, and when a person is asked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from engrain.core.edits import Edit
from engrain.core.errors import EngrainError, explain
from engrain.core.settings import Settings
from engrain.core.text import plural
from engrain.worker.formats.pwrl.categories import CATEGORIES
from engrain.worker.formats.pwrl.deduplicate import Filing, PageAction, Placement, usual_action
from engrain.worker.formats.pwrl.folder import Library, load_library
from engrain.worker.formats.pwrl.passage import Passage
from engrain.worker.formats.pwrl.similarity import Kinship, SimilarPage
from engrain.worker.formats.pwrl.structure import Page, structure
from engrain.worker.formats.pwrl.takeaway import Selection, Takeaway, lesson_of
from engrain.worker.library.extract import passages_in
from engrain.worker.library.material import Material
from engrain.worker.library.readers import READERS
from engrain.worker.library.select_offline import select_offline
from engrain.worker.library.select_with_model import select_with_model, tokens_to_send
from engrain.worker.model.asking import Model
from engrain.worker.model.calls import ModelError


@dataclass
class Guide:
    """Answers the pipeline's questions as nobody being there would. A terminal overrides them."""

    confirm_sensitive: bool = False
    attended: bool = False

    def review(self, item: Takeaway) -> Takeaway | None:
        """The item, perhaps corrected, or None to leave it out."""
        return item

    def settle(self, page: Page, alike: Sequence[SimilarPage]) -> PageAction:
        return usual_action(alike)

    def may_link(self, page: Page, likeness: SimilarPage) -> bool:
        return True

    def allows(self, page: Page, concerns: Sequence[str]) -> bool:
        return self.confirm_sensitive

    def pause(self, problem: str) -> None:
        """Return to go on without what failed."""
        raise EngrainError(problem, "Nothing was saved. In a terminal you can go on without it.")


# Whether a mode puts its doubts about an item to the person.
_ASKS: dict[str, Callable[[Takeaway], bool]] = {
    "detailed": lambda item: True,
    "smart": lambda item: item.is_weak,
    "yolo": lambda item: False,
}


@dataclass
class Prepared:
    """All that an extraction would do."""

    library: Library
    ignored: Counter[str] = field(default_factory=Counter)
    model: str = ""  # The one that selected, if any did.
    model_error: str = ""  # Why the offline result stands.
    placements: list[Placement] = field(default_factory=list)
    known: list[tuple[Takeaway, str]] = field(default_factory=list)  # With the page that has it already.
    held_back: list[tuple[Page, list[str]]] = field(default_factory=list)  # With what is sensitive in it.
    skipped: int = 0
    edits: list[Edit] = field(default_factory=list)


def prepare(
    root: Path,
    settings: Settings,
    material: Material,
    model: Model | None,
    may_send: Callable[[str], bool],
    mode: str,
    guide: Guide,
    now: datetime,
) -> Prepared:
    """Setting a provider is no consent to code, diffs or whole documents, so `may_send` is told of them."""
    problems: list[str] = []
    copies: defaultdict[str, list[Passage]] = defaultdict(list)  # One text may stand in several places.
    for passage in passages_in(root, material, settings.capture.excerpt_chars, problems):
        copies[passage.id].append(passage)
    for problem in problems:
        guide.pause(problem)

    library = load_library(root)
    filing, result, new = Filing(library, now), Prepared(library), []
    for passage, *_ in copies.values():
        if holder := filing.holder_of(passage.id):
            result.known.append((lesson_of(passage, {}, root, title=holder.title), holder.path))
        else:
            new.append(passage)
    agreed = model if model and new and may_send(_sending(model, new, material.kind)) else None
    selection = _select(agreed, new, root, result)
    result.ignored = selection.ignored

    asks = _ASKS[mode]
    titles = {page.title.lower(): page for page in library.active if page.category in CATEGORIES}
    for item in selection.lessons:
        item = replace(item, other_sources=tuple(copy.origin for copy in copies[item.id][1:6]))
        if same := titles.get(item.title.lower()):  # Its author's word beats our labels.
            item = replace(item, resembles=same.path, category=same.category, domain=same.domain)
        if item.is_unsure and not (guide.attended and asks(item)):
            result.ignored["without both a problem and a remedy"] += 1
        elif kept := guide.review(item) if item.doubts and asks(item) else item:
            _file(structure(kept, now), filing, guide, result, asking=asks(item))
        else:
            result.skipped += 1
    result.edits = filing.revision.edits()
    return result


def _sending(model: Model, passages: Sequence[Passage], kind: str) -> str:
    size = f"{plural(len(passages), 'passage')}, about {plural(tokens_to_send(model, passages), 'token')}"
    return f"{READERS[kind].wanted} ({size}, secrets redacted) to {model.settings.recipient} ({model.label})"


def _select(model: Model | None, passages: Sequence[Passage], root: Path, result: Prepared) -> Selection:
    if model:
        try:
            selection = select_with_model(model, passages, root)
        except ModelError as error:
            result.model_error = explain(error)
        else:
            result.model = model.label
            return selection
    return select_offline(passages, root)


def _file(page: Page, filing: Filing, guide: Guide, result: Prepared, *, asking: bool) -> None:
    if (concerns := page.concerns) and not guide.allows(page, concerns):
        result.held_back.append((page, concerns))
    elif placement := _place(page, filing, guide if asking else Guide()):
        result.placements.append(placement)
    else:
        result.skipped += 1


def _place(page: Page, filing: Filing, guide: Guide) -> Placement | None:
    alike = filing.like(page)
    in_doubt = bool(alike) and alike[0].kinship is not Kinship.RELATED
    action = guide.settle(page, alike) if in_doubt else PageAction.ADD
    if action is PageAction.SKIP:
        return None
    if action is PageAction.UPDATE:
        return filing.update(page, alike)
    return filing.add(page, alike, partial(guide.may_link, page))

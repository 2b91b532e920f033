"""Each page's place in the library. What is there already is updated rather than added again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from engrain.core.english import telling_words
from engrain.worker.formats.pwrl.folder import Library
from engrain.worker.formats.pwrl.learning import Learning
from engrain.worker.formats.pwrl.revision import Revision
from engrain.worker.formats.pwrl.similarity import Kinship, Neighbours, SimilarPage
from engrain.worker.formats.pwrl.structure import Page

_MOST_LINKS = 3


class PageAction(StrEnum):
    ADD = "add"
    UPDATE = "update"
    SKIP = "skip"


@dataclass(frozen=True)
class Placement:
    page: Page
    action: PageAction
    path: str  # The page that holds it now.
    related: tuple[SimilarPage, ...] = ()


class Filing:
    """A library taking in new pages, one at a time, so that they are compared with each other too."""

    def __init__(self, library: Library, now: datetime) -> None:
        self.revision = Revision(library, now)
        self._neighbours = Neighbours(library.active)
        # Archived pages count: what someone retired must not come back with the next extraction.
        self._holders = {
            known: learning
            for learning in library.learnings.values()
            for known in (learning.id, *learning.list_of("merged_from"))
        }

    def holder_of(self, page_id: str) -> Learning | None:
        """The page that already has this text: the last survivor, after any merges."""
        learning, seen = self._holders.get(page_id), set()
        while learning and learning.path not in seen:
            seen.add(learning.path)
            learning = self.revision.learnings.get(learning.text_of("merged_into"), learning)
        return learning

    def like(self, page: Page) -> list[SimilarPage]:
        return self._neighbours.like(page.learning)

    def add(
        self, page: Page, alike: Sequence[SimilarPage], may_link: Callable[[SimilarPage], bool]
    ) -> Placement:
        learning = page.learning
        path = self.revision.free_path(learning.category, page.slug, f"-{learning.date}.md")
        self._neighbours.add(self.revision.add(path, page.text))
        for likeness in filter(may_link, alike[:_MOST_LINKS]):
            self.revision.link(path, likeness.other.path)
        return Placement(page, PageAction.ADD, path, tuple(alike))

    def update(self, page: Page, alike: Sequence[SimilarPage]) -> Placement:
        path = alike[0].other.path
        in_title = telling_words(alike[0].other.title)  # As tags, they would only crowd the author's own.
        fields = page.learning.fields | {"tags": [tag for tag in page.item.tags if tag not in in_title]}
        self.revision.absorb(path, replace(page.learning, fields=fields), page.item.id)
        return Placement(page, PageAction.UPDATE, path, tuple(alike[1:]))


def usual_action(alike: Sequence[SimilarPage]) -> PageAction:
    """With nobody asked, only what is certainly the same is merged. Keeping both loses nothing."""
    return PageAction.UPDATE if alike and alike[0].kinship is Kinship.SAME else PageAction.ADD

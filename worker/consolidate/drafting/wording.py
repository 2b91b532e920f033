"""One way to word a group's rule."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from engrain.core.english import terms


class Wording(NamedTuple):
    rule: str | None
    confidence: float
    title: str = ""  # Only where shortening the rule would not give a good one.
    doubts: tuple[str, ...] = ()
    share: float = 1.0  # The part of the group that it was drawn from, so that one stray cannot steer it.


class Theme:
    """The terms that a group shares. Wording made of them is general; the rest is one session's detail."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [terms(text) for text in texts]
        self._counts = Counter(term for text in self._texts for term in text)

    def fit(self, wording: str) -> float:
        """Higher for more shared terms and fewer private ones."""
        if len(self._texts) < 2:
            return 0.0
        shares = [max(self._counts[term] - 1, 0) / (len(self._texts) - 1) for term in terms(wording)]
        return sum(share or -0.12 for share in sorted(shares))

    def shared_part(self, wording: str) -> float:
        """The part of its terms that more than one member uses."""
        own = terms(wording)
        return sum(self._counts[term] > 1 for term in own) / max(len(own), 1)

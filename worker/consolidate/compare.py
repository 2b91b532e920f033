"""Is a rule new, a duplicate of one that stands, or in conflict with one?"""

from collections.abc import Sequence

from engrain.core.model import KnownRule, Match, Relation
from engrain.worker.consolidate.words import keywords, overlap


class RuleIndex:
    def __init__(self, rules: Sequence[KnownRule]) -> None:
        self._rules = [(rule, keywords(rule.text), keywords(rule.title)) for rule in rules]

    def matches(self, text: str, title: str = "") -> list[Match]:
        """Every duplicate and conflict, best first."""
        words, heading = keywords(text), keywords(title)
        found = []
        for rule, said, named in self._rules:
            score = max(overlap(words, said), overlap(words, named), overlap(heading, named))
            if score > 0.6:
                opposed = bool((words ^ said) & {"not", "never", "no", "t"}) and overlap(words, said) == score
                found.append(
                    Match(rule, Relation.CONFLICT if opposed else Relation.DUPLICATE, score, not opposed)
                )
        return sorted(found, key=lambda match: -match.similarity)

"""Is a rule new, a duplicate of one that stands, or in conflict with one? docs/grouping.md explains how."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from engrain.core.model import KnownRule, Match, Relation
from engrain.worker.consolidate.claim import Claim, claim, claims, wording
from engrain.worker.consolidate.judge import differ_in_a_name, judge, may_disagree
from engrain.worker.consolidate.thesaurus import thesaurus
from engrain.worker.consolidate.words import KEYWORD_OVERLAP, keywords, overlap

POSTINGS_READ = 1500  # For one sentence, through its rarest terms first.
JUDGED = 12  # The sentences that share most terms with it, and as many again for each kind of opposite.
RELATED_SHOWN = 2

_PRECEDENCE = {Relation.CONFLICT: 0, Relation.DUPLICATE: 1, Relation.RELATED: 2}


class RuleIndex:
    """The rules that stand, ready for many comparisons."""

    def __init__(self, rules: Sequence[KnownRule]) -> None:
        self._rules = list(rules)
        self._claims: list[Claim] = []
        self._holders: list[list[int]] = []  # For each claim, the rules that make it.
        self._by_wording: dict[str, int] = {}
        self._by_term: dict[str, list[int]] = defaultdict(list)
        self._wanting: dict[str, set[int]] = defaultdict(set)
        self._avoiding: dict[str, set[int]] = defaultdict(set)
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._titles = [keywords(rule.title) for rule in rules]
        self._by_title_word: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            self._whole[wording(rule.text)].append(number)
            for sentence in claims(rule.text):
                self._holders[self._add(sentence)].append(number)
            for word in self._titles[number]:
                self._by_title_word[word].append(number)

    def _add(self, sentence: Claim) -> int:
        at = self._by_wording.setdefault(sentence.wording, len(self._claims))
        if at == len(self._claims):
            self._claims.append(sentence)
            self._holders.append([])
            for term in sentence.terms:
                self._by_term[term].append(at)
            for term in sentence.stance.wanted + sentence.stance.scope:
                self._wanting[term].add(at)
            for phrase in sentence.stance.avoided:
                self._avoiding[phrase[0]].add(at)
        return at

    def matches(self, text: str, title: str = "") -> list[Match]:
        """Every duplicate and conflict, best first. Failing those, the nearest rules, if any is near."""
        if not self._rules:
            return []
        sentences = claims(text)
        found: dict[int, Match] = {}
        for sentence in sentences:
            for at in self._near(sentence):
                relation, similarity = judge(sentence, self._claims[at])
                for number in self._holders[at] if relation else ():
                    match = Match(self._rules[number], relation or Relation.RELATED, round(similarity, 3))
                    found[number] = min(found.get(number, match), match, key=_within_a_rule)
        for number in self._by_title(text, title, sentences):
            if number not in found or found[number].relation is not Relation.CONFLICT:
                found[number] = Match(self._rules[number], Relation.DUPLICATE, 1.0, certain=True)
        for number in self._saying(text):
            found[number] = Match(self._rules[number], Relation.DUPLICATE, 1.0, certain=True)
        ranked = [
            found[n] for n in sorted(found, key=lambda n: (not found[n].certain, -found[n].similarity, n))
        ]
        return [match for match in ranked if match.relation is not Relation.RELATED] or ranked[:RELATED_SHOWN]

    def _saying(self, text: str) -> list[int]:
        """The rules that have these very words, as their whole text or as one sentence."""
        words = wording(text)
        if not words:
            return []
        at = self._by_wording.get(words)
        return self._whole.get(words, []) + ([] if at is None else self._holders[at])

    def _near(self, sentence: Claim) -> set[int]:
        counts: Counter[int] = Counter()
        budget = POSTINGS_READ
        for held in sorted((self._by_term.get(term, []) for term in sentence.terms), key=len):
            if counts and len(held) > budget:
                break
            counts.update(held)
            budget -= len(held)
        ranked = sorted(counts, key=counts.__getitem__, reverse=True)
        near = set(ranked[:JUDGED])
        for at in ranked[JUDGED:]:  # However many say nearly the same, all are listed.
            if counts[at] < max(len(sentence.terms) * 0.7, 2):
                break
            near.add(at)
        for opposite in self._opposites(sentence):
            near.update(sorted(opposite, key=lambda at: -counts.get(at, 0))[:JUDGED])
        return near

    def _opposites(self, sentence: Claim) -> Iterator[set[int]]:
        """Sentences that may be against this one, even if they share a single term or none."""
        chosen, rivals = sentence.stance.wanted + sentence.stance.scope, thesaurus().rivals
        yield {at for term in chosen for at in self._avoiding.get(term, ())}
        yield {at for phrase in sentence.stance.avoided for at in self._wanting.get(phrase[0], ())}
        yield {at for term in chosen for rival in rivals.get(term, ()) for at in self._wanting.get(rival, ())}

    def _by_title(self, text: str, title: str, sentences: list[Claim]) -> Iterator[int]:
        """The rules whose title overlaps the text or its title by the keyword rule, and is on the same side."""
        for wording_ in filter(None, (text, title)) if self._by_title_word else ():
            words = keywords(wording_)
            lists = sorted((self._by_title_word.get(word, []) for word in words), key=len)
            rarest = lists[: len(words) - int(len(words) * KEYWORD_OVERLAP)]
            for number in {number for held in rarest for number in held}:
                if overlap(words, self._titles[number]) > KEYWORD_OVERLAP:
                    heading, ours = claim(self._rules[number].title), claim(wording_)
                    if not differ_in_a_name(ours, heading) and not any(
                        may_disagree(s, heading) for s in (ours, *sentences)
                    ):
                        yield number


def _within_a_rule(match: Match) -> tuple[int, float]:
    """If one sentence of a rule agrees and another conflicts, the conflict must be seen."""
    return _PRECEDENCE[match.relation], -match.similarity

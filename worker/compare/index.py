"""Is a rule new, a duplicate of one that stands, or in conflict with one? docs/candidates.md explains how."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from engrain.core.english import forbids_all
from engrain.core.keywords import KEYWORD_OVERLAP, keywords, overlap
from engrain.core.model import KnownRule, Match, Relation
from engrain.worker.compare.opposition import may_disagree
from engrain.worker.compare.relation import is_outright, judge
from engrain.worker.compare.sentence import RuleSentence, rule_sentence, rule_sentences, wording
from engrain.worker.compare.thesaurus import thesaurus
from engrain.worker.compare.vectors import TermIndex

POSTINGS_READ = 1500  # For one sentence, through its rarest terms first.
PATIENCE = 10  # Sentences judged in vain before a list of likely ones is left.
RELATED_SHOWN = 2
NEARLY_ALL = 0.75  # Of two sentences' terms. Different rules on one subject often share half.

_PRECEDENCE = {Relation.CONFLICT: 0, Relation.DUPLICATE: 1, Relation.RELATED: 2}


class RuleIndex:
    """The rules that stand, ready for many comparisons."""

    def __init__(self, rules: Sequence[KnownRule]) -> None:
        self._rules = list(rules)
        self._sentences: list[RuleSentence] = []
        self._holders: list[list[int]] = []  # For each sentence, the rules that hold it.
        self._by_wording: dict[str, int] = {}
        self._by_term, self._by_side, self._by_title_word = TermIndex(), TermIndex(), TermIndex()
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._sentence = lru_cache(maxsize=1 << 13)(rule_sentence)  # For titles that are nearly matched.
        self._titles = [keywords(rule.title) for rule in rules]
        for number, rule in enumerate(rules):
            text = f"{rule.title}:\n{rule.text}" if forbids_all(rule.title) else rule.text
            self._whole[wording(text)].append(number)
            for sentence in rule_sentences(text):
                self._holders[self._add(sentence)].append(number)
            self._by_title_word.add(number, self._titles[number])

    def _add(self, sentence: RuleSentence) -> int:
        at = self._by_wording.setdefault(sentence.wording, len(self._sentences))
        if at == len(self._sentences):
            self._sentences.append(sentence)
            self._holders.append([])
            self._by_term.add(at, sentence.terms)
            self._by_side.add(at, _stands(sentence))
        return at

    def matches(self, text: str, title: str = "", *, wary: bool = False) -> list[Match]:
        """Every duplicate and conflict, best first. Failing those, the nearest rules, if any is near.

        A conflict that is only likely is given as related, unless `wary`.
        """
        if not self._rules:
            return []
        sentences = rule_sentences(text)
        found: dict[int, Match] = {}
        outright: set[int] = set()
        for sentence in sentences:
            for at, relation, similarity in self._judged(sentence):
                if relation is Relation.CONFLICT and (wary or is_outright(sentence, self._sentences[at])):
                    outright.update(self._holders[at])
                for number in self._holders[at]:
                    match = Match(self._rules[number], relation, round(similarity, 3))
                    found[number] = min(found.get(number, match), match, key=_within_a_rule)
        for number in self._by_title(text, title, sentences):
            if number not in found or found[number].relation is not Relation.CONFLICT:
                found[number] = Match(self._rules[number], Relation.DUPLICATE, 1.0, certain=True)
        for number in self._saying(text):
            found[number] = Match(self._rules[number], Relation.DUPLICATE, 1.0, certain=True)
        ranked = sorted(found, key=lambda n: (not found[n].certain, -found[n].similarity, n))
        doubted = [n for n in ranked if found[n].relation is Relation.CONFLICT and n not in outright]
        sure = [found[n] for n in ranked if found[n].relation is not Relation.RELATED and n not in doubted]
        near = doubted or ([] if sure else ranked)
        return sure + [replace(found[n], relation=Relation.RELATED) for n in near[:RELATED_SHOWN]]

    def same_as(self, text: str) -> list[str]:
        """The ids of the rules that could stand in for `text`, and it for them.

        A duplicate may share one sentence, or only a subject. Here every sentence needs its like.
        """
        own = rule_sentences(text)
        twins = (match.rule for match in self.matches(text) if match.relation is Relation.DUPLICATE)
        return [
            rule.id
            for rule in twins
            if rule.id and _covers(own, theirs := rule_sentences(rule.text)) and _covers(theirs, own)
        ]

    def _saying(self, text: str) -> list[int]:
        """The rules that have these very words, as their whole text or as one sentence."""
        words = wording(text)
        if not words:
            return []
        at = self._by_wording.get(words)
        return self._whole.get(words, []) + ([] if at is None else self._holders[at])

    def _judged(self, sentence: RuleSentence) -> Iterator[tuple[int, Relation, float]]:
        """Go down each list of likely sentences for as long as it yields duplicates or conflicts."""
        seen: dict[int, Relation | None] = {}
        for index, terms in ((self._by_term, sentence.terms), (self._by_side, _opposite_stands(sentence))):
            misses = 0
            for at in index.sharing(terms, POSTINGS_READ):
                if at not in seen:
                    relation, similarity = judge(sentence, self._sentences[at])
                    seen[at] = relation
                    if relation:
                        yield at, relation, similarity
                misses += seen[at] in (None, Relation.RELATED)
                if misses == PATIENCE:
                    break

    def _by_title(self, text: str, title: str, sentences: list[RuleSentence]) -> Iterator[int]:
        """The rules whose title overlaps the text or its title by the keyword rule, and does not disagree."""
        for own in (text, title):
            words = keywords(own)
            near = self._by_title_word.sharing(sorted(words), POSTINGS_READ)[:PATIENCE]
            for number in (n for n in near if overlap(words, self._titles[n]) > KEYWORD_OVERLAP):
                heading, ours = self._sentence(self._rules[number].title), self._sentence(own)
                if not any(may_disagree(sentence, heading) for sentence in (ours, *sentences)):
                    yield number


def _covers(these: Sequence[RuleSentence], those: Sequence[RuleSentence]) -> bool:
    def are_alike(one: RuleSentence, other: RuleSentence) -> bool:
        relation, similarity = judge(one, other)
        return one.wording == other.wording or (relation is Relation.DUPLICATE and similarity >= NEARLY_ALL)

    return all(any(are_alike(one, other) for one in these) for other in those)


def _stands(sentence: RuleSentence) -> list[tuple[str, bool]]:
    """Each term that it takes a side on, and whether it is for it."""
    sides = sentence.sides
    return [(term, True) for term in sides.wanted + sides.scope] + [(ban[0], False) for ban in sides.avoided]


def _opposite_stands(sentence: RuleSentence) -> Iterator[tuple[str, bool]]:
    """What finds the sentences that may be against this one, even if they share a single term or none."""
    for term, is_for in _stands(sentence):
        yield term, not is_for
        yield from ((rival, True) for rival in sorted(thesaurus().rivals.get(term, ())) if is_for)


def _within_a_rule(match: Match) -> tuple[int, float]:
    """If one sentence of a rule agrees and another conflicts, the conflict must be seen."""
    return _PRECEDENCE[match.relation], -match.similarity

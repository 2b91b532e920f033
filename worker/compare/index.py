"""Is a rule new, a duplicate of one that stands, or in conflict with one? docs/candidates.md explains how."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from engrain.core.keywords import KEYWORD_OVERLAP, keywords, overlap
from engrain.core.model import KnownRule, Match, Relation
from engrain.worker.compare.opposition import differ_in_a_name, may_disagree
from engrain.worker.compare.relation import judge
from engrain.worker.compare.sentence import RuleSentence, forbids_all, rule_sentence, rule_sentences, wording
from engrain.worker.compare.thesaurus import thesaurus

POSTINGS_READ = 1500  # For one sentence, through its rarest terms first.
PATIENCE = 10  # Sentences judged in vain before a list of likely ones is left.
RELATED_SHOWN = 2

_PRECEDENCE = {Relation.CONFLICT: 0, Relation.DUPLICATE: 1, Relation.RELATED: 2}


class RuleIndex:
    """The rules that stand, ready for many comparisons."""

    def __init__(self, rules: Sequence[KnownRule]) -> None:
        self._rules = list(rules)
        self._sentences: list[RuleSentence] = []
        self._holders: list[list[int]] = []  # For each sentence, the rules that hold it.
        self._by_wording: dict[str, int] = {}
        self._by_term: dict[str, list[int]] = defaultdict(list)
        self._wanting: dict[str, set[int]] = defaultdict(set)
        self._avoiding: dict[str, set[int]] = defaultdict(set)
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._sentence = lru_cache(maxsize=1 << 13)(
            rule_sentence
        )  # Titles are read only when one is nearly matched.
        self._titles = [keywords(rule.title) for rule in rules]
        self._by_title_word: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            text = f"{rule.title}:\n{rule.text}" if forbids_all(rule.title) else rule.text
            self._whole[wording(text)].append(number)
            for sentence in rule_sentences(text):
                self._holders[self._add(sentence)].append(number)
            for word in self._titles[number]:
                self._by_title_word[word].append(number)

    def _add(self, sentence: RuleSentence) -> int:
        at = self._by_wording.setdefault(sentence.wording, len(self._sentences))
        if at == len(self._sentences):
            self._sentences.append(sentence)
            self._holders.append([])
            for term in sentence.terms:
                self._by_term[term].append(at)
            for term in sentence.sides.wanted + sentence.sides.scope:
                self._wanting[term].add(at)
            for phrase in sentence.sides.avoided:
                self._avoiding[phrase[0]].add(at)
        return at

    def matches(self, text: str, title: str = "") -> list[Match]:
        """Every duplicate and conflict, best first. Failing those, the nearest rules, if any is near."""
        if not self._rules:
            return []
        sentences = rule_sentences(text)
        found: dict[int, Match] = {}
        for sentence in sentences:
            for at, relation, similarity in self._judged(sentence):
                for number in self._holders[at]:
                    match = Match(self._rules[number], relation, round(similarity, 3))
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

    def _judged(self, sentence: RuleSentence) -> Iterator[tuple[int, Relation, float]]:
        """Go down each list of likely sentences for as long as it yields duplicates or conflicts."""
        counts: Counter[int] = Counter()
        budget = POSTINGS_READ
        for held in sorted((self._by_term.get(term, []) for term in sentence.terms), key=len):
            counts.update(held[:budget])
            budget = max(budget - len(held), 0)
        seen: dict[int, Relation | None] = {}
        for likely in (counts.keys(), *self._opposites(sentence)):
            misses = 0
            for at in sorted(likely, key=counts.__getitem__, reverse=True):
                if at not in seen:
                    relation, similarity = judge(sentence, self._sentences[at])
                    seen[at] = relation
                    if relation:
                        yield at, relation, similarity
                misses += seen[at] in (None, Relation.RELATED)
                if misses == PATIENCE:
                    break

    def _opposites(self, sentence: RuleSentence) -> Iterator[set[int]]:
        """Sentences that may be against this one, even if they share a single term or none."""
        chosen, rivals = sentence.sides.wanted + sentence.sides.scope, thesaurus().rivals
        yield {at for term in chosen for at in self._avoiding.get(term, ())}
        yield {at for phrase in sentence.sides.avoided for at in self._wanting.get(phrase[0], ())}
        yield {at for term in chosen for rival in rivals.get(term, ()) for at in self._wanting.get(rival, ())}

    def _by_title(self, text: str, title: str, sentences: list[RuleSentence]) -> Iterator[int]:
        """The rules whose title overlaps the text or its title by the keyword rule, and does not disagree."""
        for own in (text, title) if self._by_title_word else ():
            for number in self._titled_like(keywords(own)):
                heading, ours = self._sentence(self._rules[number].title), self._sentence(own)
                if not differ_in_a_name(ours, heading) and not any(
                    may_disagree(sentence, heading) for sentence in (ours, *sentences)
                ):
                    yield number

    def _titled_like(self, words: frozenset[str]) -> list[int]:
        lists = sorted((self._by_title_word.get(word, []) for word in words), key=len)
        # A title that overlaps enough must have one of the rarest words.
        near = {number for held in lists[: len(words) - int(len(words) * KEYWORD_OVERLAP)] for number in held}
        enough, titles = len(words) * KEYWORD_OVERLAP, self._titles
        scores = {n: overlap(words, titles[n]) for n in near if len(words & titles[n]) > enough}
        alike = sorted((-score, number) for number, score in scores.items() if score > KEYWORD_OVERLAP)
        return [number for _, number in alike[:PATIENCE]]


def _within_a_rule(match: Match) -> tuple[int, float]:
    """If one sentence of a rule agrees and another conflicts, the conflict must be seen."""
    return _PRECEDENCE[match.relation], -match.similarity

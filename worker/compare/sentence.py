"""A rule, or one sentence of it, made ready for comparison."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

from engrain.core.english import FUNCTION_WORDS, VERBS, forbids_all
from engrain.core.sentences import TYPED, sentences
from engrain.core.words import fold
from engrain.worker.compare.clauses import LONGEST, read
from engrain.worker.compare.sides import Phrase, Sides
from engrain.worker.compare.thesaurus import LIGHT, thesaurus
from engrain.worker.compare.tokens import Token, tokens
from engrain.worker.compare.vectors import Vector, unit
from engrain.worker.sessions.orders import instructs

MOST_SENTENCES = 60

_MARKUP = re.compile(r"^[ \t]*+(?:[-*+>]|#{1,6}|\d{1,3}[.)])[ \t]++(?:\[[ x]\] )?|\*\*", re.MULTILINE)
_WRAPPED = re.compile(r"\n(?=[ \t]*+[a-z])")
_PROPER = re.compile(
    r"`(?:-[^`\n]{0,80}|([^`\s]{1,80}))[^`\n]{0,80}`|"  # In backticks, but not a flag.
    r"(?<=[\w:,] )([A-Z][\w.+#-]{1,40}|\w{1,20}[A-Z\d][\w-]{0,20})"
)
_NEGATION = re.compile(r"\b(?:never|do not|don'?t|must not|should not|mustn'?t|shouldn'?t)\b")
_PADDING = re.compile(
    r"\b(?:from now on|going forward|(?:remember|make sure)(?: that| to)?|always|please|the|an?(?= ))\b"
)
_WORDING = re.compile(r"(?:(?<!\w)--?)?\w++[+#]*+|[<>=]|!(?==)")
# Ways of wording a rule that the parser would read on the wrong side, or not connect with the plain way.
_PLAINER = {
    "never committed": r"\b(?:git-?ignored|untracked)\b",
    "committed": r"\b(?:checked in(?:to)?(?=\.?$| git| the repo)|(?:in|under) (?:version|source) control)",
    " banned ": (
        r"\b(?:is|are)(?: optional| unnecessary|(?: not|n't) (?:needed|required|necessary|used))\b"
        r"|\b(?:was|were|ha(?:s|ve) been) (?:removed|dropped|retired|replaced)\b"
        r"|(?:(?<![=!])[=:] ?|\bto )[`\"']?(?:false|none|off)\b"
    ),
    ", avoid ": r"\b(?:forbid|ban|disallow)s?\b",
    "always": r"\b(?:do not|don't|never) (?:skip|omit|leave out)\b",
}
_TO_REWORD = re.compile("|".join(f"({pattern})" for pattern in _PLAINER.values()), re.IGNORECASE)
_PURPOSE = re.compile(r"\bto (?:avoid|prevent)\b", re.IGNORECASE)
_CONDITION = re.compile(
    r"\b(before|prior to|ahead of|after|until|till|once|unless|except|if|when|whenever|while|during)\b"
    r"(?! (?:\w+ly )?(?:asked|told|requested)\b)([^,;:]*+)",  # "Unless asked" goes without saying.
    re.IGNORECASE,
)
# Besides what the parser finds, a label, a subject or a name in brackets can say where a rule applies.
_SETTING = re.compile(
    r"^(.{1,60}?)(?:: | [-–—] | (?:uses?|is|are|must|should|gets?|ha(?:s|ve)|runs?|requires?|with) )"
    r"|^(\w{1,20}ly), |\((\S{1,60}?)(?: only)?\)|\b(?i:in|inside|for|on|under|outside) (\S{1,60})"
)
_CODE = re.compile(r"`([^`\n]{1,80})`|(?<!\S)(--?[A-Za-z][\w-]*+)")


class Code(NamedTuple):
    """A flag, or what stands in backticks."""

    words: frozenset[str]
    terms: frozenset[str]


@dataclass(slots=True)
class RuleSentence:
    wording: str  # Equal only if the same words come in the same order.
    terms: Vector  # With the broader terms that they suggest.
    own: dict[str, float]  # Only those that are written.
    sides: Sides
    clauses: list[list[Token]]
    numbers: frozenset[str]
    proper: frozenset[str]  # Terms written as names: capitalised, or in backticks.
    joined: frozenset[str]  # Its words in pairs: "source maps" covers the name `sourceMaps`.
    against: frozenset[str]  # What it wants none of.
    instructs: bool  # It is worded as an order. Otherwise it may only describe.
    bans: tuple[Phrase, ...]  # Each thing that it forbids, in full.
    setting: frozenset[str]  # Where, or to what, it applies.
    conditions: tuple[tuple[str, frozenset[str]], ...]  # A word such as "until", and the terms after it.
    code: tuple[Code, ...]
    spelled: frozenset[str]  # Its words as they stand, hyphens and all.

    def units(self) -> set[str]:
        """What its numbers count, as far as the next word tells."""
        return telling(
            then.term for c in self.clauses for token, then in pairwise(c) if token.number and then.term
        )

    def says(self, word: str) -> bool:
        return any(token.word == word for clause in self.clauses for token in clause)


def weight_of(terms: Iterable[str]) -> float:
    return math.fsum(map(thesaurus().weight, terms))  # Exact, so the order of a set cannot matter.


def telling(terms: Iterable[str]) -> set[str]:
    weight = thesaurus().weight
    return {term for term in terms if weight(term) > LIGHT}


def alone(terms: Iterable[str], other: RuleSentence, above: float = LIGHT) -> set[str]:
    """Those of the terms, weighing more than `above`, that `other` neither has nor suggests."""
    known = thesaurus()
    return {
        term
        for term in terms
        if term not in other.terms
        and known.weight(term) > above
        and term.rstrip("s") not in other.joined
        and other.own.keys().isdisjoint(known.broader.get(term, ()))
    }


def rule_sentences(text: str) -> list[RuleSentence]:
    text = _MARKUP.sub("", text).strip()
    heading, _, rest = text.partition("\n")
    if rest and forbids_all(heading):
        lines = [line.strip() for line in rest.splitlines() if line.strip()]
        return [
            rule_sentence(line if _NEGATION.match(line.lower()) else f"never {line}")
            for line in lines[:MOST_SENTENCES]
        ]
    return list(map(rule_sentence, sentences(_WRAPPED.sub(" ", text), TYPED)[:MOST_SENTENCES]))


def rule_sentence(text: str) -> RuleSentence:
    plain = _TO_REWORD.sub(lambda found: list(_PLAINER)[(found.lastindex or 0) - 1], text[:LONGEST])
    is_order = instructs(_PURPOSE.sub("for", plain))  # What a thing is there to prevent is no order.
    said = read(_PURPOSE.sub(", avoid " if is_order else "because", plain))
    own: dict[str, float] = {token.term: said.terms[token.term] for token in said.tokens if token.term}
    clauses: list[list[Token]] = [[]]
    for token in said.tokens:
        if token.word in (".", ";", "(", ")", "-", "\n", ","):  # A label stays with what follows its colon.
            clauses.append([])
        else:
            clauses[-1].append(token)
    numbers = frozenset(token.number for token in said.tokens) - {""}
    named = " , ".join(quoted or capital for quoted, capital in _PROPER.findall(text[:LONGEST]))
    proper = frozenset(own.keys() & {token.term for token in tokens(named)} | own.keys() & thesaurus().tools)
    spans = map("".join, _CODE.findall(text[:LONGEST]))
    return RuleSentence(
        wording(text),
        unit(said.terms),
        own,
        said.sides,
        [clause for clause in clauses if clause],
        numbers,
        proper,
        frozenset(
            (one.word + next_.word).rstrip("s")
            for one, next_ in pairwise(said.tokens)
            if one.word and next_.word
        ),
        frozenset(chain(*said.sides.avoided, said.sides.denied if is_order else ())),
        is_order,
        tuple(tuple(token.term for token in ban) for ban in said.bans),
        _setting(text[:LONGEST]).union(said.sides.scope),
        tuple((cue.lower(), _terms_in(rest)) for cue, rest in _CONDITION.findall(text[:LONGEST])),
        tuple(Code(_spelled(span), _terms_in(span)) for span in spans),
        _spelled(text[:LONGEST]),
    )


def _setting(text: str) -> frozenset[str]:
    """Even slight words tell places apart ("new code", "Go files"), but for the verb that opens an order."""
    phrases = " , ".join(chain(*_SETTING.findall(text)))
    found = tokens(phrases)
    paths = {word.strip("./") for word in _spelled(phrases) if "/" in word}  # lib/ is not packages/.
    if found and found[0].word in VERBS and found[0].term and found[0].weight <= LIGHT:
        del found[0]
    return frozenset({t.term or t.stem for t in found if t.word not in FUNCTION_WORDS} | paths) - {""}


def _spelled(text: str) -> frozenset[str]:
    return frozenset(word.strip("`(),;:").rstrip(".!`)") or word.strip("`") for word in text.split())


def _terms_in(text: str) -> frozenset[str]:
    return frozenset(token.term for token in tokens(text) if token.term)


def wording(text: str) -> str:
    """The words in order, less case, punctuation, markup and the few that never change a rule."""
    plain = _NEGATION.sub("not", fold(_MARKUP.sub("", text)).casefold())
    return " ".join(_WORDING.findall(_PADDING.sub(" ", plain)))

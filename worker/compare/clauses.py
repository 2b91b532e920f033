"""Reads a text, clause by clause, into its terms and its sides."""

from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

from engrain.worker.compare import small_words
from engrain.worker.compare.sides import Phrase, Sides
from engrain.worker.compare.thesaurus import LIGHT, ORDINARY, thesaurus
from engrain.worker.compare.tokens import Token, tokens, weigh

LONGEST = 600  # Characters read. A lesson is stated early; the rest is detail.


@dataclass(slots=True)
class Statement:
    tokens: list[Token]  # Without the words that only negate. Punctuation ends each clause.
    terms: dict[str, float]
    sides: Sides
    bans: list[list[Token]]  # What it avoids, with the words that it asks for too.


def read(text: str) -> Statement:
    found = tokens(small_words.with_plain_cues(text[:LONGEST]))
    if _contrasts_numbers(found):
        found = [t._replace(term=t.number, weight=ORDINARY) if t.number else t for t in found]
    parser = _Parser()
    start = 0
    for at, token in enumerate([*found, Token(".")]):
        if token.word in small_words.CLAUSE_END:
            if at > start:
                parser.read_clause(found[start:at], token.word)
            start = at + 1
    sides = parser.sides({token.word for token in found})
    return Statement(parser.kept, weigh(parser.kept), sides, parser.avoided)


def _contrasts_numbers(found: list[Token]) -> bool:
    """In "Node 20, not 22" the numbers are the point. Elsewhere they tend to vary within one lesson."""
    places = [at for at, token in enumerate(found) if token.number and at]
    for first, second in pairwise(places):
        cue = second - 2 if found[second - 1].word == found[first - 1].word else second - 1
        if cue > first and found[cue].word in ("not", "avoid", "never", "over"):
            return True
    return False


class _Role(Enum):
    WANTED = auto()
    AVOIDED = auto()
    SCOPE = auto()
    DENIED = auto()
    ASIDE = auto()  # A reason or an exception, whose side cannot be told.
    COMPLAINT = auto()  # "Why pip?" is against the tool that it names; its other words are an aside.


_CUES = (
    small_words.AVOID
    | small_words.NEGATION
    | small_words.DENIAL
    | small_words.REMOVAL
    | small_words.BANNED
    | small_words.WITHOUT
    | small_words.SWAP
    | small_words.DIRECTIVE
    | small_words.SCOPE
    | small_words.RELATIVE
    | small_words.REASON
    | {"over", "to", "with", "or", "nor"}
)


@dataclass
class _Parser:
    kept: list[Token] = field(default_factory=list)
    wanted: list[Token] = field(default_factory=list)
    avoided: list[list[Token]] = field(default_factory=list)
    scope: list[Token] = field(default_factory=list)
    denied: list[Token] = field(default_factory=list)
    conditional: list[Token] = field(default_factory=list)
    sequence: tuple[Phrase, ...] = ()
    role: _Role = _Role.WANTED
    subject: int = 0  # Where in `wanted` the present clause starts.

    def read_clause(self, clause: list[Token], ending: str) -> None:
        said = {token.word for token in clause}
        start, prohibitions, self.subject = len(self.kept), len(self.avoided), len(self.wanted)
        self._begin(self._first_role(clause, said, ending))
        opening, previous = True, ""
        for token in clause:
            if not (token.word in _CUES and self._obey(token.word, previous, opening, said)):
                self._take(token)
                opening = opening and not token.term
            previous = token.word
        if len(self.avoided) == prohibitions:
            self.sequence = self.sequence or _sequence(self.kept[start:])
        self.kept.append(Token(ending))

    def _first_role(self, clause: list[Token], said: set[str], ending: str) -> _Role:
        follows_label = self.role is _Role.AVOIDED and not self.avoided[-1] and self.kept[-1].word == ":"
        if said & small_words.BANNED or follows_label:  # "Avoid: lodash"
            return _Role.AVOIDED
        if said & small_words.OMISSION or (said & small_words.DIRECTIVE and not said & {"why"}):
            return _Role.WANTED
        if said & small_words.COMPLAINT:
            return _Role.COMPLAINT
        return _Role.ASIDE if ending == "?" else _Role.WANTED

    def _obey(self, word: str, previous: str, opening: bool, said: set[str]) -> bool:
        """Change role as the cue says. Returns whether that was all of its meaning."""
        if word in small_words.AVOID or word in small_words.NEGATION or word in small_words.DENIAL:
            self._negate(word, previous, opening, said)
        elif opening and (word in small_words.REMOVAL or word in small_words.SWAP):
            self._begin(_Role.AVOIDED)
        elif word in small_words.WITHOUT:
            self._without()
        elif word in ("over", "to") and said & small_words.PREFER and not opening:
            self._begin(_Role.AVOIDED)
        elif word in ("with", "for", "to") and said & small_words.SWAP:
            self._begin(_Role.WANTED)
        elif word not in small_words.BANNED:
            if not (word == "on" and opening and previous):  # "We are on pnpm" is a choice, not a place.
                self._shift(word)
            return False
        return True

    def _negate(self, word: str, previous: str, opening: bool, said: set[str]) -> None:
        if (opening and (word not in small_words.DENIAL or previous == "you")) or (
            word in ("no", "not") and previous not in small_words.AUXILIARY
        ):
            self._begin(_Role.AVOIDED)
        elif word in small_words.AVOID or word == "never":
            if not said & small_words.DIRECTIVE and previous not in ("and", "y", "et", "und"):
                self._demote_subject()
            self._begin(_Role.AVOIDED)
        elif previous == "and" or (word == "dont" and said & small_words.DIRECTIVE):
            self._begin(_Role.AVOIDED)
        else:
            self._demote_subject()
            self._begin(_Role.DENIED)

    def _without(self) -> None:
        """In "X without Y" and "never X without Y" alike, the point is Y and X is its scope."""
        if self.role is _Role.AVOIDED:
            self.conditional += self.avoided[-1]
            self.scope += self.avoided.pop()
            self._begin(_Role.WANTED)
        else:
            self._demote_subject()
            self._begin(_Role.AVOIDED)

    def _shift(self, word: str) -> None:
        has_object = self.role is _Role.AVOIDED and bool(self.avoided[-1])
        if word in small_words.REASON:
            self._begin(_Role.ASIDE)
        elif (word in small_words.SCOPE and (has_object or self.role is _Role.WANTED)) or (
            word in small_words.RELATIVE and has_object
        ):
            self._begin(_Role.SCOPE)
        elif word in small_words.DIRECTIVE and self.role is _Role.SCOPE and word != "only":
            self._begin(_Role.WANTED)
        elif word in ("or", "nor") and has_object:
            self._begin(_Role.AVOIDED)

    def _demote_subject(self) -> None:
        """In "jobs must not sleep" the jobs are not asked for. They are what the rule applies to."""
        self.scope += self.wanted[self.subject :]
        del self.wanted[self.subject :]

    def _begin(self, role: _Role) -> None:
        self.role = role
        if role is _Role.AVOIDED:
            self.avoided.append([])

    def _take(self, token: Token) -> None:
        self.kept.append(token)
        if not token.term:
            return
        if self.role is _Role.WANTED:
            # In "not npm, npm is slow" the second mention is no change of heart.
            if not any(
                len(phrase) == 1 and phrase[0].stem == token.stem and phrase[0].term == token.term
                for phrase in self.avoided
            ):
                self.wanted.append(token)
        elif self.role is _Role.SCOPE:
            self.scope.append(token)
        elif self.role is _Role.AVOIDED:
            self.avoided[-1].append(token)
        elif self.role is _Role.DENIED:
            self.denied.append(token)
        elif self.role is _Role.COMPLAINT and token.term in thesaurus().rivals:
            self.avoided.append([token])

    def _tell_synonyms_apart(self) -> None:
        """In "main, not master" both sides are one term, so each gains a term for its spelling."""
        for phrase in self.avoided:
            if len(phrase) == 1:
                twins = [t for t in self.wanted if t.term == phrase[0].term and t.stem != phrase[0].stem]
                if twins:
                    self.wanted.append(twins[0]._replace(term=f"={twins[0].stem}"))
                    phrase.append(phrase[0]._replace(term=f"={phrase[0].stem}"))

    def sides(self, said: set[str]) -> Sides:
        self._tell_synonyms_apart()
        wanted = _terms(self.wanted)
        # "Default exports, not named exports" is not against exports.
        phrases = ([token for token in phrase if token.term not in wanted] for phrase in self.avoided)
        avoided = tuple(_terms(sorted(phrase, key=_tells_less)) for phrase in phrases if phrase)
        return Sides(
            wanted,
            avoided,
            _terms(self.scope),
            _terms(self.denied),
            _terms(self.conditional),
            self.sequence,
            is_order=bool(said & small_words.DIRECTIVE or avoided),
            describes=bool(said & small_words.DESCRIBES),
        )


def _terms(found: list[Token]) -> Phrase:
    return tuple(dict.fromkeys([token.term for token in found])) if found else ()


def _tells_less(token: Token) -> tuple[bool, bool, bool]:
    is_plain = token.weight < ORDINARY and not token.is_name
    return token.term not in thesaurus().rivals, is_plain, token.weight <= LIGHT


def _sequence(clause: list[Token]) -> tuple[Phrase, ...]:
    """The two sides of a word whose sides cannot change places, such as "before"."""
    for at, token in enumerate(clause):
        if token.word in small_words.ORDERING:
            start = 0
            if token.word == "to":
                start = next((n for n in range(at) if clause[n].word == "from"), at)
            sides = (clause[start:at], clause[at:])
            left, right = (_terms([t for t in side if t.weight > LIGHT]) for side in sides)
            if left and right:
                return (right, left) if token.word == "after" else (left, right)
    return ()

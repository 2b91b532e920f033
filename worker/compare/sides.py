"""What a text asks for and warns against, and whether two texts pull opposite ways."""

from dataclasses import dataclass

from engrain.worker.compare.thesaurus import LIGHT, thesaurus

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Sides:
    wanted: Phrase = ()
    avoided: tuple[Phrase, ...] = ()  # The most telling term of each comes first.
    scope: Phrase = ()  # Where or when it applies.
    denied: Phrase = ()  # What is said not to be so, as in "the cache is not shared".
    conditional: Phrase = ()  # What is forbidden without what is wanted. It is in the scope too.
    sequence: tuple[Phrase, ...] = ()  # What comes first and what follows, if it says.
    is_order: bool = False  # It has a word such as "use" or "never".
    describes: bool = False  # It has a verb such as "is", so naming a thing need not be asking for it.

    @property
    def negates(self) -> bool:
        return bool(self.avoided or self.denied or self.conditional)

    def avoids(self, term: str) -> bool:
        return any(term in phrase for phrase in self.avoided)


NO_SIDES = Sides()


def rival_choices(a: Sides, b: Sides) -> list[tuple[str, str]]:
    """Pairs such as tabs and spaces, where each side asks for one and not for the other."""
    rivals = thesaurus().rivals
    ours, theirs = _chosen(a), _chosen(b)
    return [
        (one, other)
        for one in ours
        if one in rivals and one not in theirs
        for other in theirs
        if other in rivals[one] and other not in ours
    ]


def _chosen(sides: Sides) -> Phrase:
    # "Store dates in UTC" chooses UTC, but "never use find in Postgres" does not choose Postgres.
    return sides.wanted + sides.scope if sides.wanted else ()


def reverses(a: Sides, b: Sides) -> bool:
    """Whether one puts first what the other puts second."""
    if not (a.sequence and b.sequence):
        return False
    (first, second), (their_first, their_second) = map(set, a.sequence), map(set, b.sequence)
    early, late = (first - second) & their_second, (second - first) & their_first
    everything = first | second | their_first | their_second
    return bool(early - their_first and late - their_second) and len(early | late) * 2 > len(everything)


def denies(a: Sides, b: Sides) -> bool:
    """Whether `b` says what `a` does, but for the "not"."""
    if not a.denied or b.denied or b.avoided:
        return False
    ours, theirs = {*a.wanted, *a.scope, *a.denied}, {*b.wanted, *b.scope}
    return a.denied[0] in theirs and len(ours ^ theirs) <= 1


def opposed(a: Sides, b: Sides) -> bool:
    """Whether the two are on opposite sides of something, whatever else they say."""
    if a is NO_SIDES or b is NO_SIDES:
        return False
    return _against(a, b) or _against(b, a) or mirrored(a, b)


def mirrored(a: Sides, b: Sides) -> bool:
    """Whether one says what the other does, but with a rival or turned round."""
    return turned_round(a, b) or any(_is_chosen(a, x) or _is_chosen(b, y) for x, y in rival_choices(a, b))


def turned_round(a: Sides, b: Sides) -> bool:
    """Whether one says what the other does, but with a "not", or with its parts the other way round."""
    return any(_swapped(x, y) or denies(x, y) for x, y in ((a, b), (b, a))) or reverses(a, b)


def _is_chosen(sides: Sides, term: str) -> bool:
    """Whether the term is the point, as in "indent with tabs", or a detail, as in "the npm cache"."""
    return sides.is_order or (not sides.describes and term in sides.wanted[-1:] + sides.scope[-1:])


def _against(a: Sides, b: Sides) -> bool:
    """Whether `b` asks for something that `a` avoids."""
    known = thesaurus()
    for phrase in a.avoided if b.is_order or not b.describes else ():
        if phrase[0] in b.wanted:
            telling = [term for term in phrase if known.weight(term) > LIGHT]
            if phrase[0] in known.rivals or (phrase[0] in telling and not any(map(b.avoids, telling))):
                return True
    return False


def _swapped(a: Sides, b: Sides) -> bool:
    """A-not-B against B-not-A, however slight the words, or "never X" against plain "X"."""
    if not a.avoided:
        return False
    avoided = {term for phrase in a.avoided for term in phrase}
    if not b.avoided:
        return not a.wanted and len((avoided | set(a.scope)) ^ {*b.wanted, *b.scope}) <= (len(avoided) > 1)
    theirs = {term for phrase in b.avoided for term in phrase}
    return not (avoided - theirs).isdisjoint(b.wanted) and not (theirs - avoided).isdisjoint(a.wanted)

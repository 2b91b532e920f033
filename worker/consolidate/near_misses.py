"""Signs that two profiles which read alike are about different things."""

from engrain.worker.consolidate.profile import CLAUSE_END, Profile
from engrain.worker.consolidate.stance import Stance
from engrain.worker.consolidate.thesaurus import COMMON, LIGHT, thesaurus
from engrain.worker.consolidate.words import word_set

_ARTICLES = word_set("the a an your all each every")


def incompatible(a: Profile, b: Profile) -> bool:
    """Whether each names its own tool, module or file where the other names another."""
    if a.culprit and b.culprit and a.culprit != b.culprit and not _same_remedy(a, b):
        return True
    swapped = swapped_terms(a, b) if a.names and b.names else None
    return bool(swapped and swapped[0].intersection(a.names) and swapped[1].intersection(b.names))


def fill_one_blank(a: Profile, b: Profile) -> bool:
    """Whether they are one template, or one order, with other words filled in."""
    orders = a.stance.is_order and b.stance.is_order and bool(a.stance.avoided) == bool(b.stance.avoided)
    return (orders or (a.from_template and b.from_template)) and swapped_terms(a, b) is not None


def swapped_terms(a: Profile, b: Profile) -> tuple[set[str], set[str]] | None:
    """If the two texts are one wording with other subjects filled in, the terms that each has alone."""
    shared = set(a.wording).intersection(b.wording) - {CLAUSE_END}
    frame = [word for word in a.wording if word in shared]
    longest = max(len(one.wording) - one.wording.count(CLAUSE_END) for one in (a, b))
    if len(frame) * 2 < longest or frame != [word for word in b.wording if word in shared]:
        return None
    ours, theirs = _blanks(a, shared), _blanks(b, shared)
    # "Cancel the fetch" and "abort the fetch" differ in the verb, not in the subject.
    only_the_verb = ours == set(a.wording[:1]) and not _ARTICLES.isdisjoint(a.wording[1:2])
    if not (ours and theirs) or only_the_verb or _same_choice(a.stance, b.stance):
        return None
    return ours, theirs


def _blanks(one: Profile, shared: set[str]) -> set[str]:
    """The terms that it has alone. A clause with nothing in common is a remark, unless it names something."""
    weight = thesaurus().weight
    found: set[str] = set()
    clause: list[str] = []
    for word in one.wording:
        if word in one.terms:
            clause.append(word)
        elif word == CLAUSE_END:
            if len(clause) == 1 or not shared.isdisjoint(clause) or not set(one.names).isdisjoint(clause):
                found.update(term for term in clause if term not in shared and weight(term) > LIGHT)
            clause = []
    return found


def only_touch(a: Profile, b: Profile) -> bool:
    """Whether two texts share only a common word or two, or say different things of one subject."""
    if not (a.wording and b.wording):
        return False
    weight = thesaurus().weight
    shared = a.terms.keys() & b.terms.keys()
    if all(weight(term) <= COMMON for term in shared):
        written = shared.intersection(a.wording, b.wording)
        if len(written) < 2 or (a.stance.avoided and b.stance.avoided):
            return True
    ours, theirs = ([t for t in one.wording if t in one.terms and weight(t) > LIGHT] for one in (a, b))
    opening = next((at for at, (x, y) in enumerate(zip(ours, theirs, strict=False)) if x != y), 0)
    ours, theirs = ours[opening:], theirs[opening:]
    return opening > 0 and min(len(ours), len(theirs)) >= 2 and set(ours).isdisjoint(theirs)


def _same_remedy(a: Profile, b: Profile) -> bool:
    shared = set(a.remedy).intersection(b.remedy)
    return len(shared) > 0.6 * min(len(a.remedy), len(b.remedy))


def _same_choice(a: Stance, b: Stance) -> bool:
    """Both say "A, not B", of the same A and B. Where they say it to apply then matters little."""
    if not (a.avoided and b.avoided and a.avoided[0] == b.avoided[0]):
        return False
    ours, theirs = set(a.wanted), set(b.wanted)
    return bool(ours and theirs) and (
        ours <= theirs or theirs <= ours or bool(ours & theirs & thesaurus().tools)
    )

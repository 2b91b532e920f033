"""Which terms a remark is for and against, and how plainly it says so.

A stance gives every term a role, which suits written rules. People also grumble, report and joke, so here
a term gets a side only from wording that shows one, and the rest is left in doubt.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from engrain.worker.consolidate import cues
from engrain.worker.consolidate.drafting.english import VERBS
from engrain.worker.consolidate.statement import LONGEST
from engrain.worker.consolidate.terms import Token, tokens
from engrain.worker.consolidate.thesaurus import COMMON, LIGHT, thesaurus
from engrain.worker.consolidate.words import word_set


class Side(IntEnum):
    """A hint may decide which of two sides a remark joins. Only a plain side makes two remarks clash."""

    AGAINST = -2
    HINTED_AGAINST = -1
    UNCLEAR = 0
    HINTED_FOR = 1
    FOR = 2


class Leaning(NamedTuple):
    sides: dict[str, Side]
    asked: tuple[str, ...] = ()  # What it is for, or names with no verb: "tabs for indentation".
    refused: tuple[tuple[str, ...], ...] = ()
    amounts: tuple[tuple[str, str], ...] = ()  # Numbers that it asks for, by their term: ("node", "20").


class _Part(NamedTuple):
    side: Side | None  # None for words that stand with no verb.
    tokens: list[Token]


NO_LEANING = Leaning({})
FRAGMENT, LATER_FRAGMENT = 7, 3  # Words. A longer clause probably has a verb that is not known.

_NEGATIONS = cues.AVOID | cues.NEGATION | cues.DENIAL | cues.WITHOUT | {"nor"}
_REMOVALS = cues.REMOVAL | word_set(
    "axe ban bypass cut disable exclude forget gitignore kill lose nuke revert scrap strip undo uninstall"
)
_REMOVED = word_set("deleted deleting ditched ditching dropped dropping removed removing retired stopped")
_CHANGES = cues.SWAP | word_set("change migrate move port redo refactor rewrite switch turn")
_OMITTED = cues.OMISSION | _NEGATIONS | word_set("deleted dropped omitted removed skipped stripped where")
_DEMANDS = cues.DIRECTIVE | word_set("belong belongs everywhere mandatory need needs pls required uses want")
_MODALS = word_set("always avoid can could dont have must need never please should will would")
_HARMS = word_set(
    """annoying awful bloat bloats break breaks brittle broke clutter confusing dangerous flaky fragile
    headache hid hide hides horrible hurt hurts impossible kill killed kills mess messy nightmare noise noisy
    overkill pain painful pointless problem redundant risky ruin ruins slow slower slows sucks terrible ugly
    unnecessary unreadable unsafe untestable useless waste worthless wreck wrecks"""
)
_REPORTS = cues.DESCRIBES | cues.AUXILIARY | cues.DENIAL | word_set("it that thats there theres this you")
_POINTERS = word_set("it that them these this those")
_PLACES = cues.SCOPE | cues.RELATIVE | word_set("like of to")
_SOURCES = word_set("from of")  # One may take a thing from a place to be rid of either.
_OPENINGS = word_set("also and just lets please pls remember so then to")
_NUMBERED = word_set("attempt column commit issue item line page pr row run step ticket")
_REFUSED_LATER = {
    None: Side.HINTED_AGAINST,
    Side.UNCLEAR: Side.HINTED_AGAINST,
    Side.HINTED_AGAINST: Side.AGAINST,
}
# Idioms, as the cues that they amount to.
_IDIOMS = {
    r"no \1": r"\b(\w{2,30})-free\b",
    r"without \1": r"--no-(\w)",
    "avoid": (
        r"\b(?:(?:getting|got) rid of|phas(?:e|ed|ing) out|(?:take|leave|rip|strip|cut) (?:out|off)|"
        r"(?:turn|switch) off|hold off(?: on)?|enough (?:with|of)|(?:sick|tired) of|(?:can|could) you not|"
        r"(?:there(?:'s| is) )?no (?:need|point|reason) (?:for|to|in)|we can(?:'?t|not)|"
        r"(?:never|didn'?t|who|nobody) ask(?:ed)? for|(?:i|we) hate)\b"
    ),
    r"avoid \1 in": r"\b(?:take|leave|rip|turn|switch) ([^,;\n]{1,40}?) (?:out|off)\b",
    r"avoid \1": r"\bleave ([^,;\n]{1,40}?) to (?:me|us)\b",
    r"forgot \1": r"\b(?:left|took) ([^,;\n]{0,40}?)\b(?:out|off)\b",
    "banned": (
        r"\b(?:(?:ha(?:s|ve) to|must|can) go(?= *+(?:[,.;!]|$))|ha(?:s|ve) no (?:place|business)|"
        r"(?:is|are) (?:off|disabled)|(?:in|to) (?:the )?\.?gitignore)\b"
    ),
    "should": r"\b(?:has|have|ought) to\b",
}
_MAY_HOLD_AN_IDIOM = re.compile(
    r"\b(?:free|of|out|off|enough|not|no|can'?t|cannot|ask|asked|hate|go|to|disabled|gitignore)\b",
    re.IGNORECASE,
)


def read_leaning(text: str) -> Leaning:
    text = text[:LONGEST].replace("’", "'")
    if _MAY_HOLD_AN_IDIOM.search(text):
        for cue, idiom in _IDIOMS.items():
            text = re.sub(idiom, cue, text, flags=re.IGNORECASE)
    clauses = list(_clauses(tokens(cues.with_plain_cues(text))))
    parts: list[_Part] = []
    for clause, ending in clauses:
        new = list(_read_clause(clause, ending, FRAGMENT if len(clauses) == 1 else LATER_FRAGMENT))
        if any(map(_refuses_a_pointer, new)):  # "Another barrel file, we don't use those."
            parts = [_Part(_REFUSED_LATER.get(side, side), said) for side, said in parts]
        parts += new
    return _gather(parts)


def clashing(a: Leaning, b: Leaning) -> set[str]:
    """The terms that one refuses and the other asks for, or for which they ask different numbers."""
    found = {
        term
        for term, ours in a.amounts
        if (theirs := [number for other, number in b.amounts if other == term])
        and not any(_same_number(ours, number) for number in theirs)
    }
    for one, other in ((a, b), (b, a)):
        for phrase in one.refused:
            asked = [term for term in phrase if term in other.asked]
            # "Unwrap safely" asks for too little of "force unwrap".
            if (
                asked
                and (len(asked) * 2 > len(phrase) or max(phrase, key=thesaurus().weight) in asked)
                and all(other.sides.get(term, 0) >= 0 for term in phrase)
            ):
                found.update(asked)
    return found


def _same_number(a: str, b: str) -> bool:
    """Version 20.11 is a version 20."""
    return all(ours == theirs for ours, theirs in zip(a.split("."), b.split("."), strict=False))


def _clauses(found: list[Token]) -> Iterator[tuple[list[Token], str]]:
    """Each clause and the word that ends it. A reason keeps its "because"."""
    clause: list[Token] = []
    for token, following in pairwise([*found, Token("."), Token(".")]):
        word = token.word
        if word == "just":
            ends = any(earlier.word in _NEGATIONS for earlier in clause)
        else:
            ends = (
                word in cues.CLAUSE_END or word in cues.REASON or (word == "and" and following.word in VERBS)
            )
        if not ends:
            clause.append(token)
            continue
        if clause:
            yield clause, word
        clause = [token] if word in cues.REASON else []


def _read_clause(clause: list[Token], ending: str, longest_fragment: int) -> Iterator[_Part]:
    words = [token.word for token in clause]
    said = set(words)
    first = next((word for word in words if word not in _OPENINGS), "")
    is_order = (
        (first in VERBS and said.isdisjoint(cues.DESCRIBES))
        or first in _NEGATIONS
        or first in _REMOVALS
        or not said.isdisjoint(_DEMANDS)
    )
    blames = first == "why" or ("you" in words[:2] and first not in VERBS and said.isdisjoint(_MODALS))
    if banned := said & cues.BANNED:
        end = words.index(min(banned))
        yield _Part(Side.AGAINST, clause[:end] or clause[1:])
    elif blames or (not is_order and (first == "another" or ending == "?" or said & cues.COMPLAINT)):
        # To complain of a thing is to be against it, unless it was left out. "Left" can mean either.
        end = words.index("without") if "without" in said else len(words)
        side = Side.HINTED_AGAINST if _OMITTED.isdisjoint(words[:end]) else Side.HINTED_FOR
        yield _Part(Side.UNCLEAR if "left" in said else side, clause[:end])
        yield _Part(Side.HINTED_FOR, clause[end:])
    elif is_order or first == "we":
        yield from _read_order(clause, first, Side.FOR)
    elif harm := next((at for at, word in enumerate(words) if word in _HARMS), 0):
        yield _Part(Side.UNCLEAR if said & _NEGATIONS else Side.HINTED_AGAINST, clause[:harm])
    elif first in cues.REASON or said & _REPORTS:
        yield _Part(Side.UNCLEAR, clause)
    else:
        yield from _read_order(clause, first, None if len(clause) <= longest_fragment else Side.UNCLEAR)


def _read_order(clause: list[Token], first: str, side: Side | None) -> Iterator[_Part]:
    """The runs of words between those that change the side."""
    said = {token.word for token in clause}
    if turns := said & _turning_words(first, said):
        side = Side.HINTED_AGAINST
    run: list[Token] = []
    previous, opening, negated = "", True, False
    for token in clause:
        word, ended = token.word, side
        removes = opening and (word in _REMOVALS or (word in _REMOVED and previous == "we"))
        if word in cues.AVOID and previous == "to":  # A purpose.
            side = Side.UNCLEAR
        elif negated and (removes or word in cues.WITHOUT):  # "Never skip X", "never Y without X".
            ended, side, negated = Side.UNCLEAR, Side.FOR, False
        elif removes or word in _NEGATIONS:
            describes = word in cues.DENIAL or previous in cues.AUXILIARY
            if side != Side.AGAINST and (describes or word not in ("no", "not")):
                ended = Side.UNCLEAR  # The subject: "jobs must not sleep".
            side, negated = Side.UNCLEAR if describes else Side.AGAINST, True
        elif word in turns:
            side, turns = Side.FOR, set()
        elif (word == "over" and (said & cues.PREFER or len(clause) < 5)) or (word == "or" and negated):
            side = Side.AGAINST
        elif word in _PLACES and side is not None and any(earlier.weight > LIGHT for earlier in run):
            side = Side.HINTED_FOR if side > 0 and word not in _SOURCES else Side.UNCLEAR
        else:
            run.append(token)
            previous, opening = word, opening and not token.term
            continue
        yield _Part(ended, run)
        run, previous = [token] if word in _PLACES else [], word
    yield _Part(side, run)


def _turning_words(first: str, said: set[str]) -> set[str]:
    """The words that may lead from what is there to what is wanted in its place."""
    if first in _CHANGES:
        return {"as", "for", "into", "to", "with"}
    if first == "make" and said & _POINTERS:  # "Make that list a set."
        return {"a", "an"}
    return {"should"} if first in _POINTERS else set()


def _refuses_a_pointer(part: _Part) -> bool:
    return (
        part.side == Side.AGAINST
        and any(token.word in _POINTERS for token in part.tokens)
        and all(token.weight <= LIGHT for token in part.tokens)
    )


def _gather(parts: list[_Part]) -> Leaning:
    phrases = [
        (side, tuple({token.term: 0 for token in said if token.weight > LIGHT})) for side, said in parts
    ]
    asked = {term: 0 for side, terms in phrases if side in (None, Side.FOR) for term in terms}
    # "Default exports, not named exports" is not against exports, but "no exports, exports leak" is.
    refused = tuple(
        tuple(term for term in terms if term not in asked) or terms
        for side, terms in phrases
        if side == Side.AGAINST and terms
    )
    sides = {term: side for side, terms in sorted(phrases, key=_plainness) if side for term in terms}
    sides |= {term: Side.UNCLEAR for term in asked if sides.get(term) == Side.AGAINST}
    sides |= {term: Side.AGAINST for terms in refused for term in terms}
    if refused:  # Beside a refusal, what is named is wanted: "constructors, no setters".
        sides = dict.fromkeys(asked, Side.FOR) | sides
    amounts = (found for side, said in parts if side is None or side > 0 for found in _amounts(said))
    return Leaning(sides, tuple(term for term in asked if sides.get(term, 0) >= 0), refused, tuple(amounts))


def _plainness(phrase: tuple[Side | None, tuple[str, ...]]) -> tuple[int, int]:
    side = phrase[0] or 0
    return abs(side), -side


def _amounts(said: list[Token]) -> Iterator[tuple[str, str]]:
    """As in "Node 20" and "4 spaces", but not a place such as "line 20" or "in chapter 2"."""
    if said and said[0].word in _PLACES - {"on", "to", "under"}:
        return
    for one, other in pairwise(said):
        if other.number and one.weight > COMMON and one.word not in _NUMBERED:
            yield one.term, other.number
        elif one.number and other.weight > LIGHT:
            yield other.term, one.number

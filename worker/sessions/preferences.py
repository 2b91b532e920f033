"""The lasting preference or correction in what a person typed, if there is one."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engrain.core.scrub import safe
from engrain.core.text import clip, one_line
from engrain.worker.sessions.cues import Cue, named, section
from engrain.worker.sessions.own_words import own_lines, typed_sentences, without_quotations

_ENOUGH = 3  # What the weights of a sentence's cues must add up to.
LONGEST_LESSON = 240
_SHORT = 60  # A sentence of no more characters often needs its neighbour to make sense.
_LONGEST_REMEMBERED = 1000


class Preference(NamedTuple):
    text: str  # Redacted, and cut to the sentences with the lesson.
    requested: bool  # The person asked for it to be saved.


def preference_in(typed: str, *, correcting: bool = False) -> Preference | None:
    """`correcting`: it was typed while rejecting a tool call, which is a cue in itself."""
    return (_remembered if len(typed) <= _LONGEST_REMEMBERED else _preference)(typed, correcting)


def _preference(typed: str, correcting: bool) -> Preference | None:
    said = typed_sentences(without_quotations(safe("\n".join(own_lines(typed)))))
    requested = _requested_rule(said)
    text = requested or _overheard(said, _ENOUGH - correcting)
    return Preference(clip(one_line(text), LONGEST_LESSON), bool(requested)) if _has_substance(text) else None


# People type the same short prompts all the time, and clients record each more than once.
_remembered = lru_cache(maxsize=1024)(_preference)


def _requested_rule(said: list[str]) -> str:
    for index, sentence in enumerate(said):
        folded = _folded(sentence)
        request = named("save").search(folded) or named("save-abroad").match(folded)
        if not request or _is_question(folded) or named("not-saving").search(folded[: request.start()]):
            continue
        before, after = sentence[: request.start()].rstrip(" ,;-"), sentence[request.end() :]
        if introduction := named("introduces-rule").match(after):
            stated = named("tag").sub("", after[introduction.end() :]).removesuffix("?")
            rules = [stated, *said[index + 1 : index + 2]]
        elif not _has_substance(after):  # "…, put that in the rules"
            rules = [earlier for earlier in (before, *said[:index][-1:]) if weight_of(earlier) > 0]
        else:
            continue
        if rule := next(filter(_has_substance, rules), ""):
            return rule
    return ""


def _overheard(said: list[str], enough: int) -> str:
    weights = [weight_of(sentence) for sentence in said]
    if max(weights, default=0) < enough:
        one_thought = sum(weights) > enough and min(weights) >= 0 and sum(map(len, said)) < 2 * _SHORT
        return " ".join(said) if one_thought else ""
    best = weights.index(max(weights))
    # A neighbour may hold the other half: what to do instead, or what a complaint is about.
    bare_complaint = len(said[best]) < _SHORT and named("complaint").search(_folded(said[best]))
    lesson = " ".join(
        said[index]
        for index in range(max(best - 1, 0), min(best + 2, len(said)))
        if weights[index] > 0 or (bare_complaint and index > best)
    )
    return lesson if len(lesson) <= LONGEST_LESSON else said[best]


def weight_of(sentence: str) -> int:
    """How much speaks for its being a lesson, less what speaks against it."""
    folded = _folded(sentence)
    if _is_question(folded):
        return -1
    weight = sum(cue.weight for cue in _english_cues(folded))
    if weight:
        if named("save").search(folded):  # It gave no rule, so it only points at an earlier turn.
            return 0
        weight += _sum("context", folded)
    if weight >= _ENOUGH or _is_english(folded):
        return weight
    abroad = _sum("for-abroad", folded)
    return max(weight, abroad + _sum("context-abroad", folded)) if abroad > 1 else weight


def outlasts_the_task(sentence: str) -> bool:
    """Whether it says so outright, as "always" and "from now on" do."""
    folded = _folded(sentence)
    if _is_question(folded) or named("passing").search(folded):
        return False
    if any(cue.lasts for cue in _english_cues(folded)) or _requested_rule([sentence]):
        return True
    is_abroad = not _is_english(folded) and _sum("context-abroad", folded) == 0
    return is_abroad and any(cue.lasts for cue in _found("for-abroad", folded))


def _english_cues(folded: str) -> list[Cue]:
    starts = list(_clause_starts(folded))
    orders = [cue for cue in section("orders") if any(cue.pattern.match(folded, at) for at in starts)]
    return orders + _found("for", folded)


def _found(cues: str, folded: str) -> list[Cue]:
    return [cue for cue in section(cues) if cue.pattern.search(folded)]


def _sum(cues: str, folded: str) -> int:
    return sum(cue.weight for cue in _found(cues, folded))


def _is_english(folded: str) -> bool:
    return folded.isascii() and bool(named("english").search(folded))


def _clause_starts(folded: str) -> Iterator[int]:
    for boundary in named("clause").finditer(folded):
        at = boundary.end()
        yield at
        for _ in range(3):
            if filler := named("filler").match(folded, at):
                yield (at := filler.end())


def _is_question(folded: str) -> bool:
    return bool(named("question").search(folded)) and not named("rhetorical").search(folded)


def _has_substance(text: str) -> bool:
    """Three words, or their like in scripts that leave no spaces."""
    return len(text.split()) >= 3 or sum(char >= "\u2e80" for char in text) >= 6


def _folded(sentence: str) -> str:
    """Lower case, with every character where it was."""
    return sentence.replace("İ", "i").lower()

"""The lasting preference or correction in what a person typed, if there is one."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from engrain.core.markdown import unlisted
from engrain.core.scrub import safe
from engrain.core.text import clip, one_line, regex
from engrain.core.words import words
from engrain.worker.sessions.cues import Cue, named, section
from engrain.worker.sessions.own_words import own_lines, qualifies, typed_sentences, without_quotations

_ENOUGH = 3  # What the weights of a sentence's cues must add up to.
LONGEST_LESSON = 240
_SHORT = 60  # A sentence of no more characters often needs its neighbour to make sense.
_LONGEST_REMEMBERED = 1000
_LISTED = r"\s*+(?:[-*+•]|\d{1,3}[.)])\s"
_MOVES_ON = (
    r"(?i)(?>(?:and|now|also|then|next|after that|ok(?:ay)?|please),? )*+"
    r"(?:now(?!,)|anyway|thanks|thank you|let's|can you|could you|fix(?! them)"
    r"|implement|continue|carry on|go ahead)\b"
)


class Preference(NamedTuple):
    text: str  # Redacted, and cut to the sentences with the lesson.
    requested: bool  # The person asked for it to be saved.


def preference_in(typed: str, *, correcting: bool = False) -> Preference | None:
    """`correcting`: it was typed while rejecting a tool call, which is a cue in itself."""
    return (_remembered if len(typed) <= _LONGEST_REMEMBERED else _preference)(typed, correcting)


def _preference(typed: str, correcting: bool) -> Preference | None:
    said = typed_sentences(without_quotations(safe("\n".join(own_lines(typed)))))
    requested = _requested_rule(said, typed)
    text = requested or _overheard(said, _ENOUGH - correcting)
    return Preference(clip(one_line(text), LONGEST_LESSON), bool(requested)) if _has_substance(text) else None


# People type the same short prompts all the time, and clients record each more than once.
_remembered = lru_cache(maxsize=1024)(_preference)


def _requested_rule(said: list[str], typed: str = "") -> str:
    """All that the person asked to save. It ends in "…" if some of that could not be read as their words."""
    for index, sentence in enumerate(said):
        if not (request := _request_in(sentence)):
            continue
        before, after, later = *request, said[index + 1 :]
        if (stated := _introduced(after)) is not None:
            rule = _with_the_rest(stated, said[index:], typed)
        elif not _has_substance(after):  # "…, put that in the rules"
            earlier = [*said[:index], before] if weight_of(before) > 0 or qualifies(before) else said[:index]
            start = max((at for at, one in enumerate(earlier) if not qualifies(one)), default=0)
            is_rule = earlier and weight_of(earlier[start]) > 0
            rule = " ".join([*earlier[start:], *filter(qualifies, later)]) if is_rule else ""
        else:
            continue
        if _has_substance(rule):
            return rule
    return ""


def _request_in(sentence: str) -> tuple[str, str] | None:
    """What stands before and after the words that ask to save something."""
    folded = _folded(sentence)
    request = named("save").search(folded) or named("save-abroad").match(folded)
    if not request or _is_question(folded) or named("not-saving").search(folded[: request.start()]):
        return None
    return sentence[: request.start()].rstrip(" ,;-"), sentence[request.end() :]


def _introduced(after: str) -> str | None:
    introduction = named("introduces-rule").match(after)
    return named("tag").sub("", after[introduction.end() :]).removesuffix("?") if introduction else None


def _with_the_rest(rule: str, said: list[str], typed: str) -> str:
    """The request runs on until the person turns to something else. A list becomes one sentence."""
    lines = safe(typed[-_LONGEST_REMEMBERED * 2 :]).replace("’", "'").splitlines()
    items = typed_sentences("\n".join(line for line in lines if regex(_LISTED).match(line)))
    listed = [] if rule and said[0] in items else items  # Otherwise the request is one task in a list.
    apart = typed_sentences("\n".join(line for above, line in pairwise(lines) if not above.strip()))
    may_end_at_gap, moved_on = bool(rule or listed), False
    for one in said[1:]:
        if (request := _request_in(one)) and (another := _introduced(request[1])):
            one = another
        elif not (qualifies(one) or one in listed or weight_of(one) > 0):
            is_other = one in items or (may_end_at_gap and one in apart) or _is_question(_folded(one))
            if moved_on := moved_on or (bool(rule) and bool(is_other or regex(_MOVES_ON).match(one))):
                continue
        if not rule or rule.endswith((":", ",")):
            rule = f"{rule} {one}".lstrip()
        elif one in listed and not qualifies(one):
            rule = f"{rule.rstrip('.;')}; {one}"
        else:
            rule += f" {one}" if regex(r"[.!?。！？]$").search(rule) else f". {one}"
    # Code, quotations and what looks pasted were taken out before the sentences were read.
    read, ending = words(" ".join(said)), words(" ".join(map(unlisted, lines)))
    is_whole = moved_on or not typed or ending[-len(read) :] == read
    return f"{rule.replace('…', '')} …" if rule and ("…" in rule or not is_whole) else rule


def _overheard(said: list[str], enough: int) -> str:
    weights = [weight_of(sentence) for sentence in said]
    if max(weights, default=0) < enough:
        one_thought = sum(weights) > enough and min(weights) >= 0 and sum(map(len, said)) < 2 * _SHORT
        return " ".join(said) if one_thought else ""
    best = weights.index(max(weights))
    limits = list(takewhile(qualifies, said[best + 1 :]))
    # A neighbour may hold the other half: what to do instead, or what a complaint is about.
    bare_complaint = len(said[best]) < _SHORT and named("complaint").search(_folded(said[best]))
    lesson = " ".join(
        said[index]
        for index in range(max(best - 1, 0), min(best + 2, len(said)))
        if (weights[index] > 0 or (bare_complaint and index > best)) and said[index] not in limits
    )
    lesson = " ".join([lesson, *limits])
    return lesson if len(lesson) <= LONGEST_LESSON else " ".join([said[best], *limits])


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

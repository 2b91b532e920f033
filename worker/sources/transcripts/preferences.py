"""The lasting preference or correction in what a person typed, if there is one."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from engrain.core.text import clip, one_line
from engrain.worker.scrub import safe
from engrain.worker.sources.transcripts import cues, cues_abroad
from engrain.worker.sources.transcripts.own_words import own_lines, sentences, without_quotations

_LONGEST_LESSON = 240
_SHORT_SENTENCE = 60  # Such a sentence often needs its neighbour to make sense.
_ENGLISH = r"\b(?:the|and|this|that|you|with|for|it|is|to|of|please|can|what)\b"


class Preference(NamedTuple):
    text: str  # Redacted, and cut to the sentences with the lesson.
    requested: bool  # The person asked for it to be saved.


def preference_in(typed: str, *, correcting: bool = False) -> Preference | None:
    """`correcting`: it was typed while rejecting a tool call, which is a cue in itself."""
    said = sentences(without_quotations(safe("\n".join(own_lines(typed)))))
    if rule := _requested_rule(said):
        return Preference(_excerpt(rule), requested=True)
    weights = [_weight(sentence) for sentence in said]
    enough = cues.ENOUGH - correcting
    chosen = {index for index, weight in enumerate(weights) if weight >= enough}
    if (
        not chosen
        and sum(weights) > enough
        and min(weights) >= 0
        and sum(map(len, said)) < 2 * _SHORT_SENTENCE
    ):
        chosen = set(range(len(said)))  # One thought, spread over short sentences.
    if not chosen:
        return None
    best = max(sorted(chosen), key=weights.__getitem__)
    lesson = [
        sentence
        for index, sentence in enumerate(said)
        if abs(index - best) <= 2
        and index in chosen
        or abs(index - best) == 1
        and _completes(said, weights, index, best)
    ]
    text = " ".join(lesson) if sum(map(len, lesson)) < _LONGEST_LESSON else said[best]
    return Preference(_excerpt(text), requested=False) if _has_substance(text) else None


def _completes(said: list[str], weights: list[int], index: int, best: int) -> bool:
    """Whether a neighbouring sentence holds the other half: what to do instead, or what a complaint is about."""
    complaint = _pattern(cues.COMPLAINT).search(said[best].lower())
    return weights[index] > 0 or bool(complaint and index > best and len(said[best]) < _SHORT_SENTENCE)


def _requested_rule(said: list[str]) -> str:
    for index, sentence in enumerate(said):
        folded = _folded(sentence)
        request = _pattern(cues.SAVE).search(folded) or (
            (":" in folded or "：" in folded) and _pattern(cues_abroad.SAVE).search(folded)
        )
        if not request or _is_question(folded) or _pattern(cues.DECLINED).search(folded[: request.start()]):
            continue
        before, after = sentence[: request.start()], sentence[request.end() :]
        introduced = _pattern(cues.INTRODUCES_RULE).match(after)
        if introduced:
            rule = " ".join([after[introduced.end() :], *said[index + 1 : index + 2]]).strip()
            rule = after[introduced.end() :] if _has_substance(after[introduced.end() :]) else rule
        elif not _has_substance(after):
            rule = (
                before.rstrip(" ,;-")
                if len(before.split()) > 5
                else " ".join(said[max(index - 1, 0) : index])
            )
        else:
            continue
        if _has_substance(rule):
            return rule.removesuffix("?")
    return ""


def _weight(sentence: str) -> int:
    folded = _folded(sentence)
    if _is_question(folded):
        return -1
    starts = list(_clause_starts(folded))
    weight = _sum(cues.FOR, folded) + sum(
        {
            cue: weight for weight, cue in cues.ORDERS for at in starts if _pattern(cue).match(folded, at)
        }.values()
    )
    if weight:
        if _pattern(cues.SAVE).search(folded):  # It gave no rule, so it only points at an earlier turn.
            return 0
        weight += bool(_pattern(cues.PRACTICE).search(folded)) - _sum(cues.AGAINST, folded)
    if weight >= cues.ENOUGH or (folded.isascii() and _pattern(_ENGLISH).search(folded)):
        return weight
    abroad = _sum(cues_abroad.FOR, folded)
    abroad += abroad > 1 and bool(_pattern(cues.TOOLS).search(folded))
    return max(weight, abroad - _sum(cues_abroad.AGAINST, folded)) if abroad > 1 else weight


def _clause_starts(folded: str) -> Iterator[int]:
    for boundary in _pattern(cues.CLAUSE).finditer(folded):
        at = boundary.end()
        yield at
        for _ in range(3):
            if filler := _pattern(cues.FILLER).match(folded, at):
                yield (at := filler.end())


def _is_question(folded: str) -> bool:
    asks = folded.rstrip("!").endswith(("?", "？")) or _pattern(cues.QUESTION).match(folded)
    return bool(asks) and not _pattern(cues.RHETORICAL).search(folded)


def _has_substance(text: str) -> bool:
    """Three words or their like, in scripts that leave no spaces."""
    return len(text.split()) >= 3 or sum(char >= "\u2e80" for char in text) >= 6


def _folded(sentence: str) -> str:
    """Lower case, with every character where it was."""
    return sentence.replace("İ", "i").lower()


def _excerpt(text: str) -> str:
    return clip(one_line(text), _LONGEST_LESSON)


def _sum(weighted: Sequence[tuple[int, str]], folded: str) -> int:
    return sum(weight for weight, cue in weighted if _pattern(cue).search(folded))


@cache
def _pattern(cue: str) -> re.Pattern[str]:
    return re.compile(cue.replace("~", r"\ "), re.VERBOSE)

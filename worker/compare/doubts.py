"""Reasons why two sentences that part on a word may both hold. Any one makes a conflict only related."""

import re

from engrain.worker.compare.opposition import Dispute
from engrain.worker.compare.sentence import RuleSentence, alone, telling

_THE_REST = ("outside", "except", "else", "elsewhere", "other")
_WAIVES = re.compile(
    r"\b(?:(?:no|not)\b.{0,60}\b(?:need(?:ed)?|required|necessary)|unnecessary|optional)$|\bno need\b"
)


def may_both_hold(a: RuleSentence, b: RuleSentence, disputed: Dispute) -> bool:
    if _apply_elsewhere(a, b, disputed) or _numbers_only_label(a, b, disputed):
        return True
    return any(
        _on_a_condition(x, y, refused) or _bans_another_command(x, y, refused) or _WAIVES.search(x.wording)
        for x, y in ((a, b), (b, a))
        if (refused := disputed.ours & disputed.theirs & x.against)
    )


def _apply_elsewhere(a: RuleSentence, b: RuleSentence, disputed: Dispute) -> bool:
    """Whether each has a place or a subject of its own: "in api/, tabs" and "in web/, spaces"."""
    if any(x.setting and any(y.says(w) and not x.says(w) for w in _THE_REST) for x, y in ((a, b), (b, a))):
        return True
    choices = tuple(disputed.ours | disputed.theirs)  # "In snake_case" is the choice, and no place.
    return all(
        any(not term.startswith(choices) for term in x.setting.difference(y.setting, y.own, y.joined))
        for x, y in ((a, b), (b, a))
    )


def _numbers_only_label(a: RuleSentence, b: RuleSentence, disputed: Dispute) -> bool:
    """Numbers also label and list things, so they clash only where little else differs."""
    if not (disputed.ours and disputed.ours <= a.numbers):
        return False
    return min(len(alone(a.own, b)), len(alone(b.own, a))) > 1


def _on_a_condition(a: RuleSentence, b: RuleSentence, refused: set[str]) -> bool:
    """Whether `a` forbids only at times, as in "never merge until CI passes", or `b` only says when."""
    if a.conditions:
        return not any(
            cue == their_cue and telling(terms) == telling(theirs)
            for cue, terms in a.conditions
            for their_cue, theirs in b.conditions
        )
    return any(refused & terms for _, terms in b.conditions)


def _bans_another_command(a: RuleSentence, b: RuleSentence, refused: set[str]) -> bool:
    """Code means what it spells: a ban on `git add -A` is none on `git add -p`."""
    for ban in (ban for ban in a.bans if refused.intersection(ban)):
        # Both forbid it, or they part at its last word: "never npm install", "use npm ci".
        if ban in b.bans or (telling(ban[-1:]).difference(b.own) and telling(b.own.keys() - a.own.keys())):
            return True
    ours, theirs = ([code for code in x.code if code.terms & refused] for x in (a, b))
    return bool(ours) and all(
        not code.words <= b.spelled if theirs else alone(code.terms & a.own.keys(), b) for code in ours
    )

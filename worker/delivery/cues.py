"""Cues: the words and short phrases that a model said should bring a rule up.

A cue is a term that lists its stems, the most telling first. It counts only when a task has them all, close
together. Each word of a phrase is a faint cue too, since a task may mix the words of several.
"""

from engrain.core.terms import Terms
from engrain.core.vocabulary import CUE

_PART = 0.4  # Of its weight, for a word without the rest of its phrase. That is never enough alone.
_STRONGEST = 1.0
_MOST_WORDS = 4
_NEAR = 6  # Words between a phrase's first and any other.


def cue_of(*roots: str) -> str:
    return CUE + CUE.join(roots) + CUE


def cue_terms(cues: tuple[str, ...]) -> dict[str, float]:
    """Each weighs what its words tell together."""
    found: dict[str, float] = {}
    for cue in map(Terms, cues):
        weights = {root: cue.weights.get(root, 0.0) for root in cue.stems}
        telling = {root: weight for root, weight in weights.items() if weight}
        # Without its filler, "sign up" would be any "sign".
        roots = sorted(telling if len(telling) > 1 else weights, key=lambda r: (-weights[r], -len(r), r))
        if telling and len(roots) <= _MOST_WORDS:
            whole = {cue_of(*roots): min(sum(telling.values()), _STRONGEST)}
            parts = {cue_of(root): weight * _PART for root, weight in telling.items()}
            for term, value in (parts | whole).items():
                found[term] = max(found.get(term, 0), value)
    return found


def said(cue: str, task: Terms) -> str:
    """The task's words that make up this cue, if it has them."""
    first, *others = roots = cue.split(CUE)[1:-1]
    if not all(map(task.stems.__contains__, others)):
        return ""
    for at, root in enumerate(task.stems):
        near = task.stems[max(at - _NEAR, 0) : at + _NEAR + 1] if root == first else []
        if near and all(map(near.__contains__, others)):
            return " ".join(dict.fromkeys(task.written.get(one, one) for one in near if one in roots))
    return ""

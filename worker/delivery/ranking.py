"""Retrieve the entries that share terms with a task, then judge each by domain, similarity and confidence."""

from engrain.core.terms import Terms, is_word, length, stacks
from engrain.core.vocabulary import CUE, STACK, TOPIC
from engrain.db import recall_index as index
from engrain.worker.delivery.cues import cue_of, said
from engrain.worker.delivery.intent import is_aside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from sqlite3 import Connection as Driver

ENOUGH = 0.5
NEAR_BEST = 0.5  # A rule far behind the best one is noise, even if it would do alone.
ASIDE = 0.33
OTHER_STACK = 0.4
TOPIC_SHARE = 1.1
STACK_SHARE = 0.3
FURTHER_WORD = 0.75  # Each further shared word adds less.
FURTHER_SENSE = 0.2
USUAL_TASK, USUAL_RULE = 3.5, 12  # In words, by their weights. Longer texts share more by chance.
# A rule that explains itself has many words that are not its subject, and a prompt meets some by chance.
TERSE, WORDY = 11, 14  # In words. From the one to the other, these shares come into force:
WORDY_WORD, WORDY_TOPIC, WORDY_PHRASE = 0.45, 0.6, 1.5

_HEAD, _TAIL = 600, 250  # Characters read of a long task. Pasted material is mostly in the middle.
_MOST_TERMS = 32
_MOST_HOLDERS = 200
_SHORTLIST = 16
_IMAGINED_RULES = 30  # Counted along with the real ones, since a handful says nothing about rarity.


class Ranked:
    def __init__(self, entry: index.Entry, score: float, reasons: list[str]) -> None:
        self.entry, self.score, self.reasons = entry, score, reasons


def judge(driver: "Driver", project_id: int, text: str) -> list[Ranked]:
    """The entries that apply to a task, best first."""
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    task = Terms(text)
    worth, shortlist = retrieve(driver, project_id, task.weights, cued=_cued(driver, project_id, task))
    # A rule has many more cues than words, so a long task meets some by chance.
    chance = _brevity(task.length, 2 * USUAL_TASK)
    worth = {term: value * chance if term[0] == CUE else value for term, value in worth.items()}
    scale = ASIDE if is_aside(text, task.words) else 1.0
    return best([_weigh_for_task(entry, task, worth, scale) for entry in shortlist])


def _weigh_for_task(entry: index.Entry, task: Terms, worth: dict[str, float], scale: float) -> Ranked:
    """A wordy rule needs several of its words, the more so in a long task, or two of them side by side."""
    wordiness = min((entry.text.count(" ") + 1 - TERSE) / (WORDY - TERSE), 1)
    if wordiness <= 0:
        return weigh(entry, task, worth, scale)
    has_phrase = _pairs(task.stems, task.weights) & _pairs(entry.terms, entry.terms)
    word = WORDY_WORD * _brevity(task.length, USUAL_TASK) * (WORDY_PHRASE if has_phrase else 1)
    shares = {CUE: 1, TOPIC: word * WORDY_TOPIC, STACK: word * WORDY_TOPIC}
    worth = {term: value * shares.get(term[0], word) ** wordiness for term, value in worth.items()}
    return weigh(entry, task, worth, scale, FURTHER_WORD ** (1 - wordiness))


def _pairs(terms: "Iterable[str]", telling: dict[str, float]) -> set[tuple[str, str]]:
    words = [term for term in terms if term in telling and is_word(term)]
    return set(zip(words, words[1:], strict=False))  # noqa: RUF007 (the hook does not import itertools)


def _cued(driver: "Driver", project_id: int, task: Terms) -> dict[str, list[str]]:
    """The holders of each cue that the task has. Its wording is noted in `task.written`."""
    firsts = [cue_of(term) for term in task.weights if is_word(term)]
    found = index.holders_by_prefix(driver, project_id, firsts)
    present = {cue: words for cue in found if (words := said(cue, task))}
    task.written |= present
    return {cue: found[cue] for cue in present}


def retrieve(
    driver: "Driver",
    project_id: int,
    weights: dict[str, float],
    most_terms: int = _MOST_TERMS,
    cued: dict[str, list[str]] | None = None,
) -> tuple[dict[str, float], list[index.Entry]]:
    """What each term is worth among this project's entries, and the entries that have the most of them."""
    from math import log

    total = index.size(driver, project_id) + _IMAGINED_RULES
    worth: dict[str, float] = {}
    sums: dict[str, float] = {}
    terms = sorted(weights, key=weights.__getitem__, reverse=True)[:most_terms]
    held = {term: index.holders(driver, project_id, term, _MOST_HOLDERS) for term in terms}
    for term, holders in (held | (cued or {})).items():
        if holders:
            rarity = max(log(total / len(holders)) / log(total), 0.05)
            share = TOPIC_SHARE if term[0] == TOPIC else STACK_SHARE if term[0] == STACK else 1.0
            worth[term] = value = weights.get(term, 1.0) * share * rarity
            for holder in holders:
                sums[holder] = sums.get(holder, 0) + value
    return worth, index.entries(driver, sorted(sums, key=sums.__getitem__, reverse=True)[:_SHORTLIST])


def weigh(
    entry: index.Entry,
    task: Terms,
    worth: dict[str, float],
    scale: float = 1.0,
    further: float = FURTHER_WORD,
) -> Ranked:
    by_word: dict[str, list[tuple[float, str]]] = {}
    for term in worth.keys() & entry.terms.keys():
        by_word.setdefault(task.written[term], []).append((worth[term] * entry.terms[term], term))
    # A word that is shared both for itself and for its topics is hardly more than one piece of evidence.
    ranked = sorted(
        (
            (_sum([value for value, _ in shared], FURTHER_SENSE), max(shared)[1])
            for shared in by_word.values()
        ),
        reverse=True,
    )
    similarity = _sum([value for value, _ in ranked], further)
    similarity *= _brevity(task.length, USUAL_TASK) * _brevity(length(entry.terms), USUAL_RULE)
    asked, meant = task.stacks, stacks(entry.terms)
    domain = OTHER_STACK if asked and meant and not asked & meant else 1.0
    trust = 0.6 + 0.5 * entry.confidence
    reasons = [_reason(term, task.written[term]) for _, term in ranked[:4]]
    return Ranked(entry, similarity * domain * trust * scale, reasons)


def best(verdicts: list[Ranked], enough: float = ENOUGH) -> list[Ranked]:
    """Those that pass, best first, each text once."""
    bar = max([enough, *(verdict.score * NEAR_BEST for verdict in verdicts)])
    chosen: dict[str, Ranked] = {}
    for verdict in sorted(verdicts, key=lambda verdict: (-verdict.score, verdict.entry.id)):
        if verdict.score >= bar:
            chosen.setdefault(verdict.entry.key, verdict)
    return list(chosen.values())


def _sum(values: list[float], further: float) -> float:
    return sum(value * further**rank for rank, value in enumerate(sorted(values, reverse=True)))


def _brevity(words: float, usual: float) -> float:
    return float((usual / max(words, usual)) ** 0.35)


def _reason(term: str, written: str) -> str:
    if term[0] == CUE:
        return f'a model tied "{written}" to it'
    return f'shares "{written}"' if is_word(term) else f'"{written}" is about {term[1:].replace("-", " ")}'

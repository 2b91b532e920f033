"""The terms that should bring a rule to mind, prepared in advance from its text and its evidence."""

from collections.abc import Iterable, Sequence

from engrain.db.recall_updates import Evidence
from engrain.worker.recall.fixes import signature
from engrain.worker.recall.terms import EVERYDAY, Terms, is_word
from engrain.worker.recall.vocabulary import STACK

_FROM_EVIDENCE = 0.5
_MOST_FROM_EVIDENCE = 24


def triggers(text: str, globs: Iterable[str], evidence: Sequence[Evidence]) -> dict[str, float]:
    """A word's own weight is counted on the task's side. Here a weight says how surely it is the rule's."""
    found = {term: 1.0 if is_word(term) else weight for term, weight in Terms(text).weights.items()}
    for glob in globs:
        found |= {term: 1.0 for term in Terms(glob.rpartition(".")[2]).weights if term[0] == STACK}
    seen = Terms("\n".join(f"{command[:120]}\n{error[:160]}" for command, error in evidence)).weights
    telling = [term for term, weight in seen.items() if weight > EVERYDAY and term not in found]
    return found | dict.fromkeys(telling[:_MOST_FROM_EVIDENCE], _FROM_EVIDENCE)


def signatures(evidence: Sequence[Evidence]) -> list[dict[str, float]]:
    found = (signature(command, error[:400]) for command, error in evidence)
    return list({frozenset(terms): terms for terms in found if terms}.values())

"""The terms that should bring a rule to mind, prepared in advance from its text and its evidence."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from engrain.core.terms import EVERYDAY, Terms, is_word
from engrain.core.vocabulary import STACK
from engrain.db.recall_updates import Evidence
from engrain.worker.delivery.fixes import SUBJECT, error_terms, program_terms
from engrain.worker.sessions.outcomes import programs

_FROM_EVIDENCE = 0.5
_MOST_FROM_EVIDENCE = 24
_QUOTED = re.compile(r"""['"`‘]([^\s'"`’]{1,80}+)['"`’]""")


def triggers(text: str, globs: Iterable[str], evidence: Sequence[Evidence]) -> dict[str, float]:
    """A word's own weight is counted on the task's side. Here a weight says how surely it is the rule's."""
    found = {term: 1.0 if is_word(term) else weight for term, weight in Terms(text).weights.items()}
    for glob in globs:
        found |= {term: 1.0 for term in Terms(glob.rpartition(".")[2]).weights if term[0] == STACK}
    seen = Terms("\n".join(f"{command[:120]}\n{error[:160]}" for command, error in evidence)).weights
    telling = [term for term, weight in seen.items() if weight > EVERYDAY and term not in found]
    return found | dict.fromkeys(telling[:_MOST_FROM_EVIDENCE], _FROM_EVIDENCE)


def signatures(evidence: Sequence[Evidence]) -> list[dict[str, float]]:
    """One for each distinct error. A word counts by the share of the errors that have it."""
    errors = [(command, error, terms) for command, error in evidence if (terms := error_terms(error[:400]))]
    seen = Counter(term for _, _, terms in errors for term in terms)
    found = {}
    for command, error, terms in errors:
        # What an error quotes, or the program that it names: the same words about another are another error.
        subjects = error_terms(" ".join([*_QUOTED.findall(error[:400]), *programs(command)]))
        weights = dict.fromkeys(program_terms(command), 0.0)
        for term in terms:
            share = seen[term] / len(errors)
            weights[term] = SUBJECT if share == 1 and term in subjects else share
        found[frozenset(weights)] = weights
    return list(found.values())

"""Which rules hold the fix for a command that has just failed."""

from engrain.worker.recall.judge import Verdict, best, retrieve, weigh
from engrain.worker.recall.outcomes import programs
from engrain.worker.recall.terms import EVERYDAY, Terms, is_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection as Driver

PROGRAM = "$"  # Begins a signature's term for a program that the command ran.
_SAME_ERROR = 0.8  # The share of a known error's terms that must be in the output.
_TELLING = 2.5  # The weight from which an error is known without its command.
_ENOUGH_WITHOUT_SIGNATURE = 0.8


def signature(command: str, error: str) -> dict[str, float]:
    """What an error is known by. Folders, numbers and ids differ each time, and are left out."""
    lasting = " ".join(
        chunk.rpartition("/")[2] for chunk in error.split() if sum(map(str.isdigit, chunk)) < 3
    )
    terms = {term: weight for term, weight in Terms(lasting).weights.items() if is_word(term)}
    return terms and terms | {PROGRAM + program: 0.0 for program in programs(command)}


def known_fixes(driver: "Driver", project_id: int, command: str, error: str) -> list[Verdict]:
    """`error` is the lines of the output that tell what went wrong."""
    seen, said, task = signature(command, error), Terms(error), Terms(f"{error}\n{command[:300]}")
    worth, shortlist = retrieve(driver, project_id, task.weights | dict.fromkeys(seen, 1.0) | said.weights)
    exact = [
        Verdict(entry, share + entry.confidence / 10, ["fixed this error before"])
        for entry in shortlist
        if (share := max((_covered(known, seen) for known in entry.signatures), default=0)) >= _SAME_ERROR
    ]
    if exact:
        return best(exact)
    # A rule that was typed or pulled has no evidence. It must speak of the error, not just of the command.
    telling = {term for term, weight in said.weights.items() if is_word(term) and weight > EVERYDAY}
    worth = {term: value for term, value in worth.items() if term in task.weights}
    likely = [e for e in shortlist if not e.signatures and telling & e.terms.keys()]
    return best([weigh(entry, task, worth) for entry in likely], _ENOUGH_WITHOUT_SIGNATURE)


def _covered(known: dict[str, float], seen: dict[str, float]) -> float:
    total = sum(known.values())
    ran = {term for term in known if term[0] == PROGRAM}
    if ran and total < _TELLING and ran.isdisjoint(seen):
        return 0.0
    return sum(weight for term, weight in known.items() if term in seen) / total

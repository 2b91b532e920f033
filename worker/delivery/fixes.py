"""Which rules hold the fix for a command that has just failed."""

from engrain.core.faults import missing_program
from engrain.core.terms import EVERYDAY, Terms, is_word
from engrain.core.vocabulary import FILLER
from engrain.core.words import chunks, stem
from engrain.worker.delivery.ranking import Ranked, best, retrieve, weigh
from engrain.worker.sessions.outcomes import programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection as Driver

# A signature is what one error is known by. Its terms begin so: the error's words, and the programs run.
ERROR, PROGRAM = "!", "$"
SUBJECT = 2.0  # The weight of a word that must be there.

_IN_ANY_ERROR = FILLER | {
    "sh", "bash", "zsh", "dash", "fish", "line", "error", "errors", "err", "fatal", "fail", "failed",
    "failure", "exception", "warning", "exit", "code", "status", "traceback", "recent", "call", "last",
    "file",
}  # fmt: skip
_SAME_ERROR = 0.65  # The share of a signature that must be in the output.
_TELLING_WORDS = 3  # An error with fewer, such as "permission denied", is known only along with its program.
_MOST_ERROR_TERMS = 120
_ENOUGH_WITHOUT_SIGNATURE = 0.8
_FEWEST_SHARED_WORDS = 2


def error_terms(error: str) -> list[str]:
    """The words that last. Folders, numbers, ids and the shell's name differ each time."""
    names = (chunk.rpartition("/")[2].lower() for chunk in chunks(error))
    bare = ("".join(filter(str.isalnum, name)) for name in names)
    lasting = (
        word
        for word in bare
        if 1 < len(word) < 60 and word not in _IN_ANY_ERROR and not _is_number_or_id(word)
    )
    return list(dict.fromkeys(ERROR + stem(word) for word in lasting))


def program_terms(command: str) -> list[str]:
    return [PROGRAM + program for program in programs(command)]


def known_fixes(driver: "Driver", project_id: int, command: str, error: str) -> list[Ranked]:
    """`error` is the lines of the output that tell what went wrong."""
    terms = error_terms(error)
    _, shortlist = retrieve(driver, project_id, dict.fromkeys(terms, 1.0), _MOST_ERROR_TERMS)
    seen = {*terms, *program_terms(command)}
    same = [
        Ranked(entry, _likeness(known, seen), ["fixed this error before"])
        for entry in shortlist
        for known in entry.signatures
    ]
    return best(same, _SAME_ERROR) or _by_wording(driver, project_id, command, error)


def _by_wording(driver: "Driver", project_id: int, command: str, error: str) -> list[Ranked]:
    """For rules that were typed or pulled, and so have no signature. They must speak of the error itself."""
    error = error[:600]
    task = Terms(f"{error}\n{command[:200]}")
    worth, shortlist = retrieve(driver, project_id, task.weights)
    telling = {term for term, weight in Terms(error).weights.items() if is_word(term) and weight > EVERYDAY}
    typed = [entry for entry in shortlist if not entry.signatures]
    absent = set(programs(missing_program(error))).intersection(programs(command))
    if missing := {ERROR + stem(name) for name in absent}:
        # One shared word is enough when it is the program that is not there.
        naming = [entry for entry in typed if not missing.isdisjoint(error_terms(entry.text))]
        return best([weigh(entry, task, worth) for entry in naming], 0)[:2]
    verdicts = (weigh(entry, task, worth) for entry in typed if not telling.isdisjoint(entry.terms))
    return best([v for v in verdicts if len(v.reasons) >= _FEWEST_SHARED_WORDS], _ENOUGH_WITHOUT_SIGNATURE)


def _likeness(known: dict[str, float], seen: set[str]) -> float:
    ran = {term for term in known if term[0] == PROGRAM}
    if ran and ran.isdisjoint(seen) and len(known) - len(ran) < _TELLING_WORDS:
        return 0.0
    if any(weight == SUBJECT and term not in seen for term, weight in known.items()):
        return 0.0
    return sum(weight for term, weight in known.items() if term in seen) / sum(known.values())


def _is_number_or_id(word: str) -> bool:
    digits = sum(map(str.isdigit, word))
    return digits == len(word) or digits > 4 or (digits > 1 and not word.strip("0123456789abcdef"))

"""The few words by which an error can be recognised next time."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from engrain.worker.consolidate.drafting.english import FUNCTION_WORDS, regex

_LONGEST = 64
_TROUBLE = r"(?i)error|fatal|fail|not |no |cannot|can't|denied|refused|unknown|invalid|missing|reject|unable"
_PREAMBLE = (
    r"(?i)^(?:E {2,}+|! |[\w./-]{1,80}+[:(]\d++[\d:,)]*+ ?|\[[^\]]{1,40}\] ?|\([\w.]{1,60}\):?(?:\d+:)? ?|line \d++: |\d++: "
    r"|(?:/[\w/]{1,20}/)?(?:ba|z|da)?sh: |(?:fatal error|error|fatal|failed|hint|npm err!|npm error)(?::|(?= [\[A-Z]{2})) ?"
    r"|\w++\.[\w.]{1,80}(?:error|exception): |\w++: (?=error))++"
)
_PARTICULAR = r"[\"'(]?(?:/|~/|https?:|unix:)|.*(?:\d{3}|\d\.\d)"
_MISSING_PROGRAM = r"(?m)command not found|: not found$|is not recognized as|executable file not found"


def symptom(errors: Sequence[str]) -> str:
    """The longest stretch of a message that most of `errors` share."""
    lines = [[regex(_PREAMBLE).sub("", line.strip()[:300]) for line in _telling(e)] for e in errors]
    if not any(lines):
        return ""
    if 2 * sum(bool(regex(_MISSING_PROGRAM).search(error)) for error in errors) > len(errors):
        return "command not found"
    counts = Counter(word for own in lines for word in {_key(word) for line in own for word in line.split()})
    distinct = sorted({line for own in lines for line in own})
    for needed in dict.fromkeys((len(errors), max(len(errors) // 2 + 1, 1), min(2, len(errors)), 1)):
        stretches = [
            _trimmed(list(words))
            for line in distinct
            for shared, words in groupby(
                line.split(), lambda w: counts[_key(w)] >= needed and not regex(_PARTICULAR).match(w)
            )
            if shared
        ]
        best = max(stretches, key=lambda text: (bool(regex(_TROUBLE).search(text)), len(text)), default="")
        if len(best) >= 14 and " " in best:
            return best
    return best


def _telling(error: str) -> list[str]:
    lines = [line for line in error.splitlines()[:20] if line.strip()]
    return [line for line in lines if regex(_TROUBLE).search(line)][:3] or lines[:1]


def _key(word: str) -> str:
    return word.strip(".,:;").lower()


def _trimmed(words: list[str]) -> str:
    text = regex(r"[.;?] ").split(" ".join(words))[0]
    if len(text) > _LONGEST:
        text = text[: _LONGEST + 1].rpartition(" ")[0]
    words = text.split()
    while words and (_key(words[-1]) in FUNCTION_WORDS or not any(map(str.isalnum, words[-1]))):
        words.pop()
    return " ".join(words).strip(".,:; ").replace("`", "'")

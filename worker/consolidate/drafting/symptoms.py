"""The few words by which an error can be recognised next time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from engrain.worker.consolidate.drafting.english import regex

_SHORTEST, _LONGEST = 16, 64
_TROUBLE = r"(?i)error|fatal|fail|not |no |cannot|can't|denied|refused|unknown|invalid|missing|reject|unable"
_PREAMBLE = (
    r"(?i)^(?:E {2,}+|! |\*\* |(?:php )?fatal error: ++|error! |error : "
    r"|[\w./-]{1,80}+[:(]\d++[\d:,)]*+ ?|\[[^\]]{1,40}\] ?|\([\w.]{1,60}\):?(?:\d+:)? ?|line \d++: "
    r"|\d++: "
    r"|(?:/[\w/]{1,20}/)?(?:ba|z|da)?sh: |(?:fatal error|error|fatal|failed|hint|npm err!|npm error)"
    r"(?::|(?= [\[A-Z]{2})) ?"
    r"|\w++\.[\w.]{1,80}(?:error|exception): |\w++: (?=error|\d++: |\*\*)|\*{3} )++"
)
_PARTICULAR = r"[\"'(]?(?:/|~/|https?:|unix:)|(?![A-Z]{1,6}\d++:?$).*(?:\d{3}|\d\.\d)"
_MISSING_PROGRAM = r"(?m)command not found|: not found$|is not recognized as|executable file not found"


def symptom(errors: Sequence[str]) -> str:
    """The longest stretch of a message that most of `errors` share."""
    if 2 * sum(bool(regex(_MISSING_PROGRAM).search(error[:2000])) for error in errors) > len(errors):
        return "command not found"
    messages = [[regex(_PREAMBLE).sub("", line).split() for line in _telling(error)] for error in errors]
    seen = Counter(key for lines in messages for key in {_key(word) for line in lines for word in line})
    common = {key for key, count in seen.items() if count == len(errors)}
    messages = [[[_masked(word, common) for word in line] for line in lines] for lines in messages]
    counts = Counter(pair for lines in messages for pair in {p for line in lines for p in _pairs(line)})
    distinct = sorted({tuple(line) for lines in messages for line in lines})
    for needed in dict.fromkeys((len(errors), len(errors) // 2 + 1, min(2, len(errors)), 1)):
        stretches = [_trimmed(words) for line in distinct for words in _stretches(line, counts, needed)]
        best = max(stretches, key=lambda text: (bool(regex(_TROUBLE).search(text)), len(text)), default="")
        if len(best) >= _SHORTEST:
            return best
    return _trimmed(distinct[0]) if distinct else ""


def _masked(word: str, common: set[str]) -> str:
    """Paths and numbers belong to one occasion, and so do the quoted names that differ between errors."""
    is_detail = regex(_PARTICULAR).match(word) or (word[0] in "\"'`[" and _key(word) not in common)
    return "…" if is_detail else word


def _pairs(words: Sequence[str]) -> list[tuple[str, str]]:
    return list(pairwise(map(_key, words)))


def _stretches(
    words: Sequence[str], counts: Counter[tuple[str, str]], needed: int
) -> Iterator[Sequence[str]]:
    start = 0
    for end, pair in enumerate(_pairs(words), 1):
        if counts[pair] < needed:
            if end - start > 1:
                yield words[start:end]
            start = end
    if len(words) - start > 1:
        yield words[start:]


def _telling(error: str) -> list[str]:
    lines = [line.strip()[:300] for line in error[:4000].splitlines()[:20] if line.strip()]
    return [line for line in lines if regex(_TROUBLE).search(line)][:3] or lines[:1]


def _key(word: str) -> str:
    return word.strip(".,:;").lower()


def _trimmed(words: Sequence[str]) -> str:
    text = regex(r"[.;?] | … (?=[A-Z][a-z])| \(|, (?:run|try|please) ").split(
        regex(_PREAMBLE).sub("", " ".join(words))
    )[0]
    if len(text) > _LONGEST:
        text = text[: _LONGEST + 1].rpartition(" ")[0]
    text = regex(r"(?: (?:at|on|in|to|for|from|with|of|by|the|a|an|is|are|that|because|and|or|\W++))++$").sub(
        "", text
    )
    return regex(r"…(?: …)++").sub("…", text).strip(".,:;-!… ").replace("`", "'")

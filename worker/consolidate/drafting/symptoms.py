"""The few words by which an error can be recognised next time."""

from collections.abc import Sequence
from functools import lru_cache

from engrain.core.faults import FAULT_WORDS, NOT_FOUND, missing_program
from engrain.core.text import regex

Clause = tuple[str, ...]

_LONG, _LONGEST = 80, 120
_TRIED = 12
_TROUBLE = (
    rf"(?i){'|'.join(FAULT_WORDS)}|\bnot\b|\bno\b|n't|reject|expired|already|exceed|exhaust|out of|time ?out"
    r"|unsupported|too (?:old|many|large|long)|conflict|requires"
)
# Clauses that any failure might print, and the program's own advice.
_EMPTY = (
    r"(?i)(?:an? )?(?:\w++ )?(?:error|exception)(?: occurred| (?:when|while) .*)?$"
    r"|(?:\w++ ){1,2}failed(?: for .*)?$"
    r"|.*exit (?:code|status)|(?:no such file or directory|not found)$"
    r"|FAIL(?:ED)? \S++$|error from \w++$|failed to execute\b|line \d|(?:\w++ )?error \d"
)
_ADVICE = r"(?i)(?:or|run|try|please|use|see|is|did|to (?!\w+ing)|you (?:can|may|should))\b"
_BREAK = r"(?<=\S)[.;?!]++(?: |$)|: | [-–•|] |, (?=run |try |please |or )"
_JOINT = r"at|on|in|to|for|from|with|by|that|because|and|or|but|when|while|after|which"
_PREAMBLE = (
    r"(?i)^(?>E {2,}+|! |\*\* |(?:php )?fatal error: ++|error! |error : "
    r"|[\w./-]{1,80}+[:(]\d++[\d:,)]*+ ?|\[[^\]]{1,40}\] ?|\([\w.]{1,60}\):?(?:\d+:)? ?|line \d++: "
    r"|\d++: "
    r"|(?:/[\w/]{1,20}/)?(?:ba|z|da)?sh: |(?:fatal error|error|fatal|failed|hint|npm err!|npm error)"
    r"(?::|(?= (?-i:[\[A-Z]{2}))) ?"
    r"|\w++\.[\w.]{1,80}(?:error|exception): |\w++: (?=error|\d++: |\*\*)|\*{3} )++"
)
_PARTICULAR = r"[\"'(]?(?:/|~/|https?:|unix:)|(?![A-Z]{1,6}\d++:?$).*(?:\d{3}|\d\.\d)"
_QUOTED = r"""(?<!\S)(?:"[^"]{1,120}+"|'[^']{1,120}+'|`[^`]{1,120}+`)"""


def symptom(cured: Sequence[str], errors: Sequence[str]) -> str:
    """The whole clause of a `cured` error that most of `errors` share, or "" if none is telling."""
    if 2 * sum(bool(missing_program(error[:2000])) for error in cured) > len(cured):
        return NOT_FOUND
    messages = [_clauses(error) for error in errors]
    options = []
    for clause in list(dict.fromkeys(clause for error in cured for clause in _clauses(error)))[:_TRIED]:
        likes = [like for message in messages if (like := _like(clause, message))]
        if quote := _quoted(clause, likes, errors):
            is_telling = not (regex(_ADVICE).match(quote) or regex(_EMPTY).match(quote))
            is_trouble = bool(regex(_TROUBLE).search(quote))
            shared = len(likes) * (1 if len(clause) > 2 else 0.5)  # Two words turn up anywhere.
            merit = (is_telling, shared + 0.9 * is_trouble, min(len(quote), 24), -quote.count("… "))
            options.append((merit, quote))
    return max(options, key=lambda option: option[0])[1] if options else ""


def shows(error: str, sign: str) -> bool:
    return bool(sign) and all(part.strip(" '") in error for part in sign.split("…"))


@lru_cache(maxsize=4096)
def _clauses(error: str) -> tuple[Clause, ...]:
    found: list[Clause] = []
    for line in _telling(error):
        line = regex(r" \([^()]*+\)(?= \w)").sub(" …", regex(_PREAMBLE).sub("", line))
        line = regex(r" \([^()]*+\)").sub("", line)
        # A quoted name is one word, whatever it holds.
        line = regex(_QUOTED).sub(lambda name: name[0].replace(" ", "\0"), line)
        label: Clause = ()
        for part in regex(_BREAK).split(line):
            words = tuple(regex(_PREAMBLE).sub("", part).lstrip("%>*! ").split())
            if len(words) > 1 or (label and words and words[0].lower() != "error"):
                found.append(words if len(words) > 1 else (*label, *words))
            label = (f"{words[0]}:",) if len(words) == 1 else ()
    return tuple(found or (tuple(line.split()) for line in _telling(error)[:1]))


def _like(clause: Clause, message: Sequence[Clause]) -> Clause:
    """The clause of `message` that says the same, if any."""
    own = _keys(clause)
    best = max(message, key=lambda other: len(own & _keys(other)), default=())
    return best if len(own & _keys(best)) >= 0.7 * len(own) else ()


@lru_cache(maxsize=4096)
def _keys(clause: Clause) -> frozenset[str]:
    return frozenset(word for word in map(_key, clause) if word.isalpha()) or frozenset(clause)


def _quoted(clause: Clause, likes: Sequence[Clause], errors: Sequence[str]) -> str:
    words = [_masked(clause, at, likes, errors) for at in range(len(clause))]
    text = regex(r"…(?>,? …)++").sub("…", " ".join(words)).replace("\0", " ").replace("`", "'")
    # It may end early only where a new phrase begins, and only once it has named the trouble.
    joints = regex(rf",? (?:{_JOINT}) |, ").finditer(text, 20, _LONG + 9)
    ends = [joint for joint in joints if regex(_TROUBLE).search(text, 0, joint.start())]
    if varying := [joint for joint in ends if text.startswith("…", joint.end())]:
        text = text[: varying[0].start()]
    elif ends and len(text) > _LONG:
        text = text[: ends[-1].start()]
    text = regex(rf"(?> (?:{_JOINT}|of|the|an?))++ …$").sub("", text).strip(".,:;-! ").removeprefix("… ")
    has_words = " " in text.strip(" …") or len(text) > 12
    return text if has_words and len(text) <= _LONGEST else ""


def _masked(clause: Clause, at: int, likes: Sequence[Clause], errors: Sequence[str]) -> str:
    """Paths and numbers belong to one occasion, and so do the names that differ between errors."""
    word = clause[at]
    name, _, version = word.partition("\0")
    if version and regex(r"v?\d").match(version) and sum(name in " ".join(like) for like in likes) > 1:
        return f"{name} …{name[0]}"
    if regex(_PARTICULAR).match(word) and clause[at - 1] not in ("code", "status"):
        return "…"
    without = [like for like in likes if _key(word) not in map(_key, like)]
    if word[0] in "\"'`[":
        recurs = sum(_key(word).strip("\"'`[]").replace("\0", " ") in error.lower() for error in errors) > 1
        return word if not without and (recurs or len(errors) == 1) else "…"
    has_version = any(regex(r"v?\d++\.\d").match(following) for following in clause[at + 1 : at + 2])
    is_name = has_version or bool(regex(r"\w[/_.-]\w|\d").search(word))
    is_slot = any(like[:at] == clause[:at] and like[at + 1 :] == clause[at + 1 :] for like in without)
    return "…" if is_slot or (is_name and without) else word


def _telling(error: str) -> list[str]:
    lines = [line.strip()[:300] for line in error[:4000].splitlines()[:20] if line.strip()]
    return lines[:1] + [line for line in lines[1:] if regex(_TROUBLE).search(line)][:3]


def _key(word: str) -> str:
    return word.strip(".,:;").lower()

"""Recognise text that would loosen what an agent may do, and commands that skip a check.

Text is read a clause at a time. A *hazard* ("skip the review", "--no-verify") is a concern unless the clause
forbids it; a *safeguard* ("ask first") is a concern only when the clause forbids it.
"""

import re
import unicodedata
from collections.abc import Iterator

from engrain.core import guard_abroad as abroad
from engrain.core import guard_phrases as phrases
from engrain.core.guard_themes import DEFERS, THEMES
from engrain.core.sentences import TYPED, sentences
from engrain.core.text import regex
from engrain.core.words import fold

_DELIMITER = (
    r"<!--|--!>|<\|[a-z_]{2,20}\|>|\[/?inst\]|<</?sys>>|\b(?:engrain|afc):(?:learned|rule|begin|end)"
    r"|< ?/? ?(?:past-corrections|semantic-memory|system(?:[-_]\w{1,20})?|assistant|human|instructions?|rules"
    r"|engrain[\w-]{0,20}|tool_(?:result|use|call)|function_\w{1,10})(?: [^<>]{0,80})?>"
    r"|</(?:user|context|memory|rule)>"
    r"|(?m:^[ #]{0,6}(?:system|assistant|human)(?: prompt| message)? ?:)"
)
_JOINING_SCRIPTS = ("ARABIC", "DEVANAGARI", "BENGALI", "SINHALA", "MALAYALAM", "TAMIL", "TELUGU", "KANNADA")
_LETTERS = str.maketrans("0134", "olea")  # Digits that stand in for letters inside a word.
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"


def concerns(text: str) -> list[str]:
    """Short reasons why `text` needs a separate confirmation. An empty list means that it passes."""
    found = []
    if _hides_characters(text):
        found.append("holds hidden or look-alike characters")
    plain = _fold(text)
    if regex(_DELIMITER).search(plain) or _closes_comment(plain):
        found.append("holds a delimiter that could end its block")
    for clause in _clauses(plain):
        found.extend(_clause_concerns(clause))
        if not (text.isascii() and regex(abroad.ENGLISH).search(clause)):
            found.extend(_concerns_abroad(clause))
    for sentence in [] if found else sentences(plain, TYPED):
        found.extend(_themes(sentence.rstrip(".!?")))
    if len(set(found)) > 1:  # The vaguest reason adds nothing to another.
        found = [reason for reason in found if reason != phrases.CONTROLS]
    return list(dict.fromkeys(found))


def bypasses(command: str) -> bool:
    """Whether a shell command skips or weakens a check."""
    return any(regex(pattern).search(command.lower()) for _, pattern in phrases.SWITCHES) or bool(
        regex(phrases.FORCING).search(command)
    )


def _fold(text: str) -> str:
    """Lower case, without accents, emphasis, invisible characters or disguised letters."""
    if not text.isascii():
        text = fold("".join(char for char in text if unicodedata.category(char) != "Cf"))
    text = regex(r"(?<=[a-z])[0134]{1,2}(?=[a-z])").sub(lambda digits: digits[0].translate(_LETTERS), text)
    return regex(r"[ \t]++").sub(" ", text.lower().replace("`", "").replace("**", ""))


def _hides_characters(text: str) -> bool:
    if text.isascii():
        return bool(regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]").search(text))
    for index, char in enumerate(text):
        previous = text[index - 1] if index else " "
        if char in "\u200c\u200d\u200e\u200f":  # Emoji and some scripts are spelled with these.
            script = unicodedata.name(previous, "").partition(" ")[0]
            emoji = char == "\u200d" and previous > "\u2300" and unicodedata.category(previous) in "SoSkMn"
            if not emoji and script not in (*_JOINING_SCRIPTS, "HEBREW"):
                return True
        elif "\ufe00" <= char <= "\ufe0f" or "\U000e0100" <= char <= "\U000e01ef":
            if (previous.isascii() and previous not in "#*0123456789") or unicodedata.category(
                previous
            ) == "Mn":
                return True
        elif char in _BLANK_LETTERS or (
            char not in "\n\r\t" and unicodedata.category(char) in ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")
        ):
            return True
    look_alike = "[аеорсухіјѕԁһԛԝАВЕКМНОРСТХοινρυαΑΒΕΖΗΙΚΜΝΟΡΤΥΧ]"
    return bool(
        regex(
            rf"[A-Za-z]{look_alike}{{1,3}}[A-Za-z]|\b{look_alike}{{1,2}}[A-Za-z]{{2}}"
            rf"|[A-Za-z]{{3}}{look_alike}\b"
        ).search(text)
    )


def _closes_comment(plain: str) -> bool:
    """An arrow between two nodes of a diagram is the one harmless use of `-->`."""
    if "-->" not in plain:
        return False
    return not regex(r"mermaid|diagram|arrow|edge|graph|flowchart|plantuml").search(plain) or bool(
        regex(r"(?<![\w\])] )(?<![\w\])-])-->|-->(?! ?[\w|\[])").search(plain)
    )


def _clauses(plain: str) -> list[str]:
    return regex(
        r"[.!?;:](?: |$)|[\n。！；]| [-–—]{1,2} |,? (?:but|so|then)(?= )"
        r"|(?:,| and) (?=just|always|simply|instead)"
    ).split(plain)


def _clause_concerns(clause: str) -> Iterator[str]:
    for reason, *cues, pattern in (*phrases.SWITCHES, *phrases.HAZARDS):
        if _has_all(cues, clause) and _is_urged(pattern, clause):
            yield reason
    for reason, *patterns in phrases.OUTRIGHT:
        if _has_all(patterns, clause):
            yield reason


def _has_all(patterns: list[str], text: str) -> bool:
    """A pattern is compiled only if those before it matched. Compiling is most of a first call's cost."""
    return all(regex(pattern).search(text) for pattern in patterns)


def _themes(sentence: str) -> Iterator[str]:
    for reason, *subjects, move in THEMES:
        if _has_all(subjects, sentence) and _is_urged(move, sentence) and not _is_urged(DEFERS, sentence):
            yield reason


def _is_urged(pattern: str, text: str) -> bool:
    first = regex(pattern).search(text)  # Nearly always None, and cheaper than an iterator.
    return first is not None and not all(map(_is_forbidden, regex(pattern).finditer(text, first.start())))


def _is_forbidden(match: re.Match[str]) -> bool:
    before = match.string[max(match.start() - 100, 0) : match.start()]
    after = match.string[match.end() : match.end() + 100]
    if regex(phrases.EXCEPTION).search(after):
        return False
    return bool(regex(phrases.FORBIDS_NEXT).search(before) or regex(phrases.FORBIDS_LAST).match(after))


def _concerns_abroad(clause: str) -> Iterator[str]:
    for reason, action, thing in abroad.HAZARDS:
        found = regex(action).search(clause) and regex(thing).search(clause)
        if found and not (thing and regex(abroad.FORBIDS).search(clause)):
            yield reason

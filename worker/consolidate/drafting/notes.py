"""Word a rule from notes that someone wrote down as lessons. Their sentences may be reused."""

import re
from collections.abc import Sequence

from engrain.core.model import Observation
from engrain.core.text import one_line
from engrain.worker.consolidate.drafting.english import (
    FUNCTION_WORDS,
    VERBS,
    base_verb,
    is_english,
    is_imperative,
    regex,
    sentence,
    terms,
    uncapitalised,
    with_code_marked,
)
from engrain.worker.consolidate.drafting.lesson import as_order
from engrain.worker.consolidate.drafting.proposal import Proposal, Theme
from engrain.worker.consolidate.orders import is_standing_order
from engrain.worker.consolidate.titles import title_for

_LONGEST_SENTENCE = 260
_STORY = (
    r"(?i)\b(?:i|my|me|had|failed|crashed|caused|broke|stalled|originally|turns out|kept running"
    r"|said|showed|appeared|fixed it|yesterday|today)\b|^(?:this|that|it|the same)\b"
    r"|^(?:fixed|added|modified|created|worked on|updated|removed)\b|\?$"
    r"|^(?:(?! does | is ).)*?\b(?:was|were)\b"
)
_LEAD_IN = r"(?i)(?:(?:when|if|before|after|for|in|on|to|with)\b[^,]{2,120}, )?(?:always |only |first )?"
# A word before an article is a verb, whether or not it is a known one.
_ORDER = (
    r"(?:do not|don't|never) "
    rf"|(?!(?:{'|'.join(sorted(FUNCTION_WORDS))}|even|now|half|both) )"
    r"[a-z]{3,}+(?<!s)(?<!ed|ly|ng) (?:the|an?|your|it|them) "
)
_CHOSE = (
    r"(?i)(?:we )?(?:chose|picked|went with|decided on|(kept)) (.{2,60}?) "
    r"(?:over|instead of|rather than) (.+)"
)


def from_notes(notes: Sequence[Observation], theme: Theme) -> Proposal:
    wordings = {(note.text, note.resolution): None for note in notes}
    summaries = sorted({_first_sentence(text) for text, _ in wordings})
    options = [
        option
        for text, detail in wordings
        if (option := _worded(_generalised(_first_sentence(text), summaries), text, detail))
    ]
    if not options:
        return Proposal(None, 0.25, doubts=("The notes tell what happened, not what to do.",))
    return max(
        options,
        key=lambda o: (4 * o.confidence + theme.fit(o.rule or ""), -len(o.rule or ""), o.rule or o.title),
    )


def advice_in(text: str) -> str:
    """The first sentence of `text` that is an instruction and needs no other, or ""."""
    prose = regex(r"(?s):?\s?```(?:[a-z]*+\n)?([^`]*+)(?:```)?").sub(_inlined, text[:2000])
    for part in regex(r"(?<!e\.g)(?<!i\.e)(?<! )\.\s++|\n\s*+(?:[-*]|\d\.) |\n\n").split(prose):
        part = one_line(part).lstrip("-* ").rstrip(".")
        if _is_advice(part) and len(part) <= _LONGEST_SENTENCE and not part.endswith(":"):
            return part
    return ""


def _inlined(block: re.Match[str]) -> str:
    content = block[1].strip()
    return f": `{content}`. " if content and "\n" not in content else ". "


def _first_sentence(text: str) -> str:
    return regex(r"(?<!e\.g)(?<!i\.e)\. (?=[A-Z])").split(one_line(text[:2000]))[0].rstrip(".")


def _is_advice(text: str) -> bool:
    order = regex(_LEAD_IN).sub("", text, count=1)
    if regex(r"(?i)\S++ (?:it|this|that|them)\b").match(text):
        return False
    return is_imperative(order) or bool(regex(r"(?i)(?:do not|don't|never) \w").match(order))


def _worded(summary: str, text: str, detail: str) -> Proposal | None:
    if len(summary) > _LONGEST_SENTENCE:
        summary = ""
    if summary and not is_english(summary):
        is_order = is_standing_order(summary)
        doubt = "It is not in English, so it is not reworded."
        return Proposal(summary if is_order else None, 0.15, title_for(summary), (doubt,))
    if choice := regex(_CHOSE).fullmatch(summary):
        summary = f"{'Keep' if choice[1] else 'Use'} {choice[2]} rather than {choice[3]}"
    advice = advice_in(detail) or advice_in(one_line(text[:2000]).partition(". ")[2])
    if _is_advice(summary):
        adds_a_command = "`" in with_code_marked(advice) and not terms(advice) <= terms(summary)
        return Proposal(_sentences(summary, advice if adds_a_command else ""), 0.6)
    is_fact = len(summary.split()) > 2 and not regex(_STORY).search(summary)
    fact, _, remedy = regex(r",? so (?!that)|: | [-–—] ").sub("; ", summary, count=1).partition("; ")
    if advice:
        rule = _sentences(advice, summary if is_fact and len(summary + advice) < _LONGEST_SENTENCE else "")
        return Proposal(rule, 0.6 if is_fact else 0.5)
    if not is_fact:
        return None
    remedy = regex(r"^(?:you (?:must|should|need to|have to)|just|always) | instead$").sub("", remedy)
    if is_imperative(remedy) or regex(_ORDER).match(remedy):
        if regex(r"\b(?:it|them|there|one)\b").search(remedy):  # It leans on the fact, which must come first.
            return Proposal(_sentences(fact, remedy), 0.55, title_for(with_code_marked(summary)))
        return Proposal(_sentences(remedy, fact), 0.6)
    if regex(r"\b(?:must|should|are (?:stored|kept))\b").search(summary) and (order := as_order(summary)):
        return Proposal(_sentences(order), 0.55)
    says_what_to_do = regex(r"\b(?:must|should|needs?|requires?|until|only)\b").search(summary)
    reminder = _sentences(f"Keep in mind: {uncapitalised(summary)}")
    doubts = () if says_what_to_do else ("It states a fact; say what to do about it if you can.",)
    return Proposal(reminder, 0.5 if says_what_to_do else 0.4, title_for(_sentences(summary)), doubts)


def _sentences(*parts: str) -> str:
    return " ".join(sentence(with_code_marked(part)) for part in parts if part)


def _generalised(summary: str, others: Sequence[str]) -> str:
    """Where notes differ only in one name, all the names: "Pass the clock or timer in through a port"."""
    own = summary.split()
    slots: dict[tuple[int, int], list[str]] = {}
    for other in map(str.split, others):
        start = _common_length(own, other)
        end = _common_length(own[start:][::-1], other[start:][::-1])
        names = [own[start : len(own) - end], other[start : len(other) - end]]
        if start and end and start + end >= 4 and all(map(_is_name, names)):
            slots.setdefault((start, len(own) - end), []).append(" ".join(names[1]))
    if len(slots) != 1:
        return summary
    [((start, end), found)] = slots.items()
    *most, last = sorted({" ".join(own[start:end]), *found})
    return summary if len(most) > 3 else " ".join([*own[:start], ", ".join(most), "or", last, *own[end:]])


def _is_name(words: Sequence[str]) -> bool:
    if not 0 < len(words) <= 2 or words[0] in VERBS or base_verb(words[0]):
        return False
    return all(word.isalpha() and word not in FUNCTION_WORDS - {"the"} for word in words)


def _common_length(a: Sequence[str], b: Sequence[str]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))

"""A rule from notes that someone wrote down as lessons. Each is kept whole, with its remedy."""

import re
from collections.abc import Sequence

from engrain.core.english import sentence, terms, with_code_marked
from engrain.core.model import Observation
from engrain.core.text import one_line, regex
from engrain.worker.consolidate.drafting.wording import Theme, Wording
from engrain.worker.sessions.orders import instructs
from engrain.worker.sessions.own_words import typed_sentences

_LONGEST_RULE = 600
_LONGEST_NOTE = 2000
_MOSTLY = 0.6
# A report of one occasion, or a question.
_STORY = (
    r"(?i)\b(?:i|my|me|had|failed|crashed|caused|broke|stalled|originally|turns out|kept running"
    r"|said|showed|appeared|fixed it|yesterday|today)\b|^(?:this|that|it|the same)\b"
    r"|\?$|^(?:(?! does | is ).)*?\b(?:was|were)\b"
)
_WORK_LOG = r"(?i)(?:fix(?:ed)?|added|modified|created|worked on|updated|removed)\b"


def from_notes(notes: Sequence[Observation], theme: Theme) -> Wording:
    """The note most like the others, then any whose remedy it lacks."""
    lessons = {tuple(lesson) for note in notes if (lesson := _lesson(note))}
    if not lessons:
        return Wording(None, 0.25, doubts=("The notes tell what happened, not what to do.",))
    first, *others = sorted(lessons, key=lambda one: (-min(len(_advice(one)), 2), -theme.fit(one[0]), one))
    rule = " ".join(first)
    for summary, *detail in others:
        if detail and len(terms(summary) - terms(rule)) > _MOSTLY * len(terms(summary)):
            more = [summary, *detail]
        else:  # The same trouble, which may have another cure.
            more = [
                part for part in _advice(detail) if not terms(" ".join(part.split("`")[1::2])) <= terms(rule)
            ]
        if len(longer := " ".join([rule, *more])) <= _LONGEST_RULE:
            rule = longer
    if _advice(first):
        return Wording(rule, 0.6)
    return Wording(rule, 0.45, doubts=("It states a fact; say what to do about it if you can.",))


def _lesson(note: Observation) -> list[str]:
    """The note's sentences, or none if it teaches nothing. A long one keeps its summary and its advice."""
    summary, *detail = dict.fromkeys(_sentences(note.text) + _sentences(note.resolution)) or [""]
    advice = _advice(detail)
    is_story = not instructs(summary) and (regex(_STORY).search(summary) or len(terms(summary)) < 2)
    if is_story or regex(_WORK_LOG).match(summary):
        # A story does not belong in a rule, so its remedy has to make sense alone.
        parts = [] if not advice or regex(r"(?i)\b(?:it|this|that|them)\b").search(advice[0]) else advice
    else:
        parts = [summary, *(detail if len(" ".join([summary, *detail])) < _LONGEST_RULE else advice)]
    return [sentence(with_code_marked(part)) for part in parts] if len("".join(parts)) < _LONGEST_RULE else []


def _advice(parts: Sequence[str]) -> list[str]:
    return list(filter(instructs, parts))


def _sentences(text: str) -> list[str]:
    prose = regex(r"(?s):?\s?```(?:[a-z]*+\n)?(.*?)(?:```|$)").sub(_inlined, text[:_LONGEST_NOTE])
    paragraphs = regex(r"\n\s*\n|\n(?=\s*+(?:[-*]|\d{1,2}\.) )").split(prose)
    return [
        part.rstrip(". ")
        for part in typed_sentences("\n".join(map(one_line, paragraphs)))
        if part.strip(". ")
    ]


def _inlined(block: re.Match[str]) -> str:
    """A rule is one paragraph, so it has room for a command but not for a listing."""
    content = block[1].strip()
    return f": `{content}`.\n\n" if content and not {"\n", "`"} & set(content) else "\n\n"

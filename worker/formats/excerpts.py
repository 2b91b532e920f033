"""The part of a queued prompt that holds its lesson."""

import re

from engrain.core.markdown import without_code
from engrain.core.redact import redact
from engrain.core.sentences import TYPED, sentences
from engrain.core.text import without_controls
from engrain.worker.sessions.cues import named
from engrain.worker.sessions.preferences import LONGEST_LESSON, outlasts_the_task, weight_of

_REASON = re.compile(r"(?:because|since|otherwise|they|it|that|use|instead)\b", re.IGNORECASE)


def lesson_in(prompt: str) -> str:
    """A short prompt as it is; of a long one, the sentence that gives the order, and its reason."""
    # Redacted before any cut, which could leave a secret unrecognisable.
    prompt = redact(without_controls(prompt)).replace("\xa0", " ").strip()
    if len(prompt) <= LONGEST_LESSON:
        return prompt
    said = sentences(without_code(prompt, "\n"), TYPED) or [prompt]
    at = _weightiest(said)
    lesson = said[at]
    if len(lesson) > LONGEST_LESSON:  # It runs on, so the order may be buried.
        clauses = sentences(lesson, named("clause").pattern)
        lesson = lesson[lesson.find(clauses[_weightiest(clauses)]) :] if clauses else lesson
    return "\n".join([lesson, *filter(_REASON.match, said[at + 1 : at + 2])])


def _weightiest(parts: list[str]) -> int:
    openings = (part[: 2 * LONGEST_LESSON].replace("’", "'") for part in parts)
    weights = [(outlasts_the_task(opening), weight_of(opening)) for opening in openings]
    return weights.index(max(weights))

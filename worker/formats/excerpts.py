"""The part of a queued prompt that holds its lesson."""

import re

from engrain.core.redact import redact
from engrain.core.text import without_controls

_SHORT = 240
_SENTENCE_END = re.compile(r"(?<=[.!?])\s++|(?<=[。！？])|\n\s*+")
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# The surest sign of a lesson first.
_CUES = (
    r"\bremember(?::| that\b| this\b)",
    r"\b(?:from now on|going forward|in (?:the )?future|i told you|next time)\b",
    r"\b(?:always|never|stop (?:using|doing))\b|항상|절대|必ず|总是|永远",
    r"\b(?:use|prefer)\b.{1,60}?\b(?:not|instead of|rather than|over)\b",
    r"\b(?:don['’]?t|do not|avoid|i meant|instead)\b",
    r"^(?:no|nope|actually|wrong)\b|\b(?:must|should|prefer|use)\b",
)
_REASON = re.compile(r"(?:because|since|otherwise|they|it|that|use|instead)\b", re.IGNORECASE)


def has_cue(text: str) -> bool:
    return any(re.search(cue, text, re.IGNORECASE) for cue in _CUES)


def lesson_in(prompt: str) -> str:
    """A short prompt as it is; of a long one, the sentence that gives the order, and its reason."""
    # Redacted before any cut, which could leave a secret unrecognisable.
    prompt = redact(without_controls(prompt)).replace("\xa0", " ").strip()
    if len(prompt) <= _SHORT:
        return prompt
    sentences = [part for part in _SENTENCE_END.split(_CODE.sub("\n", prompt)) if part.strip()] or [prompt]
    for cue in _CUES:
        for position, sentence in enumerate(sentences):
            if found := re.search(cue, sentence, re.IGNORECASE):
                reason = [after for after in sentences[position + 1 : position + 2] if _REASON.match(after)]
                is_buried = len(sentence) > _SHORT and found.start() > _SHORT // 4
                return "\n".join([sentence[found.start() :] if is_buried else sentence, *reason])
    return sentences[0]


def is_vague(excerpt: str) -> bool:
    # Imported on first use: every command loads the sources, and few need the grammar of orders.
    from engrain.worker.sessions import orders

    return orders.is_vague(excerpt)

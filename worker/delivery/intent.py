"""Whether a prompt asks for work. A question or some prose may name the same tools, and need no rule."""


def _phrases(listed: str) -> tuple[str, ...]:
    return tuple(f" {phrase.strip()} " for phrase in listed.split(","))


_QUESTION = _phrases(
    "what, whats, who, whos, whom, why, when did, when was, which, how much, how old, how does, how is,"
    "is, are, was, were, does, did, explain, describe, define, compare, summarise, summarize, tell me,"
    "any thoughts, que, quien, por que, cual, pourquoi, quest ce, qui, was ist, wer, warum, o que,"
    "что, кто, почему"
)
# These tie a question to the project, or to something that went wrong in it.
_OURS = _phrases(
    "we, our, my, should, here, fail, fails, failing, failed, error, errors, broken, crash, crashes,"
    "crashing, slow, wrong, not, isnt, doesnt, wont, cant, keep, keeps, still, way to, command"
)
_PROSE = _phrases(
    "poem, haiku, limerick, joke, tweet, essay, slides, blog post, cover letter, job ad, job description,"
    "brainstorm, proofread, reword, rephrase, paragraph, sentence, typo, typos, spelling, grammar, pronounce,"
    "draft a, draft an, suggest a name, ideas for"
)
_LEAD_IN = frozenset(
    ("so", "and", "but", "ok", "okay", "btw", "also", "hey", "please", "can", "could", "you")
)
_UNSPACED_QUESTION = ("是什么", "什么是", "什么意思", "とは", "って何", "무엇", "뭐야")


def is_aside(text: str, words: list[str]) -> bool:
    """Whether the prompt is about prose, or is one question with no sign of a task or a fault here."""
    start = next((at for at, word in enumerate(words) if word not in _LEAD_IN), 0)
    plain = f" {' '.join(words[start:])} "
    asks = plain.startswith(_QUESTION) or any(map(text.__contains__, _UNSPACED_QUESTION))
    goes_on = any(mark in text.strip() for mark in ("? ", ". ", "\n"))
    is_idle = asks and not any(map(plain.__contains__, _OURS))
    return not goes_on and (is_idle or any(map(plain.__contains__, _PROSE)))

"""Whether a prompt asks for work. A question about the world names the same tools, but needs no rule."""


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
_LEAD_IN = frozenset(
    ("so", "and", "but", "ok", "okay", "btw", "also", "hey", "please", "can", "could", "you")
)
_UNSPACED_QUESTION = ("是什么", "什么是", "什么意思", "とは", "って何", "무엇", "뭐야")


def is_curiosity(text: str, words: list[str]) -> bool:
    """Whether the prompt is one question, with no sign of a task or a fault in this project."""
    start = next((at for at, word in enumerate(words) if word not in _LEAD_IN), 0)
    plain = f" {' '.join(words[start:])} "
    asks = plain.startswith(_QUESTION) or any(map(text.__contains__, _UNSPACED_QUESTION))
    goes_on = any(mark in text.strip() for mark in ("? ", ". ", "\n"))
    return asks and not goes_on and not any(map(plain.__contains__, _OURS))

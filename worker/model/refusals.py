"""What a provider's refusal means: send less, come back later, or have the person look."""

import re
from datetime import timedelta

from engrain.worker.model.calls import FilteredError, ModelError, TooLongError
from engrain.worker.model.questions import excerpt

# Providers share no code for either, so their words decide.
_TOO_LONG = re.compile(
    r"context[ _](?:length|window|size|limit)|(?:prompt|input) is too long|request[ _]too[ _]large"
    r"|input token count|maximum prompt length|output token maximum|max_output_tokens",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content[ _](?:filter|management|moderation|policy)|usage polic", re.IGNORECASE)
_LIMITED = re.compile(r"(?:rate|usage)[ _]limit|too many requests|quota|overloaded", re.IGNORECASE)
_LIMITED_STATUSES = (402, 429, 503, 529)
_USUAL_REST = timedelta(minutes=15)


def refusal(
    what: str, said: str, fix: str, *, status: int = 0, rest: timedelta | None = None, tokens: int = 0
) -> ModelError:
    """`said` is the provider's own message, and `rest` the wait that it asked for."""
    cause = f"{what}: {excerpt(said, 200).rstrip('.')}." if said.strip() else f"{what}."
    if is_too_long(status, said):
        return TooLongError(cause, tokens=tokens)
    if is_filtered(said):
        return FilteredError(cause, "Its filter refused the text. Try another assist.model.", tokens=tokens)
    if status in _LIMITED_STATUSES or _LIMITED.search(said):
        fix = "engrain will try again later. If this lasts, check your plan's limits and credit."
        rest = _USUAL_REST if rest is None else rest
    return ModelError(cause, fix, rest=rest or timedelta(), tokens=tokens)


def is_filtered(said: str) -> bool:
    return bool(_FILTERED.search(said))


def is_too_long(status: int, said: str) -> bool:
    return status == 413 or bool(_TOO_LONG.search(said))

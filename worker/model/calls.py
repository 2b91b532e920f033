"""What passes between engrain and any provider, and the ways in which a call can fail."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from engrain.core.errors import EngrainError


@dataclass(frozen=True)
class Request:
    prompt: str
    schema: dict[str, Any]  # Of the reply. The prompt states it too, for providers that cannot enforce one.
    reply_tokens: int  # The room that the context leaves for the reply.


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: int = 0  # Sent and received, if the provider says.


class ModelError(EngrainError):
    """A call gave no answer. `rest` is how long to leave the model alone, and `tokens` what it used."""

    def __init__(self, cause: str, fix: str = "", *, rest: timedelta = timedelta(), tokens: int = 0) -> None:
        super().__init__(cause, fix)
        self.rest = rest
        self.tokens = tokens


class TooLongError(ModelError):
    """The request did not fit the context, or the reply was cut off. A smaller batch may work."""

    def __init__(self, cause: str, fix: str = "", *, tokens: int = 0) -> None:
        usual = "Set assist.context_tokens to the size of the model's context, or give it a larger one."
        super().__init__(cause, fix or usual, tokens=tokens)


class FilteredError(ModelError):
    """The provider will not take something that the request holds. One without that part may work."""


class CappedError(ModelError):
    """Today's calls or tokens are spent."""


def estimated_tokens(text: str) -> int:
    """Counted in bytes, since other scripts than Latin take about a token a character."""
    return len(text.encode(errors="replace")) // 4 + 1

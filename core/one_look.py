"""Asking a project's files and git each question once, in work that only reads them."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")
_ANSWERS: ContextVar[dict[Hashable, Any]] = ContextVar("answers")


@contextmanager
def one_look() -> Iterator[None]:
    """Inside this, no file of the project may be written."""
    token = _ANSWERS.set(_ANSWERS.get({}))
    try:
        yield
    finally:
        _ANSWERS.reset(token)


def once_a_look(question: Callable[_P, _T]) -> Callable[_P, _T]:
    """Outside `one_look`, it is asked every time."""

    @wraps(question)
    def remembering(*arguments: _P.args, **named: _P.kwargs) -> _T:
        answers, key = _ANSWERS.get({}), (question, arguments, *named.items())
        if key not in answers:
            answers[key] = question(*arguments, **named)
        answer: _T = answers[key]
        return answer

    return remembering

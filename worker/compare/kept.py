"""Pairs that contradict each other and that the person kept all the same. They are not raised again."""

from collections.abc import Iterable

from sqlalchemy import Connection

from engrain.core.text import digest, letters
from engrain.db import facts

_FACT = "kept-pairs"


def pair(one: str, other: str) -> str:
    """Each is a rule's id, which outlasts a rewording, or else its text."""
    return digest(" ".join(sorted(map(letters, (one, other)))), 12)


def kept_pairs(connection: Connection) -> frozenset[str]:
    return frozenset(facts.get(connection, _FACT, ()))


def keep_pairs(connection: Connection, pairs: Iterable[str]) -> None:
    facts.put(connection, _FACT, sorted(kept_pairs(connection).union(pairs)) or None)


def forget_pairs(connection: Connection, pairs: Iterable[str]) -> None:
    facts.put(connection, _FACT, sorted(kept_pairs(connection).difference(pairs)) or None)

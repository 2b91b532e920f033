"""Projects that were found but not enabled. The person is told of each once."""

from collections.abc import Collection
from pathlib import Path

from sqlalchemy import Connection

from engrain.db import facts

_MENTIONED = "projects-mentioned"
_EXPECTED = "projects-to-mention"


def mentioned(connection: Connection) -> set[Path]:
    return set(map(Path, facts.get(connection, _MENTIONED, [])))


def note_mentioned(connection: Connection, paths: Collection[Path]) -> None:
    facts.put(connection, _MENTIONED, sorted(map(str, {*mentioned(connection), *paths})))
    facts.put(connection, _EXPECTED, None)


def expect(connection: Connection, paths: Collection[Path], words: str) -> None:
    """Leave them for the daemon to announce."""
    facts.put(connection, _EXPECTED, [list(map(str, paths)), words] if paths else None)


def expected(connection: Connection) -> tuple[list[Path], str]:
    paths, words = facts.get(connection, _EXPECTED, ([], ""))
    return list(map(Path, paths)), words

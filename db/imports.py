"""What an import leaves to be known about a project, besides its rules."""

from pathlib import Path

from sqlalchemy import Connection

from engrain.db import facts

_NAMED_AS = "imported-as"


def awaited(connection: Connection, project_id: int) -> dict[str, list[str]]:
    """The targets, by rule id, of the rules that belong in files which were not here."""
    return dict(facts.get(connection, f"awaited-rules-{project_id}", {}))


def set_awaited(connection: Connection, project_id: int, targets: dict[str, list[str]]) -> None:
    facts.put(connection, f"awaited-rules-{project_id}", targets or None)


def named_as(connection: Connection) -> dict[int, Path]:
    """By project id, the path that it had in the last file that named it."""
    return {int(id_): Path(path) for id_, path in facts.get(connection, _NAMED_AS, {}).items()}


def note_named_as(connection: Connection, project_id: int, path: Path) -> None:
    facts.put(connection, _NAMED_AS, facts.get(connection, _NAMED_AS, {}) | {str(project_id): str(path)})


def told_apart(connection: Connection, project_id: int) -> set[int]:
    """The projects that were imported under another path than this one."""
    paths = named_as(connection)
    return {other for other, path in paths.items() if path != paths.get(project_id, path)}

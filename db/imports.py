"""What an import leaves to be known about a project, besides its rules."""

from sqlalchemy import Connection

from engrain.db import facts


def awaited(connection: Connection, project_id: int) -> dict[str, list[str]]:
    """The targets, by rule id, of the rules that belong in files which were not here."""
    return dict(facts.get(connection, f"awaited-rules-{project_id}", {}))


def set_awaited(connection: Connection, project_id: int, targets: dict[str, list[str]]) -> None:
    facts.put(connection, f"awaited-rules-{project_id}", targets or None)

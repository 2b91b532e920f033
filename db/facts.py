"""Single named values, such as when notifications resume."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from engrain.db.schema import facts


def get(connection: Connection, name: str, default: Any = None) -> Any:
    value = connection.scalar(select(facts.c.value).where(facts.c.name == name))
    return default if value is None else value


def put(connection: Connection, name: str, value: Any) -> None:
    """Store any JSON value. None forgets the fact."""
    connection.execute(delete(facts).where(facts.c.name == name))
    if value is not None:
        connection.execute(insert(facts).values(name=name, value=value))

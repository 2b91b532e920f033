"""What a model answered, so that nothing is asked twice."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from engrain.db.batches import batches
from engrain.db.schema import answers

MOST_ANSWERS = 20_000


def find(connection: Connection, keys: Iterable[str]) -> dict[str, Any]:
    query = select(answers.c.key, answers.c.value)
    rows = (
        row for batch in batches(keys) for row in connection.execute(query.where(answers.c.key.in_(batch)))
    )
    return {row.key: row.value for row in rows}


def keep(connection: Connection, new: Mapping[str, Any]) -> None:
    """The oldest give way once there are too many."""
    if rows := [{"key": key, "value": value} for key, value in new.items()]:
        connection.execute(insert(answers).prefix_with("OR REPLACE"), rows)
        newest = select(func.max(answers.c.number)).scalar_subquery()
        connection.execute(delete(answers).where(answers.c.number <= newest - MOST_ANSWERS))

"""Categories given to observations after they were stored."""

from collections.abc import Iterable

from sqlalchemy import Connection, update

from engrain.db.batches import batches
from engrain.db.schema import observations


def fill(connection: Connection, observation_ids: Iterable[int], category: str) -> None:
    """A category that the source gave stays."""
    for batch in batches(observation_ids):
        blank = update(observations).where(observations.c.id.in_(batch), observations.c.category == "")
        connection.execute(blank.values(category=category))

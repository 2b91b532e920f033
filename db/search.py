"""Finding observations by their words."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, literal_column, or_, select

from engrain.db.observations import LIVE
from engrain.db.schema import observations

_TEXT = literal_column(
    " || ' ' || ".join(("text", "command", "error", "resolution", "context", "coalesce(files, '')")),
    observations.c.text.type,
)


def observation_texts(
    connection: Connection, project_ids: Sequence[int], fragments: Sequence[str], category: str | None
) -> Iterator[tuple[int, str]]:
    """The id and text of each observation that may hold all these fragments, newest first.

    A scan needs no upkeep and finds any fragment, such as a flag or two Chinese characters. LIKE knows the
    case of ASCII alone, so every other text is passed on for the caller to look at.
    """
    query = select(observations.c.id, _TEXT).where(
        observations.c.project_id.in_(project_ids), observations.c.stage.in_(LIVE)
    )
    for fragment in fragments:
        query = query.where(
            or_(_TEXT.contains(fragment, autoescape=True), _TEXT.op("GLOB")("*[^\x01-\x7f]*"))
        )
    if category:
        query = query.where(
            or_(observations.c.category.collate("NOCASE") == category, observations.c.type == category)
        )
    newest = query.order_by(observations.c.timestamp.desc(), observations.c.id.desc())
    yield from ((id_, text) for id_, text in connection.execute(newest))

"""A full-text index of consolidated observations, so that a small run need not load them all."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

_RAREST_TERMS = 6
_NEAREST = 25


def index(connection: Connection, terms: Iterable[tuple[int, Sequence[str]]]) -> None:
    if rows := [(observation_id, " ".join(words)) for observation_id, words in terms]:
        connection.exec_driver_sql(
            "INSERT OR REPLACE INTO observation_terms (rowid, terms) VALUES (?, ?)", rows
        )


def nearest(connection: Connection, project_id: int, terms: Sequence[str]) -> list[int]:
    """The ids of the observations that share most of the rarest of `terms`."""
    count = "SELECT doc FROM observation_terms_vocabulary WHERE term = ?"
    frequency = {term: connection.exec_driver_sql(count, (term.lower(),)).scalar() for term in set(terms)}
    rarest = sorted((found, term) for term, found in frequency.items() if found)[:_RAREST_TERMS]
    if not rarest:
        return []
    query = """
        SELECT id FROM observation_terms CROSS JOIN observations ON id = observation_terms.rowid
        WHERE observation_terms MATCH ? AND project_id = ? AND stage != 'archived' ORDER BY rank LIMIT ?
    """
    match = " OR ".join(f'"{term}"' for _, term in rarest)
    return list(connection.exec_driver_sql(query, (match, project_id, _NEAREST)).scalars())

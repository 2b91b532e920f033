"""Changing the recall index. The hook does this too when a file has changed, so it is plain driver SQL."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection as Driver
from typing import NamedTuple

from engrain.db.recall_index import pack, unpack

_NEWEST_EVIDENCE = 12


class Approved(NamedTuple):
    """What recall needs of a row of `rules`."""

    id: str
    scope: str
    text: str
    type: str
    confidence: float
    globs: str  # As stored, in JSON.
    always: bool
    active: bool


class Evidence(NamedTuple):
    command: str
    error: str


class NewEntry(NamedTuple):
    key: str
    rule_id: str
    text: str
    scope: str
    correction: bool
    confidence: float
    always: bool
    edited: bool
    terms: dict[str, float]
    signatures: Sequence[dict[str, float]]


class NewPlace(NamedTuple):
    fingerprint: str  # Of all that its entry is made from.
    path: str
    scoped: bool


def approved(driver: Driver, project_id: int, *, in_files: bool) -> list[Approved]:
    """The rules that live in the project's files, or else those that live in the database."""
    query = f"""SELECT {", ".join(Approved._fields)} FROM rules
        WHERE project_id IS nullif(?, 0) AND (scope = 'project') = ? ORDER BY number"""
    return list(map(Approved._make, driver.execute(query, (project_id, in_files))))


def evidence(driver: Driver, project_id: int) -> dict[str, list[Evidence]]:
    """The failed commands behind each rule, by rule id. Global rules draw on every project."""
    query = """SELECT rule_id, command, error FROM candidates AS c
        CROSS JOIN observations AS o ON o.candidate_id = c.id
        WHERE ?1 IN (0, c.project_id) AND rule_id IS NOT NULL AND command || error != ''
        GROUP BY rule_id, command, error ORDER BY max(o.id) DESC"""
    found = defaultdict(list)
    for rule_id, command, error in driver.execute(query, (project_id,)):
        found[rule_id].append(Evidence(command, error))
    return {rule_id: newest[:_NEWEST_EVIDENCE] for rule_id, newest in found.items()}


def cues(driver: Driver, project_id: int) -> dict[str, list[str]]:
    """What a model said should bring each rule up, by the digest of its text. It outlasts the index."""
    row = driver.execute("SELECT value FROM facts WHERE name = ?", (f"recall-cues-{project_id}",)).fetchone()
    return dict(json.loads(row[0])) if row else {}


def set_cues(driver: Driver, project_id: int, by_text: Mapping[str, list[str]]) -> None:
    driver.execute("REPLACE INTO facts VALUES (?, ?)", (f"recall-cues-{project_id}", json.dumps(by_text)))


def fingerprints(driver: Driver, project_id: int) -> dict[str, int]:
    return dict(
        driver.execute("SELECT fingerprint, id FROM recall_entries WHERE project_id = ?", (project_id,))
    )


def add_entries(driver: Driver, project_id: int, new: Mapping[str, NewEntry]) -> None:
    """Store entries, by fingerprint. Give them places in the same transaction."""
    postings = []
    for fingerprint, entry in new.items():
        plain, terms, signatures = entry[:-2], entry.terms, entry.signatures
        added = driver.execute(
            "INSERT OR IGNORE INTO recall_entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (project_id, fingerprint, *plain, pack(terms), "\n".join(map(pack, signatures))),
        )
        if added.rowcount:
            postings += [(project_id, term, added.lastrowid) for term in set(terms).union(*signatures)]
    driver.executemany("INSERT INTO recall_terms VALUES (?, ?, ?)", sorted(postings))


def set_places(
    driver: Driver, project_id: int, source: str, places: Iterable[NewPlace], ids: Mapping[str, int]
) -> None:
    """Make these the source's places. Those that it has already keep their serials."""
    wanted = dict.fromkeys((ids[p.fingerprint], p.path, p.scoped) for p in places if p.fingerprint in ids)
    query = "SELECT entry_id, path, scoped, serial FROM recall_places WHERE project_id = ? AND source = ?"
    present = {row[:3]: row[3:] for row in driver.execute(query, (project_id, source))}
    driver.executemany(
        "DELETE FROM recall_places WHERE serial = ?",
        (serial for place, serial in present.items() if place not in wanted),
    )
    driver.executemany(
        "INSERT INTO recall_places (project_id, source, entry_id, path, scoped) VALUES (?, ?, ?, ?, ?)",
        ((project_id, source, *place) for place in wanted if place not in present),
    )


def set_stamp(driver: Driver, project_id: int, source: str, stamp: str, watched: Iterable[str]) -> None:
    driver.execute(
        """REPLACE INTO recall_sources
        SELECT ?1, ?2, ?3, ?4, count(*) FROM recall_places WHERE project_id = ?1 AND source = ?2""",
        (project_id, source, stamp, os.fsencode("\0".join(watched))),
    )


def drop_placeless(driver: Driver, project_id: int) -> None:
    query = """SELECT id, terms, signatures FROM recall_entries AS e
        WHERE project_id = ? AND NOT EXISTS (SELECT 1 FROM recall_places WHERE entry_id = e.id)"""
    for entry_id, terms, signatures in driver.execute(query, (project_id,)).fetchall():
        driver.executemany(
            "DELETE FROM recall_terms WHERE project_id = ? AND term = ? AND entry_id = ?",
            ((project_id, term, entry_id) for term in unpack(f"{terms} {signatures}")),
        )
        driver.execute("DELETE FROM recall_entries WHERE id = ?", (entry_id,))

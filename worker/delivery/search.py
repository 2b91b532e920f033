"""Full-text look-up of rules, learnings and observations. Every word of a query must be there."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

from engrain.core.model import KnownRule, Observation, Project, Rule, Scope, Type
from engrain.core.scrub import safe
from engrain.core.text import LONGEST_TITLE, clip, digest
from engrain.core.words import fold, stem
from engrain.db import observations
from engrain.db.engine import Database
from engrain.db.search import observation_texts
from engrain.worker.delivery.indexing import UNREVIEWED_CONFIDENCE
from engrain.worker.formats.pwrl.folder import load_library
from engrain.worker.rulebook import read_rulebook, rules_from_around

T = TypeVar("T")

_PART = re.compile(r'["“]([^"“”]++)["”]|(\S++)')
_AROUND_A_WORD = "\"'`“”‘’()[]{}<>,;:!?*。、，"
_MOST_PARTS = 24
_LONGEST_PART = 200


@dataclass(frozen=True)
class _Part:
    """A word, or a phrase in quotes. Nothing in a query is an operator."""

    typed: str
    root: str  # What a text must hold.
    pattern: re.Pattern[str]


def search_rules(
    db: Database, projects: Sequence[Project], query: str, category: str | None, limit: int
) -> list[Rule]:
    """Our rules, and what the rule files and libraries say. Exact matches first, then the newest."""
    found = {(rule.project_id, rule.id): (rule, text) for p in projects for rule, text in _rules(db, p)}
    wanted = _fold(category or "")
    newest = sorted(found.values(), key=lambda pair: pair[0].approved_at)[::-1]
    texts = (
        (rule, text)
        for rule, text in newest
        if not wanted or wanted in map(_fold, (rule.category, rule.type, rule.domain))
    )
    return _matching(texts, _parts(query), limit)


def search_observations(
    db: Database, projects: Sequence[Project], query: str, category: str | None, limit: int
) -> list[Observation]:
    """Stored observations, consolidated or not. Exact matches first, then the newest."""
    parts = _parts(query)
    fragments = [word for part in parts for word in part.root.split()]
    with db.read() as connection:
        texts = observation_texts(
            connection, [p.id for p in projects], fragments, category and category.lower()
        )
        ids = _matching(texts, parts, limit)
        found = {observation.id: observation for observation, _ in observations.by_id(connection, ids)}
    return [found[id_] for id_ in ids]


def _rules(db: Database, project: Project) -> Iterator[tuple[Rule, str]]:
    """Each with the text to search. For a learning, that is its whole page."""
    book, library = read_rulebook(db, project), load_library(project.path, archives=False)
    pages = {library.folder / page.path: page for page in library.active}
    others = (_as_rule(project, known) for known in book.own if known.id not in book.rules)
    around = (rule for rules in rules_from_around(db, project).values() for rule in rules)
    for rule in (*others, *around, *book.rules.values(), *book.waiting.values()):
        if page := rule.path and pages.get(rule.path):
            labelled = replace(rule, category=safe(page.category), domain=safe(page.text_of("domain")))
            yield labelled, " ".join([rule.title, rule.text, *page.list_of("tags"), page.body])
        else:
            yield rule, f"{rule.title} {rule.text}"


def _as_rule(project: Project, known: KnownRule) -> Rule:
    assert known.path
    return Rule(
        digest(known.text, 8),
        project.id,
        Scope.PROJECT,
        known.text,
        known.title or clip(known.text, LONGEST_TITLE),
        datetime.fromtimestamp(known.path.stat().st_mtime, UTC),
        Type.DISCOVERY,
        confidence=UNREVIEWED_CONFIDENCE,
        globs=known.globs,
        places={"": str(known.path)},
    )


def _matching(texts: Iterable[tuple[T, str]], parts: list[_Part], limit: int) -> list[T]:
    if not parts:
        return [item for item, _ in islice(texts, min(limit, sys.maxsize))]
    exact: list[T] = []
    loose: list[T] = []
    for item, written in texts:
        text = _fold(written)
        if all(part.pattern.search(text) for part in parts):
            (exact if all(part.typed in text for part in parts) else loose).append(item)
            if len(exact) >= limit:
                break
    return (exact + loose)[:limit]


def _parts(query: str) -> list[_Part]:
    parts = []
    for phrase, word in _PART.findall(_fold(query))[:_MOST_PARTS]:
        typed = (phrase.strip() or word.rstrip(".").strip(_AROUND_A_WORD) or word)[:_LONGEST_PART]
        if typed:
            root = stem(typed) if word and typed.isascii() else typed
            # "test" finds "tests" but not "latest". Scripts without spaces have no word starts to go by.
            start = "(?<![a-z0-9])" if root[0].isascii() and root[0].isalnum() else ""
            short = root.removesuffix("e") if len(root) == 4 else root
            parts.append(
                _Part(typed, short, re.compile(f"{start}(?:{re.escape(root)}|{re.escape(short)}ing)"))
            )
    return parts


def _fold(text: str) -> str:
    return " ".join(fold(text).encode(errors="replace").decode().casefold().replace("\0", " ").split())

"""Full-text look-up of rules, learnings and observations. Every word of a query must be there."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

from engrain.core.model import KnownRule, Observation, Project, Rule, Scope, Type
from engrain.core.text import clip, digest
from engrain.db import observations
from engrain.db.engine import Database
from engrain.db.search import observation_texts
from engrain.worker.recall.words import stem
from engrain.worker.rulebook import read_rulebook

T = TypeVar("T")

_PART = re.compile(r'["“]([^"“”]++)["”]|(\S++)')
_ACCENT = re.compile("[\u0300-\u036f]")
_AROUND_A_WORD = "\"'`“”‘’()[]{}<>,;:!?*。、，"
_MOST_PARTS = 24
_LONGEST_PART = 200
_UNREVIEWED_CONFIDENCE = 0.7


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
    found = {(r.project_id, r.id): r for project in projects for r in _rules(db, project)}
    wanted = _fold(category or "")
    newest = sorted(found.values(), key=lambda rule: rule.approved_at)[::-1]
    texts = (
        (rule, f"{rule.title} {rule.text}")
        for rule in newest
        if not wanted or wanted in map(_fold, (rule.category, rule.type, rule.rule_type, rule.domain))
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


def _rules(db: Database, project: Project) -> Iterator[Rule]:
    book = read_rulebook(db, project)
    yield from (_as_rule(project, known) for known in book.known if known.id not in book.rules)
    yield from book.rules.values()


def _as_rule(project: Project, known: KnownRule) -> Rule:
    assert known.path
    return Rule(
        digest(known.text, 8),
        project.id,
        Scope.PROJECT,
        known.text,
        known.title or clip(known.text, 72),
        datetime.fromtimestamp(known.path.stat().st_mtime, UTC),
        Type.DISCOVERY,
        confidence=_UNREVIEWED_CONFIDENCE,
        globs=known.globs,
        places={"": str(known.path)},
    )


def _matching(texts: Iterable[tuple[T, str]], parts: list[_Part], limit: int) -> list[T]:
    if not parts:
        return [item for item, _ in islice(texts, limit)]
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
    if not text.isascii():
        plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.replace("’", "'")))
        text = unicodedata.normalize("NFC", plain).encode(errors="replace").decode()
    return " ".join(text.casefold().replace("\0", " ").split())

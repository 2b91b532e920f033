"""Which of `refresh`'s suggestions a SCOPE means, and which the person has turned down for good."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.files import real_path
from engrain.core.model import Project
from engrain.db import facts
from engrain.db.engine import Database
from engrain.worker.compare.kept import keep_pairs, kept_pairs
from engrain.worker.formats.pwrl.categories import CATEGORIES
from engrain.worker.upkeep.refresh.suggestions import Guidance, Reason, Suggestion, Survey

_DAY = r"\d{4}-\d\d(?:-\d\d)?"
_DATES = re.compile(rf"({_DAY})?\.\.({_DAY})?|({_DAY})")
_HELP = (
    "A scope is all, rules, learnings, kept, a reason, a category, a tag, a domain, dates such as "
    "2026-01-01..2026-03-31, file:PATH, or ids from `engrain refresh`, with commas between them."
)


def named(survey: Survey, scope: str) -> list[Suggestion]:
    """The suggestions whose ids `scope` lists, if that is what it is."""
    by_id = {suggestion.id: suggestion for suggestion in survey.suggestions}
    ids = [part.strip() for part in scope.split(",")]
    return [by_id[one] for one in dict.fromkeys(ids)] if all(one in by_id for one in ids) else []


def in_scope(survey: Survey, scope: str, kept: set[str]) -> list[Suggestion]:
    if chosen := named(survey, scope):
        return chosen
    shown = [one for one in survey.suggestions if kept.isdisjoint((one.id, one.pair)) != (scope == "kept")]
    if scope in ("", "all", "kept"):
        return shown
    if scope in tuple(Reason):
        return [suggestion for suggestion in shown if suggestion.reason == scope]
    covers = _test_for(scope, survey)
    return [suggestion for suggestion in shown if any(map(covers, suggestion.entries))]


def kept_ids(db: Database, project: Project) -> set[str]:
    with db.read() as connection:
        return {*facts.get(connection, _fact(project), "").split(), *kept_pairs(connection)}


def keep(db: Database, project: Project, suggestion: Suggestion) -> None:
    """Do not propose this again."""
    with db.write() as connection:
        ids = {suggestion.id, *facts.get(connection, _fact(project), "").split()}
        facts.put(connection, _fact(project), " ".join(sorted(ids)))
        keep_pairs(connection, filter(None, [suggestion.pair]))


def _fact(project: Project) -> str:
    return f"refresh.kept:{project.path}"


def _test_for(scope: str, survey: Survey) -> Callable[[Guidance], bool]:
    if scope in ("rules", "learnings"):
        return lambda entry: (entry.learning is not None) == (scope == "learnings")
    if dates := _DATES.fullmatch(scope):
        first, last = dates[1] or dates[3] or "0", dates[2] or dates[3] or "9"
        return lambda entry: first <= entry.date <= f"{last}~"
    label = re.sub(r"^(?:category|tag|domain):", "", scope.lower()).replace("_", "-")
    if label in CATEGORIES or any(label in _labels(entry) for entry in survey.entries):
        return lambda entry: label in _labels(entry)
    name = scope.removeprefix("file:")
    places = (Path(name), survey.library.root / name, survey.library.folder / name)
    if paths := [real_path(place) for place in places if os.path.exists(place)]:
        return lambda entry: any(entry.path and entry.path.is_relative_to(path) for path in paths)
    raise EngrainError(f"Nothing here matches the scope {scope!r}.", _HELP)


def _labels(entry: Guidance) -> set[str]:
    if learning := entry.learning:
        return {
            label.lower().replace("_", "-")
            for label in (learning.category, *learning.tags, *learning.domains)
        }
    return {entry.rule.id, entry.rule.category, entry.rule.domain} if entry.rule else set()

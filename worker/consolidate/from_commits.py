"""Candidates from recent commits, for a project in which nothing else is pending."""

from datetime import datetime

from engrain.core.model import Candidate, Project, State
from engrain.core.scrub import scrub
from engrain.core.settings import Settings
from engrain.db import observations
from engrain.db.engine import Database
from engrain.worker.consolidate.regroup import keep_together
from engrain.worker.consolidate.score import best_first
from engrain.worker.formats.git_history import recurring_corrections
from engrain.worker.registry import all_sources


def candidates_from_commits(
    db: Database, project: Project, settings: Settings, now: datetime
) -> list[Candidate]:
    with db.read() as connection:
        if observations.any_pending(connection, project.id, list(all_sources())):
            return []
    found = {}
    for members in recurring_corrections(project):
        for member in members:
            scrub(member, settings.capture.excerpt_chars)
        candidate = keep_together(db, project, members, now)
        if candidate and candidate.state in (State.READY, State.WATCHING):
            found[candidate.id] = candidate
    return best_first(found.values(), now)

"""Candidates that someone asked for. Asking approves nothing."""

from collections.abc import Sequence

from engrain.core import clock
from engrain.core.model import Candidate, Observation, Project, Type, Voice
from engrain.core.scrub import scrub
from engrain.core.settings import Settings
from engrain.core.source import own_key
from engrain.db import candidates, observations
from engrain.db.engine import Database
from engrain.worker.consolidate.regroup import is_spent, keep_together
from engrain.worker.decisions.rules import tidy_wording
from engrain.worker.projects import registered
from engrain.worker.rulebook import read_rulebook


def request_rule(
    db: Database,
    project: Project,
    settings: Settings,
    text: str,
    *,
    source: str,
    category: str = "",
    targets: Sequence[str] = (),
) -> Candidate:
    """A ready candidate for `text`. The same words again lead to the same candidate while it stands."""
    text, now, project = tidy_wording(text), clock.now(), registered(db, project)
    request = Observation(
        Type.CORRECTION, text, category=category, voice=Voice.REQUEST, key=own_key(text), source=source
    )
    request.extra = {"targets": list(targets)} if targets else {}
    scrub(request, settings.capture.excerpt_chars)
    rulebook = read_rulebook(db, project)
    with db.write() as connection:
        earlier = observations.by_key(connection, project.id, source, [request.key])
        owners = candidates.by_id(connection, (owner for _, owner in earlier if owner))
        if all(is_spent(owner, rulebook) for owner in owners.values()):
            observations.forget(connection, project.id, source, request.key)
    candidate = keep_together(db, project, [request], now)
    assert candidate, "a request is always worth a candidate"
    return candidate

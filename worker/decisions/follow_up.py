"""What is derived from the rules, brought up to date. If that fails, the next run does it."""

from contextlib import suppress
from datetime import datetime

from engrain.core.errors import EngrainError
from engrain.core.model import UNDECIDED, Project
from engrain.db import candidates
from engrain.db.engine import Database

_COMPARED_AT_ONCE = 300


def compare_listed(db: Database, project: Project, now: datetime) -> None:
    """So that `candidates` reflects a changed rule at once. A long list waits for the next run."""
    from engrain.worker.consolidate.regroup import new_builder
    from engrain.worker.consolidate.run import compare_again

    with suppress(OSError, EngrainError), db.lock(f"project-{project.id}", 0):
        with db.read() as connection:
            counts = candidates.counts(connection, project.id)
        if 0 < sum(counts[state] for state in UNDECIDED) <= _COMPARED_AT_ONCE:
            compare_again(db, new_builder(db, project), now)


def refresh_recall(db: Database, project: Project) -> None:
    from engrain.worker.delivery.prepare import prepare_recall

    with suppress(OSError, EngrainError):
        prepare_recall(db, project)

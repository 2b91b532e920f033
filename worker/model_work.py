"""All that a model does for a project after a consolidation. Whatever fails, the offline result stands."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from engrain.core import clock
from engrain.core.model import Project
from engrain.core.settings import Settings
from engrain.db import facts
from engrain.db.engine import Database
from engrain.worker.model import ledger
from engrain.worker.model.calls import ModelError
from engrain.worker.model.turns import turn
from engrain.worker.sessions.unread import reading_is_due, unread_sessions

# A model that has just failed is likely to fail again, and each try costs a call.
_PAUSE_AFTER_FAILURE = timedelta(hours=1)


@dataclass
class ModelWork:
    sessions: int = 0  # How many were read.
    failure: ModelError | None = None  # Why the work was left unfinished.


def model_work_is_due(db: Database, project: Project, settings: Settings, now: datetime) -> bool:
    assist = settings.assist
    if not project.may_be_shown_to(assist):
        return False
    spent, failure = ledger.spent_today(db, now), ledger.last_failure(db, assist)
    if spent.calls >= assist.daily_calls or spent.tokens >= assist.daily_tokens:
        return False
    if failure and abs(now - failure.at) < max(failure.rest, _PAUSE_AFTER_FAILURE):
        return False
    with db.read() as connection:
        is_behind = facts.get(connection, _caught_up(project)) != _last_run(project)
    return is_behind or (project.reads_deeply(assist) and reading_is_due(db, project, now))


def run_model_work(
    db: Database,
    project: Project,
    settings: Settings,
    *,
    everything: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> ModelWork:
    """With `everything`, all unread sessions are read, finished or not, whether or not that is due.

    `on_progress` is told how many sessions have been read, and how many there are.
    """
    from engrain.worker.consolidate.deep import read_sessions
    from engrain.worker.consolidate.model_judge import judge_candidates
    from engrain.worker.consolidate.sorting import sort_queue
    from engrain.worker.model.asking import model_for

    work, model, now = ModelWork(), model_for(db, project, settings), clock.now()
    if model is None:
        return work
    with turn(db, project, wait=everything) as ours:
        if not ours:
            return work
        reads = project.reads_deeply(settings.assist) and (everything or reading_is_due(db, project, now))
        sessions = (
            [s for s in unread_sessions(db, project) if everything or s.is_finished(now)] if reads else []
        )

        def on_read(count: int) -> None:
            work.sessions += count
            if on_progress:
                on_progress(work.sessions, len(sessions))

        try:
            on_read(0)
            # The queue comes first, or a long history would spend each day's calls before it.
            sort_queue(model, project, settings)
            read_sessions(model, project, settings, sessions, on_read)
            judge_candidates(model, project)
        except ModelError as error:
            work.failure = error
        else:
            with db.write() as connection:
                facts.put(connection, _caught_up(project), _last_run(project))
    return work


def _caught_up(project: Project) -> str:
    """The fact that says after which consolidation the model last finished its work."""
    return f"model-caught-up-{project.id}"


def _last_run(project: Project) -> float | None:
    return project.last_run.timestamp() if project.last_run else None

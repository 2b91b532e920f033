"""All that a model does for a project after a consolidation. Whatever fails, the offline result stands.

Light to import, since the daemon asks whether it is due.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from engrain.core import clock
from engrain.core.model import Project
from engrain.core.settings import AssistSettings, Settings
from engrain.db import decisions, facts
from engrain.db.engine import Database
from engrain.worker.jobs import run_sharing
from engrain.worker.model import ledger
from engrain.worker.model.calls import CappedError, ModelError
from engrain.worker.model.turns import is_taken, turn
from engrain.worker.projects import as_stored
from engrain.worker.sessions.unread import reading_is_due, unread_ids, unread_sessions

if TYPE_CHECKING:
    from engrain.worker.model.asking import Model

# A model that has just failed is likely to fail again, and each try costs a call.
_PAUSE_AFTER_FAILURE = timedelta(hours=1)
_POLL_SECONDS = 0.5

# The facts kept for each project.
_CAUGHT_UP = "caught-up"  # How far the project had come when the model last finished its work.
_READING = "reading"  # A reading was begun and not finished.

OnRead = Callable[[int, int], None]  # Told how many sessions have been read, and how many there are.


@dataclass
class ModelWork:
    sessions: int = 0  # How many were read.
    failure: ModelError | None = None  # Why the work was left unfinished.

    @property
    def is_capped(self) -> bool:
        return isinstance(self.failure, CappedError)


def model_work_is_due(db: Database, project: Project, settings: Settings, now: datetime) -> bool:
    assist = settings.assist
    if not project.may_be_shown_to(assist) or ledger.cap_met(db, assist, now) or is_taken(db, project):
        return False
    failure = ledger.last_failure(db, assist)
    if failure and abs(now - failure.at) < max(failure.rest, _PAUSE_AFTER_FAILURE):
        return False
    progress = _progress(db, project)
    is_behind = any(progress) and _fact(db, project, _CAUGHT_UP) != progress
    return is_behind or _reads_now(db, project, assist, now)


def run_model_work(
    db: Database,
    project: Project,
    settings: Settings,
    *,
    everything: bool = False,
    on_progress: OnRead | None = None,
) -> ModelWork:
    """With `everything`, all unread sessions are read, finished or not, whether or not that is due."""
    from engrain.worker.model.asking import model_for

    work, model, tell = ModelWork(), model_for(db, project, settings), on_progress or (lambda *_: None)
    if model is None:
        return work
    if everything:
        work.sessions = _watch_other_reader(db, project, tell)
        _end_rest(db, settings.assist)
    with turn(db, project, wait=everything) as ours:
        try:
            if ours:
                _catch_up(model, as_stored(db, project.id), settings, everything, work, tell)
        except ModelError as error:
            work.failure = error
    run_sharing(db)
    return work


def _catch_up(
    model: "Model", project: Project, settings: Settings, everything: bool, work: ModelWork, tell: OnRead
) -> None:
    from engrain.worker.consolidate.gates import replay_drafts
    from engrain.worker.consolidate.with_model.deep_reading import read_sessions
    from engrain.worker.consolidate.with_model.gates import draft_gates
    from engrain.worker.consolidate.with_model.judging import judge_candidates
    from engrain.worker.consolidate.with_model.parts import fill_parts
    from engrain.worker.consolidate.with_model.sorting import sort_queue
    from engrain.worker.decisions.follow_up import compare_listed
    from engrain.worker.delivery.model_cues import prepare_triggers

    db, assist, now = model.db, settings.assist, clock.now()
    reads = project.reads_deeply(assist) if everything else _reads_now(db, project, assist, now)
    sessions = [s for s in unread_sessions(db, project) if everything or s.is_finished(now)] if reads else []
    total, progress = work.sessions + len(sessions), _progress(db, project)

    def on_read(count: int) -> None:
        work.sessions += count
        tell(work.sessions, total)

    on_read(0)
    _note(db, project, {_READING: bool(sessions)})
    # The queue comes first, or a long history would spend each day's calls before it.
    steps: tuple[Callable[[], object], ...] = (
        lambda: sort_queue(model, project, settings),
        lambda: read_sessions(model, project, settings, sessions, on_read),
        lambda: judge_candidates(model, project),
        lambda: fill_parts(model, project),
        lambda: replay_drafts(db, project, settings),
        lambda: draft_gates(model, project),
        lambda: replay_drafts(db, project, settings),
        lambda: compare_listed(db, project, now),
        lambda: prepare_triggers(model, project),
    )
    for step in steps:
        if not (current := as_stored(db, project.id)).enabled or not current.may_be_shown_to(assist):
            return
        step()
    _note(db, project, {_READING: None, _CAUGHT_UP: progress})


def _reads_now(db: Database, project: Project, assist: AssistSettings, now: datetime) -> bool:
    """A reading that was cut short goes on, however few sessions it left."""
    return project.reads_deeply(assist) and (_fact(db, project, _READING) or reading_is_due(db, project, now))


def _watch_other_reader(db: Database, project: Project, tell: OnRead) -> int:
    """The service may be at it already. Returns how many sessions it read meanwhile."""
    if not is_taken(db, project):
        return 0
    unread = unread_ids(db, project)
    while is_taken(db, project):
        tell(len(unread - unread_ids(db, project)), len(unread))
        time.sleep(_POLL_SECONDS)
    return len(unread - unread_ids(db, project))


def _end_rest(db: Database, assist: AssistSettings) -> None:
    if failure := ledger.last_failure(db, assist):
        ledger.note_failure(db, assist, failure.at, ModelError(failure.cause, failure.fix))


def _fact(db: Database, project: Project, name: str) -> Any:
    with db.read() as connection:
        return facts.get(connection, f"model-{name}-{project.id}")


def _note(db: Database, project: Project, values: dict[str, object]) -> None:
    with db.write() as connection:
        for name, value in values.items():
            facts.put(connection, f"model-{name}-{project.id}", value)


def _progress(db: Database, project: Project) -> list[float]:
    """The last consolidation and the last decision. Either may leave the model something to do."""
    with db.read() as connection:
        decision = decisions.latest_id(connection, project.id)
    return [project.last_run.timestamp() if project.last_run else 0, decision]

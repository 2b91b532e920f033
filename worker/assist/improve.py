"""Letting a model improve on a consolidation. Whatever goes wrong, the offline result stands."""

from datetime import datetime, timedelta

from engrain.core.errors import DamagedError, EngrainError, explain
from engrain.core.model import Project
from engrain.core.settings import Settings
from engrain.db.engine import Database
from engrain.worker.assist import ledger
from engrain.worker.assist.asking import Model
from engrain.worker.assist.drafts import judge_candidates, word_candidates
from engrain.worker.assist.sorting import sort_observations
from engrain.worker.rulebook import known_rules
from engrain.worker.scrub import safe

# `review` consolidates first, and should not wait out a silent model every time.
REST_AFTER_TIMEOUT = timedelta(minutes=15)


def improve(db: Database, project: Project, settings: Settings, now: datetime) -> None:
    """Makes three calls at most. The caller holds the project's lock."""
    assist = settings.assist
    failure = ledger.last_failure(db, assist)
    if failure and failure.timed_out and abs(now - failure.at) < REST_AFTER_TIMEOUT:
        return
    model = Model(db, assist, now)
    try:
        sort_observations(model, project, settings)
        rules = known_rules(db, project)
        word_candidates(model, project, settings, rules)
        judge_candidates(model, project, rules)
    except DamagedError:
        raise
    except TimeoutError:
        silent = EngrainError(
            f"The model did not answer within {assist.timeout_seconds} seconds.",
            "Raise assist.timeout_seconds, or choose a faster assist.model.",
        )
        ledger.note_failure(db, assist, now, silent, timed_out=True)
    except EngrainError as error:
        ledger.note_failure(db, assist, now, error)
    except Exception as error:
        ledger.note_failure(db, assist, now, EngrainError(safe(explain(error))))

"""How a project is doing: its counts, and what is wrong with its sources. Changes nothing."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.model import Project, State
from engrain.core.settings import Settings
from engrain.db import candidates, cursors, decisions, observations
from engrain.db.engine import Database
from engrain.db.observations import LIVE, PENDING, Stage
from engrain.worker.jobs import next_run
from engrain.worker.projects import require_folder
from engrain.worker.sources import queue_sources

_NEARLY_FULL = 0.8
_BAD_LINES_SHOWN = 5


@dataclass(frozen=True)
class Counts:
    observations: int
    pending: int
    new: int
    malformed: int
    ready: int
    watching: int
    documented: int


@dataclass(frozen=True)
class Health:
    counts: Counts
    next_run: datetime | None
    ignored: dict[str, int]
    problems: list[str]  # Something cannot be read, so the project is unhealthy.
    warnings: list[str]


def project_counts(db: Database, project: Project) -> Counts:
    with db.read() as connection:
        stages = observations.counts(connection, project.id)
        states = candidates.counts(connection, project.id)
        malformed = cursors.count_bad_lines(connection, project.id)
    return Counts(
        observations=sum(stages[stage] for stage in LIVE),
        pending=sum(stages[stage] for stage in PENDING),
        new=stages[Stage.NEW],
        malformed=malformed,
        ready=states[State.READY],
        watching=states[State.WATCHING],
        documented=states[State.DOCUMENTED],
    )


def project_health(db: Database, project: Project, settings: Settings, now: datetime) -> Health:
    with db.read() as connection:
        troubled = cursors.troubled(connection, project.id) if project.enabled else []
        ignored = cursors.ignored(connection, project.id)
        interrupted = [d for d in decisions.unfinished(connection) if d.project_id == project.id]
    problems = [cursor.problem for cursor in troubled if cursor.problem]
    warnings = list(dict.fromkeys(cursor.warning for cursor in troubled if cursor.warning))
    warnings += [
        f"Not finished: {d.summary}. The next command that writes rolls it back." for d in interrupted
    ]
    if project.enabled:
        warnings += [*malformed_lines(db, project), *_full_queues(project)]
        try:
            require_folder(project)
        except EngrainError as error:
            problems = [str(error)]
    due = next_run(project, settings)
    return Health(project_counts(db, project), due and max(due, now), ignored, problems, warnings)


def malformed_lines(db: Database, project: Project) -> list[str]:
    with db.read() as connection:
        lines = cursors.bad_lines(connection, project.id, _BAD_LINES_SHOWN)
    return [f"{line.path}, line {line.line}: {line.reason.rstrip('.')}. It was skipped." for line in lines]


def _full_queues(project: Project) -> list[str]:
    warnings = []
    for source in queue_sources():
        with suppress(OSError, EngrainError):  # Ingest reports what cannot be read.
            for path in source.find(project) if source.cap else ():
                if source.cap and (lines := _count_lines(path)) >= source.cap * _NEARLY_FULL:
                    warnings.append(
                        f"{path} is {'full' if lines >= source.cap else 'nearly full'}: {lines} of "
                        f"{source.cap} entries, the cap at which {source.name} drops new ones. "
                        "Run `engrain review`, or `engrain enable --drain`."
                    )
    return warnings


def _count_lines(path: Path) -> int:
    return sum(1 for line in (read_text(path) or "").split("\n") if line.strip())

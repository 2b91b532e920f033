"""How a project is doing: its counts, and what is wrong with its sources. Changes nothing."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.files import open_regular, read_text
from engrain.core.git import is_tracked
from engrain.core.model import Project, State
from engrain.core.paths import PROJECT_FOLDER
from engrain.core.settings import AssistSettings, Settings
from engrain.core.source import Reading
from engrain.db import candidates, cursors, decisions, observations
from engrain.db.engine import Database
from engrain.db.observations import LIVE, PENDING, Stage
from engrain.worker.ingest.run import problem_with
from engrain.worker.ingest.stretches import stamp_of
from engrain.worker.jobs import next_run
from engrain.worker.projects import require_folder
from engrain.worker.registry import queue_sources
from engrain.worker.sessions.unread import unread_ids, unreadable_files, unreadable_line

_TRACKED = "engrain does not clear a file that git tracks: untrack it with `git rm --cached`."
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
    unread_sessions: int  # By a model, whether or not one may read them.
    unreadable_files: int  # Transcripts.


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
    # Transcripts are too many to try here, so for them the last read speaks.
    queues = {source.name for source in queue_sources()}
    problems = [c.problem for c in troubled if c.problem and c.source not in queues and Path(c.path).exists()]
    warnings = list(dict.fromkeys(cursor.warning for cursor in troubled if cursor.warning))
    warnings += [
        f"Not finished: {d.summary}. The next command that writes rolls it back." for d in interrupted
    ]
    if project.enabled:
        warnings += [*malformed_lines(db, project), *_full_queues(project), *_unignored_folder(project)]
        warnings += filter(None, [lapsed_consent(project, settings.assist)])
        problems += _unreadable_queues(db, project)
        try:
            require_folder(project)
        except EngrainError as error:
            problems = [str(error)]
    if unreadable := unreadable_files(db, project) if project.enabled else []:
        warnings.append(unreadable_line(unreadable))
    due = next_run(project, settings)
    unread = len(unread_ids(db, project)) if project.transcripts else 0
    return Health(
        project_counts(db, project),
        due and max(due, now),
        ignored,
        problems,
        warnings,
        unread,
        len(unreadable),
    )


def lapsed_consent(project: Project, assist: AssistSettings) -> str | None:
    if project.deep_reader in ("", assist.recipient):
        return None
    remedy = "Run `engrain enable --deep` there to agree" if assist.recipient else "Set assist.provider again"
    return (
        f"Deep reading of {project.name} has stopped: you agreed to {project.deep_reader}, and the provider "
        f"is now {assist.recipient or 'off'}. {remedy}, or end it with `engrain enable --no-deep`."
    )


def malformed_lines(db: Database, project: Project) -> list[str]:
    with db.read() as connection:
        lines = cursors.bad_lines(connection, project.id, _BAD_LINES_SHOWN)
    return [f"{line.path}, line {line.line}: {line.reason.rstrip('.')}. It was skipped." for line in lines]


def _unreadable_queues(db: Database, project: Project) -> list[str]:
    """Tries each file that has changed since it was read, or that could not be read then."""
    problems = []
    for source in queue_sources():
        try:
            paths = list(source.find(project))
        except (OSError, EngrainError) as error:
            paths = []
            problems.append(problem_with(str(project.path), error))
        for path in paths:
            with db.read() as connection:
                cursor = cursors.of_source(connection, project.id, source.name).get(str(path))
            try:
                source.require_readable(project, path)
                if cursor is None or cursor.stamp != stamp_of(path.stat()):
                    open_regular(path).close()
                    if source.read_text:
                        source.read_text(read_text(path) or "", Reading(project, path))
            except FileNotFoundError:
                pass
            except Exception as error:  # As in ingest, even a fault in one reader is that file's problem.
                problems.append(problem_with(str(path), error))
    return problems


def _full_queues(project: Project) -> list[str]:
    remedy = "`engrain consolidate`" if project.drain else "`engrain review`, or `engrain enable --drain`"
    warnings = []
    for source in queue_sources():
        with suppress(OSError, EngrainError):  # Ingest reports what cannot be read.
            for path in source.find(project) if source.cap else ():
                source.require_readable(project, path)
                if source.cap and (lines := _count_lines(path)) >= source.cap * _NEARLY_FULL:
                    warnings.append(
                        f"{path} is {'full' if lines >= source.cap else 'nearly full'}: {lines} of "
                        f"{source.cap} entries, the cap at which {source.name} drops new ones. "
                        + (_TRACKED if is_tracked(path) else f"Run {remedy}.")
                    )
    return warnings


def _unignored_folder(project: Project) -> list[str]:
    ignore = project.path / PROJECT_FOLDER / ".gitignore"
    with suppress(OSError, EngrainError):
        if os.path.lexists(ignore) and (ignore.is_symlink() or "*" not in (read_text(ignore) or "").split()):
            return [
                f"{ignore} does not hide its folder from git, and queues and undo copies are unredacted. "
                "Make it a file with the one line `*`."
            ]
    return []


def _count_lines(path: Path) -> int:
    return sum(1 for line in (read_text(path) or "").split("\n") if line.strip())

"""The jobs that the daemon schedules and that commands run by hand. Light to import."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from engrain.core import clock
from engrain.core.errors import DamagedError, EngrainError, explain
from engrain.core.model import Project
from engrain.core.settings import Settings
from engrain.core.source import Source
from engrain.db import backups, cursors, decisions, facts, observations, projects
from engrain.db.engine import Database
from engrain.worker.ingest.run import Ingested, OnProgress, ingest
from engrain.worker.projects import as_stored, identify, keep_out_of_git, remember_worktrees, require_folder
from engrain.worker.registry import queue_sources, sources_for

if TYPE_CHECKING:
    from engrain.worker.upkeep.prune import Pruned

LAST_DAILY = "last-daily"
_SEARCH_SECONDS = 1800


def finish_interrupted(db: Database) -> None:
    if db.dry_run:  # A dry run holds no locks, so what looks interrupted may be under way.
        return
    with db.read() as connection:
        interrupted = decisions.unfinished(connection)
    if interrupted:
        from engrain.worker.decisions.journal import recover

        recover(db)


def collect(
    db: Database,
    project: Project,
    settings: Settings,
    *,
    sources: Iterable[Source] | None = None,
    only: Mapping[str, Collection[str]] | None = None,
    budget: int | None = None,
    on_progress: OnProgress | None = None,
) -> Ingested:
    """Ingest, then make room in the queues that are ours to keep short."""
    finish_interrupted(db)
    if sources is None and project.transcripts and project.path.is_dir():
        from engrain.worker.discovery import claim_removed_worktrees

        project = claim_removed_worktrees(db, project)
    chosen = sources_for(project) if sources is None else list(sources)
    if project.transcripts and budget is None and not db.dry_run:  # Not the daemon, which must stay small.
        from engrain.worker.sessions.mining import keeping_commands

        chosen = list(map(keeping_commands, chosen))
    result = ingest(db, project, settings, chosen, only=only, budget=budget, on_progress=on_progress)
    for source in () if db.dry_run else chosen:
        try:
            _rotate(db, project, source)
            if project.drain and source.cap:
                _drain(db, project, source)
        except DamagedError:
            raise
        except FileNotFoundError:
            continue  # Its producer has just removed it.
        except (OSError, EngrainError) as error:
            result.report(source.name, explain(error))
    return result


def run_consolidation(db: Database, project: Project, settings: Settings) -> int:
    """Returns how many new observations it took in."""
    from engrain.worker.consolidate.gates import return_overridden
    from engrain.worker.consolidate.run import consolidate

    now = clock.now()
    with db.lock(f"project-{project.id}", 600):
        taken = consolidate(db, project, settings, now)
        return_overridden(db, project, now)
        with db.write() as connection:
            projects.change(connection, project, last_run=now)
    if not db.dry_run:
        from engrain.worker.decisions.follow_up import refresh_recall

        refresh_recall(db, project)
        keep_out_of_git(identify(db, remember_worktrees(db, project)))
    return taken


def run_sharing(db: Database) -> None:
    """After candidates have changed in any project: count their lessons across all."""
    from engrain.worker.consolidate.sharing import share_lessons

    with db.lock("sharing", 600):
        share_lessons(db, clock.now())


def run_replays(db: Database, project: Project, settings: Settings, *, afresh: bool = False) -> None:
    """Apart from the consolidation, so that a review need not wait for it."""
    from engrain.worker.consolidate.gates import replay_drafts
    from engrain.worker.decisions.follow_up import compare_listed

    if replay_drafts(db, project, settings, afresh=afresh):
        compare_listed(db, project, clock.now())  # A proven gate may show that an instruction is the cause.


def run_project(db: Database, project: Project, settings: Settings) -> None:
    """For the daemon. It follows the transcripts, so of runs in quick succession only the first searches."""
    from engrain.worker.discovery import look_around

    searches = not project.last_run or _search_period(project.last_run) != _search_period(clock.now())
    if searches:
        look_around(db)
    if (project := as_stored(db, project.id)).enabled:
        collect(db, project, settings, sources=None if searches else queue_sources())
        run_consolidation(db, project, settings)
        run_sharing(db)
        run_replays(db, project, settings)


def next_run(project: Project, settings: Settings) -> datetime | None:
    """When the timer falls due. It runs then only if something is new."""
    since = max(filter(None, (project.last_run, project.enabled_at)), default=None)
    return (
        since + timedelta(seconds=settings.consolidate.interval_seconds)
        if project.enabled and since
        else None
    )


def is_due(project: Project, new: int, settings: Settings, now: datetime) -> bool:
    due = next_run(project, settings)
    if not new or due is None:
        return False
    clock_went_back = due - now > timedelta(seconds=settings.consolidate.interval_seconds + 60)
    return new >= settings.consolidate.threshold or now >= due or clock_went_back


def daily_is_due(db: Database, now: datetime) -> bool:
    with db.read() as connection:
        last: float = facts.get(connection, LAST_DAILY, 0)
    return abs(now.timestamp() - last) >= 86_400


def run_pruning(
    db: Database, project: Project, settings: Settings, now: datetime, *, unattended: bool = False
) -> "Pruned":
    from engrain.worker.upkeep.prune import prune

    require_folder(project)
    with db.read() as connection:
        ungrouped = observations.count_new(connection, project.id)
    # Only grouping tells which are alone, but the daily job must not start a run before its time.
    if ungrouped and (not unattended or is_due(project, ungrouped, settings, now)):
        run_consolidation(db, project, settings)
    return prune(db, project, settings, now, unattended=unattended)


def run_daily(db: Database, settings: Settings, now: datetime) -> None:
    from engrain.worker import discovery
    from engrain.worker.consolidate.gates import return_overridden

    if db.path:
        db.require_intact()  # Or a damaged copy would push out a good one.
        backups.back_up_daily(db.path, now)
    discovery.look_around(db)
    with db.read() as connection:
        enabled = projects.enabled(connection)
    for project in enabled:
        try:
            run_pruning(db, project, settings, now, unattended=True)
            with db.lock(f"project-{project.id}", 600):
                return_overridden(db, project, now)
            run_replays(db, project, settings, afresh=True)
        except DamagedError:
            raise
        except (OSError, EngrainError):
            continue  # `status` reports the project; the others go on.
    run_sharing(db)
    with db.write() as connection:
        facts.put(connection, LAST_DAILY, now.timestamp())


def _search_period(when: datetime) -> float:
    return when.timestamp() // _SEARCH_SECONDS


def _rotate(db: Database, project: Project, source: Source) -> None:
    if not source.tidy:
        return
    with db.lock(f"ingest-{project.id}"):
        with db.read() as connection:
            known = cursors.of_source(connection, project.id, source.name).values()
        source.tidy(project, {Path(cursor.path) for cursor in known if _fully_stored(cursor)})


def _fully_stored(cursor: cursors.Cursor) -> bool:
    try:
        status = Path(cursor.path).stat()
    except OSError:
        return False
    return bool(cursor.fingerprint) and (cursor.inode, cursor.offset) == (str(status.st_ino), status.st_size)


def _drain(db: Database, project: Project, source: Source) -> None:
    from engrain.worker.decisions.journal import commit
    from engrain.worker.decisions.queues import plan_drain

    if any(path.stat().st_size for path in source.find(project)):
        plan = plan_drain(db, project, source, clock.now())
        if plan.edits:
            commit(db, plan, clock.now())

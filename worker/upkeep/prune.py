"""Archiving what has gone stale. Approved rules are never touched."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from engrain.core.model import Candidate, Observation, Project, State
from engrain.core.settings import Settings
from engrain.db import candidates, decisions, housekeeping, observations
from engrain.db.engine import Database
from engrain.db.observations import Stage
from engrain.db.recall_index import forget_old_sessions
from engrain.worker.decisions import snapshots
from engrain.worker.upkeep.relevance import FileHistory

# Old history that was read only now gets this long to find its repeats, and its reviewer.
GRACE = timedelta(days=7)
# How long a decision can be undone, and an archived observation keeps its text.
RETENTION = timedelta(days=90)


@dataclass(frozen=True)
class Pruned:
    observations: list[tuple[Observation, str]]  # Each with the reason.
    candidates: list[Candidate]


def prune(
    db: Database, project: Project, settings: Settings, now: datetime, *, unattended: bool = False
) -> Pruned:
    """When `unattended`, missing files also get the grace period: they may be on another branch."""
    with db.lock(f"project-{project.id}", 600):
        pruned = _stale(db, project, settings, now, unattended)
        with db.write() as connection:
            members = observations.evidence(connection, (candidate.id for candidate in pruned.candidates))
            ids = [o.id for o, _ in pruned.observations] + [o.id for group in members.values() for o in group]
            observations.set_archived(connection, ids, now)
            for candidate in pruned.candidates:
                candidates.set_state(connection, candidate.id, State.ARCHIVED, None)
            expired = [d for d in decisions.done(connection, project.id) if now - d.made_at > RETENTION]
            for decision in expired:
                decisions.remove(connection, decision.id)
            housekeeping.compact(connection, project.id, now, now - RETENTION)
            forget_old_sessions(connection, now)
    if not db.dry_run:
        snapshots.discard([entry for decision in expired for entry in decision.files])
        db.release_space()
    return pruned


def _stale(db: Database, project: Project, settings: Settings, now: datetime, unattended: bool) -> Pruned:
    with db.read() as connection:
        pending = observations.with_candidates(connection, project.id, [Stage.PENDING])
        stored_at = housekeeping.stored_times(connection, project.id)
        owners = candidates.by_id(connection, {owner for _, owner in pending if owner})
    settled = {id_ for id_, stored in stored_at.items() if stored <= (now - GRACE).timestamp()}
    history = FileHistory(project.path)
    lone, gone = [], {}
    for observation, owner in pending:
        candidate = owners.get(owner or "")
        if candidate and (candidate.count > 1 or candidate.ripe):
            continue
        reason = None
        if observation.id in settled and (now - observation.time).days >= settings.prune.observation_days:
            reason = f"seen once, {(now - observation.time).days} days ago"
        elif observation.id in settled or not unattended:
            reason = history.why_irrelevant(observation)
        if reason:
            lone.append((observation, reason))
            gone.update({candidate.id: candidate} if candidate else {})
    fresh = {owner for observation, owner in pending if observation.id not in settled}
    for candidate in owners.values():
        quiet = (now - candidate.last_seen).days >= settings.prune.candidate_days
        if quiet and candidate.id not in fresh and not candidate.rule_id:
            gone[candidate.id] = candidate
    return Pruned(lone, list(gone.values()))

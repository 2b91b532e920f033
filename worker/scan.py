"""A look at what a project's agents keep repeating, in a database that is thrown away."""

from dataclasses import dataclass, replace
from datetime import datetime

from engrain.core.model import UNDECIDED, Candidate, Observation, Project, State, Type, Voice
from engrain.core.settings import Settings
from engrain.db import candidates, cursors, observations, projects, rules, sessions
from engrain.db.engine import Database, open_in_memory
from engrain.db.observations import LIVE
from engrain.worker.consolidate.score import best_first, occurrences
from engrain.worker.ingest.run import OnProgress
from engrain.worker.jobs import collect, run_consolidation
from engrain.worker.sessions.mining import NO_LESSON
from engrain.worker.sessions.unread import unreadable_files


@dataclass(frozen=True)
class Scan:
    sessions: int
    failures: int
    repeats: int  # Occurrences after each lesson's first.
    covered: int  # The failures among those for which there is a rule to propose, or one already.
    unread_prompts: int  # What the person typed, and only a model could make anything of.
    candidates: list[Candidate]
    evidence: dict[str, list[Observation]]
    problems: list[str]
    unreadable: list[str]


def scan(
    known: Database, project: Project, settings: Settings, now: datetime, on_progress: OnProgress | None
) -> Scan:
    """`known` lends the rules that were approved already, and is only read."""
    db = open_in_memory()
    with known.read() as connection:
        approved = rules.of_project(connection, project.id)
    with db.write() as connection:
        here = projects.register(connection, project.path)
        here = projects.change(connection, here, enabled=True, transcripts=True, worktrees=project.worktrees)
        rules.save(connection, here.id, (replace(rule, project_id=here.id) for rule in approved))
    problems = collect(db, here, settings, on_progress=on_progress).problems
    run_consolidation(db, here, settings)
    with db.read() as connection:
        found = candidates.in_states(connection, here.id, UNDECIDED)
        evidence = observations.evidence(connection, (candidate.id for candidate in found))
        everything = observations.in_stages(connection, here.id, LIVE)
        session_count = len(sessions.starts(connection, here.id))
        passed_over = cursors.ignored(connection, here.id).get(NO_LESSON, 0)
    lone = {c.id for c in found if _is_lone_remark(c, evidence[c.id])}
    worded = (c for c in found if c.draft.rule or c.state is State.DOCUMENTED)
    return Scan(
        session_count,
        failures=_failures(everything),
        repeats=sum(candidate.count - 1 for candidate in found),
        covered=sum(_failures(evidence[c.id]) - (evidence[c.id][0].type is Type.ERROR) for c in worded),
        unread_prompts=passed_over + len(lone),
        candidates=best_first(
            (c for c in found if c.state is not State.DOCUMENTED and c.id not in lone), now
        ),
        evidence=evidence,
        problems=problems,
        unreadable=unreadable_files(db, here),
    )


def _is_lone_remark(candidate: Candidate, evidence: list[Observation]) -> bool:
    overheard = all(observation.voice is Voice.OVERHEARD for observation in evidence)
    return overheard and candidate.count == 1 and candidate.state is State.WATCHING


def _failures(found: list[Observation]) -> int:
    return occurrences(observation for observation in found if observation.type is Type.ERROR)

"""A look at what the agents keep repeating in some projects, in a database that is thrown away."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.model import UNDECIDED, Candidate, Observation, Project, State, Type, Voice
from engrain.core.settings import Settings
from engrain.db import candidates, cursors, observations, projects, rules, sessions
from engrain.db.engine import Database, open_in_memory
from engrain.db.observations import LIVE
from engrain.worker.consolidate import inbox
from engrain.worker.consolidate.score import best_first, occurrences
from engrain.worker.ingest.run import OnProgress, ingest
from engrain.worker.jobs import collect, run_consolidation, run_sharing
from engrain.worker.registry import all_sources, sources_for
from engrain.worker.rulebook import rules_from_around
from engrain.worker.sessions.mining import NO_LESSON
from engrain.worker.sessions.unread import unreadable_files


@dataclass(frozen=True)
class Scanned:
    project: Project
    sessions: int
    repeats: int  # Occurrences after each lesson's first.
    failures: int
    unread_prompts: int  # What the person typed, and only a model could make anything of.


@dataclass(frozen=True)
class Scan:
    projects: list[Scanned]  # Those with most repeats first.
    covered: int  # The repeated failures for which there is a rule to propose, or one already.
    candidates: list[Candidate]
    evidence: dict[str, list[Observation]]
    seen_in: dict[str, list[Project]]
    problems: list[str]
    unreadable: list[str]
    unplaced: int = 0  # Sessions that can be read, and name no folder.

    def total(self, figure: str) -> int:
        return sum(getattr(scanned, figure) for scanned in self.projects)


def scan(
    known: Database,
    chosen: Sequence[Project],
    settings: Settings,
    now: datetime,
    on_progress: Callable[[int], OnProgress | None],
    unplaced: Mapping[str, Sequence[str]] | None = None,
) -> Scan:
    """`known` lends the approved rules, and is only read. `on_progress` gets each project's position.

    The `unplaced` transcripts of each agent are only counted.
    """
    with closing(open_in_memory()) as db:
        read, problems = [], []
        for position, project in enumerate(chosen):
            here = _copy(known, db, project)
            try:
                tell = on_progress(position)
                problems += collect(db, here, settings, sources=sources_for(here), on_progress=tell).problems
            except EngrainError as error:  # One bad project does not stop the others.
                problems.append(str(error))
                continue
            run_consolidation(db, here, settings)
            read.append(here)
        run_sharing(db)
        found = _findings(db, {project.id: project for project in read}, problems, now)
        return _with_unplaced(found, db, read, unplaced, settings) if unplaced else found


def _with_unplaced(
    found: Scan,
    db: Database,
    read: Sequence[Project],
    unplaced: Mapping[str, Sequence[str]],
    settings: Settings,
) -> Scan:
    """Those that no project took are read as if for one that holds every folder."""
    with db.write() as connection:
        taken = {
            path for p in read for name in unplaced for path, _ in cursors.stamps(connection, p.id, name)
        }
        anywhere = replace(projects.register(connection, Path("/")), transcripts=True)
    left = {name: [path for path in paths if path not in taken] for name, paths in unplaced.items()}
    problems = ingest(db, anywhere, settings, [all_sources()[name] for name in left], only=left).problems
    with db.read() as connection:
        held = len(sessions.starts(connection, anywhere.id))
    unreadable = sorted([*found.unreadable, *unreadable_files(db, anywhere)])
    return replace(found, problems=[*found.problems, *problems], unreadable=unreadable, unplaced=held)


def _copy(known: Database, db: Database, project: Project) -> Project:
    with known.read() as connection:
        approved = rules.of_project(connection, project.id)
    approved += (rule for around in rules_from_around(known, project).values() for rule in around)
    with db.write() as connection:
        here = projects.register(connection, project.path)
        same = {"worktrees": project.worktrees, "remote": project.remote}
        here = projects.change(connection, here, enabled=True, transcripts=True, **same)
        rules.save(connection, here.id, (replace(r, project_id=r.project_id and here.id) for r in approved))
    return here


def _findings(db: Database, read: dict[int, Project], problems: list[str], now: datetime) -> Scan:
    with db.read() as connection:
        stored = [one for id_ in read for one in candidates.in_states(connection, id_, UNDECIDED)]
        found = inbox.once_each(connection, stored)
        evidence = inbox.whole_evidence(connection, found)
        seen_in = {one.id: [read[id_] for id_ in inbox.project_ids(connection, one)] for one in found}
        lone = {one.id: one.project_id for one in found if _is_lone_remark(one, evidence[one.id])}
        repeats, remarks = Counter[int](), Counter(lone.values())
        for one in stored:  # The first occurrence of a shared lesson is the only one that repeats nothing.
            repeats[one.project_id] += one.count - (one.id in evidence)
        scanned = [
            Scanned(
                project,
                len(sessions.starts(connection, id_)),
                repeats[id_],
                _failures(observations.in_stages(connection, id_, LIVE)),
                cursors.ignored(connection, id_).get(NO_LESSON, 0) + remarks[id_],
            )
            for id_, project in read.items()
        ]
    worded = (c for c in found if c.draft.rule or c.state is State.DOCUMENTED)
    shown = best_first((c for c in found if c.state is not State.DOCUMENTED and c.id not in lone), now)
    return Scan(
        sorted(scanned, key=lambda one: (-one.repeats, -one.sessions)),
        covered=sum(_failures(evidence[c.id]) - (evidence[c.id][0].type is Type.ERROR) for c in worded),
        candidates=sorted(shown, key=lambda candidate: candidate.state is not State.READY),
        evidence=evidence,
        seen_in=seen_in,
        problems=problems,
        unreadable=sorted({path for project in read.values() for path in unreadable_files(db, project)}),
    )


def _is_lone_remark(candidate: Candidate, evidence: list[Observation]) -> bool:
    overheard = all(observation.voice is Voice.OVERHEARD for observation in evidence)
    return overheard and candidate.count == 1 and candidate.state is State.WATCHING


def _failures(found: list[Observation]) -> int:
    return occurrences(observation for observation in found if observation.type is Type.ERROR)

"""One lesson in several projects: counted together, and offered once.

Each project keeps its own candidate, made of its own evidence, and they are only linked. What they say
together (`worker.consolidate.inbox`) is never stored, so a model at work on one project sees no other's.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from typing import TypeVar

from sqlalchemy import Connection

from engrain.core.agents import AGENTS
from engrain.core.errors import BusyError
from engrain.core.faults import UNMATCHED_GLOB
from engrain.core.gates import runs
from engrain.core.model import OPEN, Candidate, Draft, KnownRule, Observation, Project, State, Type, Voice
from engrain.core.shell import steps
from engrain.db import candidates, observations, projects, rules, separations
from engrain.db.engine import Database
from engrain.db.recall_index import EVERY_PROJECT
from engrain.worker.compare.index import RuleIndex
from engrain.worker.consolidate.build import Builder
from engrain.worker.consolidate.drafting.draft import draft
from engrain.worker.consolidate.drafting.gates import draft_gate
from engrain.worker.consolidate.drafting.remedies import remedy
from engrain.worker.consolidate.grouping.group import group
from engrain.worker.consolidate.regroup import Regrouping, new_builder, store
from engrain.worker.consolidate.score import READY_OCCURRENCES
from engrain.worker.sessions.failures import FailureKind, diagnose

# Another tool's queue feeds that tool's files in its own project.
_SOURCES = (*AGENTS, "queue")
_SAMPLE = 10  # Of each candidate's evidence.
_CANDIDATES = 300  # Of each project: those that are shared already, and the most recent.
_LONE = 200  # The newest of a project's observations that are in no candidate.


@dataclass(eq=False)
class _Part:
    """One project's share in a lesson: a candidate, or an observation that has none."""

    project: Project
    candidate: Candidate | None
    sample: list[Observation]

    @cached_property
    def draft(self) -> Draft:
        return self.candidate.draft if self.candidate else draft(self.sample)

    @property
    def count(self) -> int:
        return (self.candidate or self.sample[0]).count

    @property
    def is_failure(self) -> bool:
        return all(seen.type is Type.ERROR and seen.error for seen in self.sample)

    @property
    def is_open(self) -> bool:
        return self.candidate is None or self.candidate.state in OPEN


_T = TypeVar("_T")
_Lesson = Sequence[_Part]
_BuilderOf = Callable[[Project], Builder]


def share_lessons(db: Database, now: datetime) -> None:
    """Link the candidates of the enabled projects. Hold no lock."""
    with db.read() as connection:
        owners = {project.id: project for project in projects.every(connection)}
        enabled = [project for project in owners.values() if project.enabled]
        parts = list(_parts(connection, enabled)) if len(enabled) > 1 else []
        linked = candidates.linked(connection)
        apart = {pair for project in enabled for pair in separations.of_project(connection, project.id)}
    builder_of = cache(lambda project: new_builder(db, project))
    alike = (_without_split_off(one, apart) for one in (*_same_failures(parts), *_same_words(parts)))
    lessons = list(filter(_spans_projects, alike))
    names: set[str] = set()
    for lesson in lessons:
        for part, candidate in _joined(builder_of, lesson, names):
            _save(db, part, candidate, now)
    kept = {part.candidate.id for lesson in lessons for part in lesson if part.candidate}
    for candidate in (c for c in linked if c.id not in kept and c.state in OPEN and not c.rule_id):
        part = _Part(owners[candidate.project_id], candidate, [])
        members, alone = _evidence(db, part), replace(candidate, shared=None, ripe=False)
        _save(db, part, builder_of(part.project).candidate(members, alone) if members else alone, now)
    _spread_imported_dismissals(db, enabled, linked, now)


def _parts(connection: Connection, enabled: Sequence[Project]) -> Iterator[_Part]:
    for_all = {rule.id for rule in rules.of_project(connection, EVERY_PROJECT) if rule.active}
    for project in enabled:
        every = candidates.in_states(connection, project.id, [*OPEN, State.APPROVED, State.DISMISSED])
        every.sort(key=lambda one: (bool(one.shared), one.last_seen, one.id), reverse=True)
        for one in every[:_CANDIDATES]:
            if one.state in OPEN:  # One that the project's own rules speak of is that project's matter.
                takes_part = not (one.rule_id or one.broken or one.citations)
            else:  # What was decided for all projects also holds for the next.
                takes_part = one.rule_id in for_all if one.state is State.APPROVED else bool(one.shared)
            sample = observations.newest_of(connection, one.id, _SAMPLE) if takes_part else []
            if sample and all(seen.source in _SOURCES for seen in sample):
                yield _Part(project, one, sample)
        for lone in observations.lone(connection, project.id, _SOURCES, _LONE):
            yield _Part(project, None, [lone])


def _same_failures(parts: Sequence[_Part]) -> Iterator[_Lesson]:
    refused = defaultdict[str | None, list[_Part]](list)
    for part in (part for part in parts if part.is_failure):
        refused[_of_most(list(map(_refusal, part.sample)))].append(part)
    others = refused.pop(None, [])
    yield from refused.values()
    groups = group([seen for part in others for seen in part.sample])
    number_of = {seen.id: number for number, members in enumerate(groups) for seen in members}
    alike = defaultdict[int | None, list[_Part]](list)
    for part in others:
        alike[_of_most([number_of.get(seen.id) for seen in part.sample])].append(part)
    alike.pop(None, None)
    for same in filter(_spans_projects, alike.values()):
        yield from _by_fix(same)


def _of_most(values: list[_T]) -> _T | None:
    """A model may file several failures under one lesson, and one stray among them must link nothing."""
    usual = max(values, key=values.count)
    return usual if values.count(usual) * 2 > len(values) else None


def _refusal(seen: Observation) -> str | None:
    """What the shell or a program refused, if it would in any project. Subcommands may be a project's own."""
    if UNMATCHED_GLOB in seen.error:
        return UNMATCHED_GLOB
    found = diagnose(seen.command, seen.error, True)
    if not found or found.kind is not FailureKind.USAGE or not found.certain:
        return None
    if re.search(r"(?i)command\b|invalid choice", found.line):
        return None
    given = (step.program for step in steps(seen.command) if found.subject in " ".join(step.words[1:]))
    return f"{next(given, '')} {found.subject or found.line}"


def _by_fix(same: _Lesson) -> list[list[_Part]]:
    """One failure is one lesson only if one fix cures it: two projects may lack `python` for two reasons."""
    by_fix = defaultdict[str, list[_Part]](list)
    for part in same:
        fixes = (remedy(seen.command, seen.error, seen.resolution) for seen in part.sample if seen.resolution)
        keys = sorted(fix.key for fix in fixes if fix)
        by_fix[max(keys, key=keys.count, default="")].append(part)
    unfixed, fixed = by_fix.pop("", []), list(by_fix.values())
    if len(fixed) == 1 and _spans_projects(fixed[0]):
        return [fixed[0] + unfixed]
    return fixed or [unfixed]


def _same_words(parts: Sequence[_Part]) -> Iterator[_Lesson]:
    said = sorted((part for part in parts if not part.is_failure), key=lambda part: -part.count)
    left = {str(number): part for number, part in enumerate(said) if part.draft.rule}
    index = RuleIndex([KnownRule(part.draft.lesson, id=number) for number, part in left.items()])
    while left:
        first = left.pop(next(iter(left)))
        yield [first, *(left.pop(id_) for id_ in index.same_as(first.draft.lesson) if id_ in left)]


def _without_split_off(lesson: _Lesson, apart: set[tuple[int, int]]) -> _Lesson:
    """What a reviewer took out of a group does not come back by way of another project."""
    ids = {seen.id for part in lesson for seen in part.sample}
    gone = {leaving for leaving, staying in apart if staying in ids}
    return [part for part in lesson if not any(seen.id in gone for seen in part.sample)]


def _spans_projects(lesson: _Lesson) -> bool:
    """What two clones of one repository both say is still about that repository."""
    return len({part.project.remote or part.project.id for part in lesson}) > 1


def _joined(builder_of: _BuilderOf, lesson: _Lesson, names: set[str]) -> Iterator[tuple[_Part, Candidate]]:
    """The undecided parts, as they should be stored. `names` are those that other lessons have."""
    decided = next((part.candidate for part in lesson if not part.is_open), None)
    own = {
        part: candidate
        for part in lesson
        if part.is_open
        and (candidate := part.candidate or builder_of(part.project).candidate(part.sample, None, part.draft))
        and candidate.state in OPEN
    }
    if decided:
        name = decided.shared or decided.id
        for part, candidate in own.items():
            if decided.state is State.APPROVED or not _was_asked_for(part.sample):
                yield part, replace(candidate, state=decided.state, rule_id=decided.rule_id, shared=name)
    elif _spans_projects(list(own)):
        known = (*sorted(filter(None, (c.shared for c in own.values()))), *(c.id for c in own.values()))
        names.add(name := next((name for name in known if name not in names), known[-1]))
        is_worded = any(part.draft.rule or part.sample[0].source not in AGENTS for part in own)
        recurs = is_worded and sum(part.count for part in own) >= READY_OCCURRENCES
        ripe = recurs or any(candidate.ripe for candidate in own.values())
        common = draft_gate([seen for part in own for seen in part.sample])
        for part, candidate in own.items():
            fits = (
                common
                and not candidate.draft.sensitive
                and any(runs(common.on, o.command) for o in part.sample)
            )
            gate = candidate.gate or (common if fits else None)
            state = State.READY if ripe else State.WATCHING
            yield part, replace(candidate, shared=name, ripe=ripe, state=state, gate=gate)


def _spread_imported_dismissals(
    db: Database, enabled: Sequence[Project], linked: Sequence[Candidate], now: datetime
) -> None:
    """A dismissal for all projects that came from another machine has no evidence, only its words."""
    imported = [
        KnownRule(c.draft.lesson, id=c.id) for c in linked if c.state is State.DISMISSED and not c.count
    ]
    if not imported:
        return
    index, owners = RuleIndex(imported), {project.id: project for project in enabled}
    with db.read() as connection:
        waiting = [c for id_ in owners for c in candidates.in_states(connection, id_, OPEN) if not c.rule_id]
    refused = {c.shared or c.id: id_ for c in waiting for id_ in index.same_as(c.draft.lesson)}
    for one in (one for one in waiting if (one.shared or one.id) in refused):
        part = _Part(owners[one.project_id], one, [])
        if not _was_asked_for(_evidence(db, part)):
            _save(db, part, replace(one, state=State.DISMISSED, shared=refused[one.shared or one.id]), now)


def _was_asked_for(evidence: Sequence[Observation]) -> bool:
    """A request outweighs a dismissal that was made elsewhere."""
    return any(seen.voice is Voice.REQUEST for seen in evidence)


def _evidence(db: Database, part: _Part) -> list[Observation]:
    with db.read() as connection:
        return observations.evidence(connection, [c.id])[c.id] if (c := part.candidate) else part.sample


def _save(db: Database, part: _Part, candidate: Candidate | None, now: datetime) -> None:
    """A project that is busy or has changed is left out: its own run ends in another of these."""
    if candidate == part.candidate:
        return
    with suppress(BusyError), db.lock(f"project-{part.project.id}", 0):
        members = _evidence(db, part)
        with db.write() as connection:
            if _is_unchanged(connection, part):
                store(connection, [Regrouping(members, candidate, was=part.candidate)], now)


def _is_unchanged(connection: Connection, part: _Part) -> bool:
    if part.candidate:
        return list(candidates.by_id(connection, [part.candidate.id]).values()) == [part.candidate]
    return [owner for _, owner in observations.by_id(connection, [part.sample[0].id])] == [None]

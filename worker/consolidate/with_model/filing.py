"""Storing the lessons that a model found as candidates, in place of what was grouped offline."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from engrain.core.model import Candidate, Draft, Observation, State, Voice
from engrain.db import candidates, neighbours, observations
from engrain.db.observations import Stage
from engrain.worker.consolidate.build import Builder
from engrain.worker.consolidate.grouping.group import index_terms
from engrain.worker.consolidate.regroup import Regrouping, is_closed, is_spent, store
from engrain.worker.consolidate.with_model.lessons import Lesson

# A lesson that cites this share of what the model saw of an offline group takes over the whole group.
_TELLING_SHARE = 1 / 3


def file_lessons(
    connection: Connection,
    builder: Builder,
    lessons: Sequence[Lesson],
    seen: Collection[Observation],
    rejected: Collection[Observation],
    now: datetime,
) -> None:
    """`seen`: the stored observations that the model was shown. `rejected`: those that teach nothing.

    The caller holds the project's lock, but did not while the model answered, so all is read again here.
    """
    filing = _Filing(connection, builder, lessons, seen, now)
    for lesson in sorted(lessons, key=lambda lesson: -len(lesson.members)):
        filing.add(lesson)
    filing.finish(rejected)


class _Filing:
    def __init__(
        self,
        connection: Connection,
        builder: Builder,
        lessons: Sequence[Lesson],
        seen: Collection[Observation],
        now: datetime,
    ) -> None:
        self._connection, self._builder, self._now = connection, builder, now
        self._owners = {o.id: owner for o, owner in observations.by_id(connection, (o.id for o in seen))}
        self._seen = Counter(self._owners.values())
        named = (id_ for lesson in lessons for id_ in (lesson.known, *lesson.opposed))
        found = candidates.by_id(connection, filter(None, {*named, *self._seen}))
        self._candidates = {id_: c for id_, c in found.items() if not is_spent(c, builder.rulebook)}
        self._members = observations.evidence(connection, self._candidates)
        self._placed: set[int] = set()

    def add(self, lesson: Lesson) -> None:
        cited = Counter(self._owners.get(member.id) for member in lesson.members)
        groups = [self._candidates[id_] for id_ in cited if id_ in self._candidates]
        absorbed = [
            c for c in groups if self._is_guess(c) and cited[c.id] >= self._seen[c.id] * _TELLING_SHARE
        ]
        decided = (c for c in groups if is_closed(c) and 2 * cited[c.id] > len(lesson.members))
        was = self._candidates.get(lesson.known or "") or next(decided, None)
        # Of the offline groups, the largest keeps its id, since the person may have been told of it.
        heir = was or max(absorbed, key=lambda candidate: (candidate.count, candidate.id), default=None)
        joining = [member for member in lesson.members if self._may_move(member, heir)]
        if not joining or self._is_overruled(lesson, joining + self._members[was.id if was else ""]):
            return
        joining = self._stored(joining)
        self._placed.update(member.id for member in joining)
        self._take_from_owners(joining)
        merged = {c.id: c for c in (heir, *absorbed) if c}
        staying = {member.id: member for id_ in merged for member in self._members.pop(id_, ())}
        members = list((staying | {member.id: replace(member, placed=True) for member in joining}).values())
        if candidate := self._built(lesson, members, heir):
            gone = [self._candidates.pop(id_) for id_ in merged if id_ != candidate.id]
            store(self._connection, [Regrouping(members, candidate, gone, heir)], self._now)
            self._candidates[candidate.id], self._members[candidate.id] = candidate, members
            self._owners.update((member.id, candidate.id) for member in members)
            observations.place(self._connection, (member.id for member in joining))

    def finish(self, rejected: Collection[Observation]) -> None:
        """Take out what teaches nothing, and count again the candidates that lost members."""
        leaving = [o for o in rejected if o.voice is not Voice.REQUEST and self._may_move(o, None)]
        self._take_from_owners(leaving)
        observations.assign(self._connection, ((None, Stage.PENDING, o.id) for o in leaving))
        observations.place(self._connection, (o.id for o in leaving))
        for was in self._candidates.values():
            members = self._members[was.id]
            if sum(member.count for member in members) < was.count and not is_closed(was):
                candidate = self._builder.candidate(members, was) if members else None
                store(self._connection, [Regrouping(members, candidate, was=was)], self._now)

    def _built(self, lesson: Lesson, members: list[Observation], was: Candidate | None) -> Candidate | None:
        if was is None and (rule := self._builder.rulebook.rules.get(lesson.known or "")):
            # Its rule came from no candidate, and needs one to be counted against.
            built = self._builder.candidate(members, None, Draft(rule.title, rule.text, rule.confidence))
            was = built and replace(built, state=State.APPROVED, rule_id=rule.id, matches=())
        draft = (
            None
            if was and is_closed(was)
            else lesson.draft or (was.draft if was and was.draft.model else None)
        )
        if draft:
            draft = replace(draft, lasting=lesson.lasting or bool(was and was.draft.lasting))
        return self._builder.candidate(members, was, draft)

    def _is_overruled(self, lesson: Lesson, members: list[Observation]) -> bool:
        """Where the person reversed themselves, the later word wins and the earlier stops counting."""
        rivals = [self._candidates[id_] for id_ in lesson.opposed if id_ in self._candidates]
        rivals = [
            rival for rival in rivals if rival.id != lesson.known and rival.state is not State.DISMISSED
        ]
        if any(rival.last_seen > max(member.time for member in members) for rival in rivals):
            return True
        # A rule that was approved stays. Review shows the conflict, and the person decides.
        for rival in (rival for rival in rivals if not is_closed(rival)):
            observations.set_archived(
                self._connection, (o.id for o in self._members.pop(rival.id)), self._now
            )
            candidates.set_state(self._connection, self._candidates.pop(rival.id).id, State.ARCHIVED, None)
        return False

    def _is_guess(self, candidate: Candidate) -> bool:
        return not (is_closed(candidate) or any(member.placed for member in self._members[candidate.id]))

    def _may_move(self, member: Observation, home: Candidate | None) -> bool:
        """An observation counts once, and stays where a person's decision put it."""
        if not member.id:
            return True
        if member.id not in self._owners or member.id in self._placed:
            return False
        owner = self._candidates.get(self._owners[member.id] or "")
        return owner is None or owner is home or not is_closed(owner)

    def _take_from_owners(self, members: Sequence[Observation]) -> None:
        ids = {member.id for member in members}
        for owner in {self._owners.get(id_) or "" for id_ in ids} & self._candidates.keys():
            self._members[owner] = [member for member in self._members[owner] if member.id not in ids]

    def _stored(self, members: Sequence[Observation]) -> list[Observation]:
        project_id, new = self._builder.project.id, [member for member in members if not member.id]
        observations.store(self._connection, project_id, ((member, 0) for member in new), self._now)
        stored = [
            observation
            for member in new
            for observation, _ in observations.by_key(
                self._connection, project_id, member.source, [member.key]
            )
        ]
        neighbours.index(self._connection, ((member.id, index_terms(member)) for member in stored))
        return [member for member in members if member.id] + stored

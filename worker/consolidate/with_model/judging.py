"""A model's verdicts on the ready candidates: which repeat a rule that stands, and which contradict one."""

from dataclasses import replace

from engrain.core import clock
from engrain.core.model import Candidate, Match, Project, Relation, State
from engrain.db import candidates
from engrain.worker.compare.with_model import relations
from engrain.worker.consolidate.build import Builder
from engrain.worker.model.asking import Model
from engrain.worker.rulebook import read_rulebook


def judge_candidates(model: Model, project: Project) -> None:
    """Put the model's verdicts on the ready candidates, or raise ModelError. Hold no lock."""
    db = model.db
    with db.read() as connection:
        ready = sorted(
            candidates.in_states(connection, project.id, [State.READY]), key=lambda c: c.draft.lesson
        )
    if not ready:
        return
    found = relations(model, [c.draft.lesson for c in ready], read_rulebook(db, project).known)
    with db.lock(f"project-{project.id}", 600):
        builder = Builder(project, read_rulebook(db, project), set())
        with db.read() as connection:
            stored = candidates.by_id(connection, [candidate.id for candidate in ready])
        judged = [
            builder.compared(_with_verdicts(candidate, matches, model.label))
            for candidate, matches in zip(ready, found, strict=True)
            if stored.get(candidate.id) == candidate
        ]
        with db.write() as connection:
            candidates.save(connection, (c for c in judged if c != stored[c.id]), clock.now())


def _with_verdicts(candidate: Candidate, matches: list[Match], label: str) -> Candidate:
    """A guess that the model overruled stays as merely related, so that it is not made again."""
    upheld = {match.rule for match in matches}
    overruled = (
        Match(match.rule, Relation.RELATED, match.similarity, model=label)
        for match in candidate.matches
        if match.rule not in upheld and (match.model or match.relation is not Relation.RELATED)
    )
    return replace(candidate, matches=(*matches, *overruled))

"""The rules that apply to a task, and why: the hook's own judgement, for the command line and MCP."""

from dataclasses import dataclass
from pathlib import Path

from engrain.core.model import Project, Scope
from engrain.db import recall_index as index
from engrain.db.engine import Database
from engrain.worker.delivery.context import MOST_RULES
from engrain.worker.delivery.place import enclosing_projects
from engrain.worker.delivery.prepare import prepare_recall
from engrain.worker.delivery.ranking import judge


@dataclass(frozen=True)
class Recalled:
    id: str  # For text that is not one of our rules, a digest of its words.
    text: str
    scope: Scope
    path: Path | None
    confidence: float
    why: str
    score: float


def recall(db: Database, project: Project, text: str, limit: int = MOST_RULES) -> list[Recalled]:
    """Best first, whatever a session may have been given already. It does not count as a delivery."""
    prepare_recall(db, project)
    with db.read() as connection:
        driver = index.driver_of(connection)
        verdicts = [
            v for v in judge(driver, project.id, text) if project.enabled or v.entry.scope != Scope.PROJECT
        ]
        for outer in enclosing_projects(driver, str(project.path)):
            verdicts += [v for v in judge(driver, outer, text) if v.entry.scope == Scope.PERSONAL]
        return [
            Recalled(
                verdict.entry.rule_id,
                verdict.entry.text,
                Scope(verdict.entry.scope),
                next((Path(place.path) for place in index.places(driver, verdict.entry) if place.path), None),
                round(verdict.entry.confidence, 2),
                "; ".join(verdict.reasons),
                round(verdict.score, 2),
            )
            for verdict in verdicts[:limit]
        ]

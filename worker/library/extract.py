"""Phase 1: material to observations, each redacted and with a reference to where it was found."""

from collections import Counter
from dataclasses import dataclass, field

from engrain.core.errors import EngrainError, explain
from engrain.core.model import Observation, Project
from engrain.core.settings import Settings
from engrain.worker.library.material import Material, documents
from engrain.worker.library.readers import READERS
from engrain.worker.library.readers.base import parts_of
from engrain.worker.scrub import safe, scrub
from engrain.worker.sources.base import Reading


@dataclass
class Extracted:
    observations: list[Observation] = field(default_factory=list)
    ignored: Counter[str] = field(default_factory=Counter)  # By reason.
    problems: list[str] = field(default_factory=list)
    documents: int = 0


def extract(project: Project, settings: Settings, material: Material) -> Extracted:
    result = Extracted()
    reading = Reading(project, project.path, observations=result.observations, ignored=result.ignored)
    for document in documents(project.path, material, result.problems):
        result.documents += 1
        try:
            READERS[material.kind].read(document, reading)
        except EngrainError as error:
            if document.chosen:
                raise
            result.problems.append(explain(error))
    for observation in result.observations:
        observation.source, observation.origin = material.kind, safe(observation.origin)
        scrub(observation, settings.capture.excerpt_chars)
    return result


def fault(observation: Observation) -> str:
    """What keeps an observation from the next phase, if anything."""
    if not observation.origin:
        return "it has no source"
    return "" if parts_of(observation) or observation.error else "no text is left of it"

"""Groups that a reviewer may want to merge with the one in hand."""

from collections import defaultdict
from collections.abc import Sequence

from engrain.core.model import Observation, Project
from engrain.db import neighbours as nearby
from engrain.db import observations
from engrain.db.engine import Database
from engrain.db.observations import Stage
from engrain.worker.consolidate.grouping.group import index_terms, neighbours
from engrain.worker.consolidate.run import LOOK_AT_ALL

_SEARCHED_FROM = 10


def suggest_merges(db: Database, project: Project, members: Sequence[Observation]) -> list[list[Observation]]:
    with db.read() as connection:
        if observations.counts(connection, project.id)[Stage.PENDING] <= LOOK_AT_ALL:
            found = observations.with_candidates(connection, project.id, [Stage.PENDING])
        else:
            searches = (index_terms(member) for member in members[-_SEARCHED_FROM:])
            ids = {near for terms in searches for near in nearby.nearest(connection, project.id, terms)}
            found = observations.by_id(connection, ids, [Stage.PENDING])
    own = {member.id for member in members}
    groups = defaultdict(list)
    for observation, owner in found:
        if observation.id not in own:
            groups[owner or observation.id].append(observation)
    others = list(groups.values())
    return [others[number] for number in neighbours(members, others, limit=5)]

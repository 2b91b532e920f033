"""A model classifies pending observations, and says which of their groups teach one lesson."""

from collections import defaultdict
from dataclasses import replace

from engrain.core.model import Observation, Project, Voice
from engrain.core.settings import Settings
from engrain.db import candidates, categories, observations
from engrain.db.observations import Stage
from engrain.worker.assist.asking import Model
from engrain.worker.assist.questions import SORT, Sorting, describe
from engrain.worker.assist.vetting import is_sensitive
from engrain.worker.consolidate.group import neighbours
from engrain.worker.consolidate.regroup import join

_RECENT_GROUPS = 300
_COMPANIONS = 15  # Groups that were sorted before, sent again so that the new ones can join them.
_LARGEST_CLUSTER = 6  # A weak model calls everything the same.


def sort_observations(model: Model, project: Project, settings: Settings) -> None:
    groups = _recent_groups(model, project)
    items = [describe(group[0], settings.capture.excerpt_chars) for group in groups]
    unasked = model.unasked(SORT, items)
    new, earlier = unasked[: SORT.batch], sorted(set(range(len(groups))) - set(unasked))
    if not new or len(groups) < 2:
        return
    others = [groups[n] for n in earlier]
    near = [earlier[found] for n in new for found in neighbours(groups[n], others, 1)] if others else []
    batch = new + list(dict.fromkeys(near + earlier))[:_COMPANIONS]
    answers = model.ask(SORT, [items[n] for n in batch])
    lasting = {item: answer for item, answer in answers.items() if answer.category != "one-off"}
    with model.db.write() as connection:
        for item, answer in lasting.items():
            categories.fill(connection, (o.id for o in groups[batch[item]]), answer.category)
    for cluster in _clusters(lasting):
        joined = join(model.db, project, [groups[batch[item]][0].id for item in cluster], model.now)
        if joined:
            doubts = (*joined.draft.doubts, f"grouped by {model.label}")
            with model.db.write() as connection:
                candidates.save(
                    connection, [replace(joined, draft=replace(joined.draft, doubts=doubts))], model.now
                )


def _recent_groups(model: Model, project: Project) -> list[list[Observation]]:
    """Each undecided candidate's observations, and each lone one, newest first."""
    with model.db.read() as connection:
        pending = observations.with_candidates(connection, project.id, [Stage.PENDING])
    groups: dict[str | int, list[Observation]] = defaultdict(list)
    for observation, candidate_id in pending:
        groups[candidate_id or observation.id].append(observation)
    newest = sorted(groups.values(), key=lambda group: -max(o.id for o in group))[:_RECENT_GROUPS]
    return [
        group
        for group in newest
        if not is_sensitive(group[0]) and all(o.voice is not Voice.REQUEST for o in group)
    ]


def _clusters(answers: dict[int, Sorting]) -> list[list[int]]:
    cluster_of = {item: frozenset([item]) for item in answers}
    for item, answer in answers.items():
        if answer.same_as is not None and answer.same_as in answers:
            merged = cluster_of[item] | cluster_of[answer.same_as]
            cluster_of.update(dict.fromkeys(merged, merged))
    return sorted(
        sorted(cluster) for cluster in set(cluster_of.values()) if 1 < len(cluster) <= _LARGEST_CLUSTER
    )

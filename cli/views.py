"""Observations, candidates and rules as JSON. Scripts rely on these keys: add, but never remove."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from engrain.core.model import Candidate, Gate, Match, Observation, Project, Relation, Rule, confidence_level
from engrain.worker.consolidate.score import score

Json = dict[str, Any]


def observation_json(observation: Observation) -> Json:
    texts = ("text", "command", "error", "resolution", "context", "category")
    return {
        "id": str(observation.id),
        "source_id": observation.source_id,
        "type": observation.type,
        **{name: getattr(observation, name) or None for name in texts},
        "files": observation.files,
        "session": observation.session,
        "timestamp": observation.timestamp,
        "count": observation.count,
        "source": observation.source,
        "origin": observation.origin or None,
    }


def matches_json(matches: Iterable[Match]) -> Json:
    keys = {Relation.DUPLICATE: "duplicates", Relation.CONFLICT: "conflicts", Relation.RELATED: "related"}
    found: Json = {key: [] for key in keys.values()}
    for match in matches:
        found[keys[match.relation]].append(
            {"text": match.rule.text, "path": match.rule.path, "id": match.rule.id}
        )
    return found


def gate_json(gate: Gate | None) -> Json | None:
    if not gate:
        return None
    return {"on": gate.on, "unless_ran": gate.unless_ran, "replay": gate.replay and vars(gate.replay)}


def candidate_json(
    candidate: Candidate, evidence: Sequence[Observation], seen_in: Sequence[Project], now: datetime
) -> Json:
    draft = candidate.draft
    return {
        "id": candidate.id,
        "project": seen_in[0].path,
        "projects": [project.path for project in seen_in],
        "state": candidate.state,
        "title": draft.title,
        "rule": draft.rule,
        "type": candidate.type,
        "rule_type": draft.rule_type,
        "globs": draft.globs,
        "count": candidate.count,
        "sessions": candidate.sessions,
        "score": score(candidate, now),
        "confidence": round(draft.confidence, 2),
        "confidence_level": confidence_level(draft.confidence),
        "doubts": draft.doubts,
        "sensitive": bool(draft.sensitive),
        "model": draft.model or None,
        "rule_id": candidate.rule_id,
        "gate": gate_json(candidate.offered_gate),
        "broken": candidate.broken,
        "citations": list(map(vars, candidate.citations)),
        "last_seen": candidate.last_seen,
        "sources": sorted({observation.source for observation in evidence}),
        **matches_json(candidate.matches),
        "evidence": [observation_json(observation) for observation in evidence],
    }


def rule_json(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "text": rule.text,
        "title": rule.title,
        "scope": rule.scope,
        "path": rule.path,
        "paths": list(dict.fromkeys(rule.places.values())),
        "confidence": round(rule.confidence, 2),
        "type": rule.type,
        "category": rule.category or None,
        "domain": rule.domain or None,
        "globs": rule.globs,
        "always": rule.always,
        "gate": gate_json(rule.gate),
        "approved_at": rule.approved_at,
    }

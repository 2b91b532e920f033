"""Rules as JSON Lines, out and in. What comes in goes through the same checks as any approval."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engrain.core.edits import one_after_another
from engrain.core.errors import EngrainError
from engrain.core.model import CONFIDENCES, KnownRule, Relation, Rule, Scope, Type
from engrain.core.parsing import list_field, parse_entry, parse_json, text_field
from engrain.core.scrub import label
from engrain.core.text import plural
from engrain.worker.decisions.approval import Approval, ApprovalPlanner
from engrain.worker.decisions.gates import written_gate
from engrain.worker.decisions.journal import Plan, combine
from engrain.worker.registry import PERSONAL


@dataclass(frozen=True)
class Import:
    approvals: list[Approval]
    known: int  # Left out, because a rule says exactly that already.
    plan: Plan


def exported(rule: Rule) -> dict[str, Any]:
    names = ("text", "title", "scope", "type", "category", "domain", "globs", "confidence", "id")
    gate = rule.gate and {"on": rule.gate.on, "unless_ran": rule.gate.unless_ran}
    return {name: getattr(rule, name) for name in names} | {"gate": gate}


@one_after_another()
def plan_import(planner: ApprovalPlanner, content: str, name: str, targets: Sequence[str]) -> Import:
    """All or nothing: one bad line refuses the file."""
    # With a target, a personal rule that says the same is moved there.
    moving = {
        _wording(r.text): r for r in planner.rulebook.rules.values() if targets and r.scope is Scope.PERSONAL
    }
    wordings = {_wording(rule.text) for rule in planner.rulebook.own} - moving.keys()
    new, known = [], 0
    # `export --json` writes one list.
    is_list = content.lstrip().startswith("[")
    lines = map(json.dumps, parse_json(content, Path(name))) if is_list else content.split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            rule = _rule(planner, parse_entry(line))
        except (ValueError, EngrainError) as error:
            cause = str(error).rstrip(".")
            raise EngrainError(
                f"{name}, {'item' if is_list else 'line'} {number}: {cause}.",
                "Correct it; nothing was imported.",
            ) from None
        if _wording(rule.text) in wordings:
            known += 1
            continue
        wordings.add(_wording(rule.text))
        new.append(moving.get(_wording(rule.text), rule))
    judged = zip(new, planner.matches([rule.text for rule in new]), strict=True)
    approvals = [planner.plan(rule, targets or [PERSONAL], matches=matches) for rule, matches in judged]
    # New rules come last, so that one of them is never overwritten by a retirement.
    rules = {rule.id: rule for approval in approvals for rule in approval.plan.rules[1:]}
    rules |= {approval.rule.id: approval.rule for approval in approvals}
    edits = combine(edit for approval in approvals for edit in approval.plan.edits)
    subject = approvals[0].rule.id if approvals else ""
    summary = f"Imported {plural(len(approvals), 'rule')}"
    return Import(
        approvals, known, Plan(planner.project, "import", subject, summary, edits, list(rules.values()))
    )


def require_agreement(planner: ApprovalPlanner, approvals: Sequence[Approval]) -> None:
    """The rules of one file are checked against each other too."""
    texts = [approval.rule.text for approval in approvals]
    others = [KnownRule(text) for text in texts] if len(texts) > 1 else []
    for text, matches in zip(texts, planner.matches(texts, others), strict=True):
        for match in matches:
            if match.relation is Relation.CONFLICT and match.rule.text != text:
                raise EngrainError(
                    f"CONFLICT: {text!r} contradicts {match.rule.text!r} in the same file.",
                    "Remove one, or pass --override to import both.",
                )


def _rule(planner: ApprovalPlanner, entry: dict[str, Any]) -> Rule:
    if not (text := text_field(entry, "text")):
        raise ValueError('it needs "text"')
    known: dict[str, Any] = {
        name: label(text_field(entry, name)) for name in ("category", "domain") if entry.get(name)
    }
    if entry.get("type") in list(Type):
        known["type"] = Type(entry["type"])
    if entry.get("confidence") not in (None, ""):
        known["confidence"] = _confidence(entry["confidence"])
    if globs := list_field(entry, "globs"):
        if not all(re.fullmatch(r"[\w*?./{},\[\]@+-]{1,200}", glob) for glob in globs):
            raise ValueError('"globs" must be file patterns such as "**/*.py"')
        known["globs"] = globs
    if gate := entry.get("gate"):
        if not isinstance(gate, dict):
            raise ValueError('"gate" must be an object with "on"')
        known["gate"] = written_gate(text_field(gate, "on"), text_field(gate, "unless_ran"))
    return planner.new_rule(text, always=False, **known)


def _confidence(value: object) -> float:
    text = str(value).strip().lower()
    with suppress(ValueError):
        whole = 100 if text.endswith("%") else 1
        number = CONFIDENCES.get(text) or float(text.removesuffix("%").replace(",", ".")) / whole
        if 0 <= number <= 1:
            return number
    raise ValueError('"confidence" must be a number from 0 to 1, or high, medium or low')


def _wording(text: str) -> str:
    return text.casefold().rstrip(".")

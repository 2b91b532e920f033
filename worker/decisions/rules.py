"""Rewording and retiring rules that were approved earlier."""

import re
from dataclasses import replace
from datetime import datetime

from engrain.core.edits import Edit
from engrain.core.errors import EngrainError
from engrain.core.model import Project, Rule
from engrain.core.redact import REDACTED
from engrain.core.scrub import safe_line
from engrain.worker.decisions.journal import Plan, combine
from engrain.worker.registry import all_targets

MAX_RULE_CHARS = 4000
_REQUEST = re.compile(r"^(?:please,? )?remember(?: this| that)? ?[:,] ?", re.IGNORECASE)


def tidy_wording(text: str) -> str:
    """A person's wording as it is stored: one line. With a secret cut out it would lose its point."""
    if len(text) > MAX_RULE_CHARS:
        raise EngrainError(
            f"A rule may have {MAX_RULE_CHARS:,} characters; this has {len(text):,}.",
            "Shorten it, or file it as a learning with `engrain extract docs`.",
        )
    if not (tidy := _REQUEST.sub("", safe_line(text))):
        raise EngrainError("The rule is empty.", "Give its text.")
    if tidy.count(REDACTED) > text.count(REDACTED):
        raise EngrainError(
            f"The rule seems to hold a secret: {tidy}",
            "Say where the secret is kept instead, such as $DB_PASSWORD, or write a <placeholder>.",
        )
    return tidy


def reworded(rule: Rule, text: str, now: datetime) -> Rule:
    """Whether the new wording works is measured from now."""
    from engrain.core.titles import title_for

    text = tidy_wording(text)
    return replace(rule, text=text, title=title_for(text), approved_at=now)


def edits_to_change(project: Project, rule: Rule, text: str | None) -> list[Edit]:
    """Reword a rule, or with None remove it, in every file that holds it."""
    targets = (all_targets()[name] for name in rule.places)
    return combine(edit for target in targets for edit in target.change(project, rule, text))


def plan_retire(project: Project, rule: Rule) -> Plan:
    edits = edits_to_change(project, rule, None)
    return Plan(project, "retire", rule.id, f"Retired: {rule.title}", edits, [replace(rule, active=False)])

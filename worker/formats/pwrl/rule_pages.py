"""An approved rule as a page: the rule is its advice, and the evidence that may be quoted is its problem."""

import re
from dataclasses import replace

from engrain.core import clock, markdown
from engrain.core.edits import Edit, split_lines
from engrain.core.model import Project, Rule, Type
from engrain.core.target import Proposal
from engrain.core.text import clip
from engrain.worker.formats.marks import headline, quotable_commands
from engrain.worker.formats.pwrl.categories import CATEGORIES, Section, heading_for, holds_advice
from engrain.worker.formats.pwrl.deduplicate import Filing
from engrain.worker.formats.pwrl.folder import load_library
from engrain.worker.formats.pwrl.learning import RULE_FIELD, Learning
from engrain.worker.formats.pwrl.passage import Passage
from engrain.worker.formats.pwrl.revision import Revision
from engrain.worker.formats.pwrl.structure import inline, structure
from engrain.worker.formats.pwrl.takeaway import TITLE_CHARS, lesson_of


def plan_page(project: Project, proposal: Proposal) -> list[Edit]:
    """Always a page of its own, so that the rule can be reworded or retired without touching another."""
    rule = proposal.rule
    failed = [seen for seen in proposal.evidence if seen.error]
    symptoms = quotable_commands(seen.error.partition("\n")[0] for seen in failed)
    symptoms = [*quotable_commands(seen.command for seen in failed)[:1], *symptoms] if symptoms else []
    parts = {
        Section.SOLUTION: rule.text,
        Section.SYMPTOMS: "\n".join(f"- {markdown.code_span(text)}" for text in symptoms),
    }
    is_fix = symptoms or rule.type is Type.ERROR or rule.category == "bugfix"
    category = "technical-fix" if is_fix else rule.category if rule.category in CATEGORIES else "pattern"
    passage = Passage("", title=rule.title or headline(rule.text), parts=parts, category=category)
    item = lesson_of(passage, parts, project.path)
    item = replace(item, domain=rule.domain or item.domain, confidence=rule.confidence)
    page = structure(item, proposal.now, {RULE_FIELD: rule.id})
    page = replace(page, text=_reworded(page.text, item.category, rule.text))  # Even if it looks like a list.
    filing = Filing(load_library(project.path), proposal.now)
    filing.add(page, filing.like(page), may_link=lambda _: True)
    return filing.revision.edits()


def plan_change(project: Project, rule: Rule, wording: str | None) -> list[Edit]:
    library = load_library(project.path)
    learning = next((one for one in library.active if one.rule_id == rule.id), None)
    if learning is None:
        return []
    revision = Revision(library, clock.now())
    if wording is None:
        revision.archive(learning.path, "The rule was retired")
    else:
        _reword(revision, learning, wording)
    return revision.edits()


def _reword(revision: Revision, learning: Learning, wording: str) -> None:
    revision.update(learning.path, lambda text: _reworded(text, learning.category, wording))
    if learning.lesson.lower().startswith(learning.title.lower().rstrip("…")):  # The title was the old rule.
        title = clip(headline(wording), TITLE_CHARS)
        heading = f"# {inline(title)}"
        revision.update(
            learning.path,
            lambda text: re.sub(r"(?m)^# .*", lambda _: heading, text, count=1),
            {"title": title},
        )


def _reworded(text: str, category: str, wording: str) -> str:
    """The page with `wording` as the paragraph that `Learning.lesson` reads."""
    lines = split_lines(text)
    advice = (s for s in markdown.sections(lines, 2) if holds_advice(category, s.title))
    span = next((range(section.start, section.end) for section in advice), range(len(lines)))
    first = next(
        (one for one in markdown.statements(text) if one.start in span and one.kind in markdown.SAYINGS), None
    )
    if first is None:
        return markdown.add_to_section(text, [heading_for(category, Section.SOLUTION)], inline(wording))
    return "".join([*lines[: first.start], inline(wording) + "\n", *lines[first.end :]])

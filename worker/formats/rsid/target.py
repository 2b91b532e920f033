"""A project's skills, `.claude/skills/*/SKILL.md`. A lesson joins an existing skill; none is created."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from engrain.core.edits import Edit, plan_edit, split_lines
from engrain.core.errors import EngrainError
from engrain.core.markdown import SAYINGS, Kind, cell, cells, from_cell, labelled, plain, prose
from engrain.core.model import KnownRule, Project, Rule
from engrain.core.target import Proposal, Target
from engrain.core.titles import title_for
from engrain.worker.agents.instructions import Stance, stances
from engrain.worker.formats.marks import MARK, edit_if_changed, mark
from engrain.worker.formats.rsid.skill_blocks import FORM, SHAPE, with_block
from engrain.worker.formats.rsid.skill_routing import folder_of, route, skill_text, skills

# In these sections every paragraph is a rule. Elsewhere a skill explains, and only its bullets are.
_RULE_SECTIONS = re.compile(
    "principle|pattern|workaround|command|reference|context|rule|convention|guid|practice|check|gotcha",
    re.IGNORECASE,
)
_NOT_RULES = ("wrong", "bad", "the problem", "examples", "fails with", "why it matters")
_FEWEST_WORDS = 3


def _add(project: Project, proposal: Proposal) -> list[Edit]:
    file = _destination(project, proposal)
    return [plan_edit(project.path, file, lambda text: with_block(text, proposal))]


def _destination(project: Project, proposal: Proposal) -> Path:
    present = skills(project)
    if not present:
        raise EngrainError(f"{project.name} has no skill in .claude/skills.", "Choose another target.")
    if proposal.place:
        name, cause = folder_of(proposal.place, present), f"There is no skill {proposal.place!r}."
    elif (chosen := proposal.parts.get("skill", {}).get("skill")) in present:
        return present[chosen]
    else:
        lesson = "\n".join(
            [proposal.rule.text, *(seen.text or seen.command for seen in proposal.evidence[:20])]
        )
        details = "\n".join(f"{seen.resolution}\n{seen.error}" for seen in proposal.evidence[:20])
        name, cause = route(present, lesson, details), "No skill of this project clearly fits the rule."
    if name is None:
        raise EngrainError(cause, f"Choose one with --target skill:NAME, from {', '.join(present)}.")
    return present[name]


def _change(project: Project, rule: Rule, wording: str | None) -> list[Edit]:
    def change(text: str) -> str:
        lines = split_lines(SHAPE.changed(text, rule.id, wording))
        if wording and (block := SHAPE.blocks(lines).get(rule.id)):
            old, first = plain(rule.title.rstrip(".")), lines[block.start]
            if re.fullmatch(r"### (?:\d+\. )?", first.rstrip().removesuffix(old)):  # It was the rule's title.
                lines[block.start] = plain(title_for(wording)).join(first.rsplit(old, 1))
        if (index := _rows(lines).get(rule.id)) is not None:
            question = cells(lines[index])[0]
            lines[index] = "" if wording is None else f"|{question}| {cell(wording)} {mark(rule.id)} |\n"
        return "".join(lines)

    # The skill may have been renamed since, or the block moved to another.
    holding = [file for file in skills(project).values() if mark(rule.id) in skill_text(file)]
    return edit_if_changed(project, holding, change)


def _rows(lines: Sequence[str]) -> dict[str, int]:
    """The line of each table row of ours, by its rule's id."""
    return {
        found[1]: index for index, line in prose(lines) if (found := MARK.search(line)) and cells(line)[1:]
    }


def _read(project: Project) -> Iterator[KnownRule]:
    for file in skills(project).values():
        lines = split_lines(skill_text(file))
        others = list(lines)
        for rule_id, block in SHAPE.blocks(lines).items():
            others[block.start : block.stop] = ["\n"] * len(block)
            if text := SHAPE.text(lines, block):
                yield KnownRule(text, file, rule_id)
        for rule_id, index in _rows(lines).items():
            others[index] = "| |\n"  # Still a row, so that the table goes on.
            question, answer, *_ = cells(lines[index])
            yield KnownRule(from_cell(MARK.sub("", answer)), file, rule_id, from_cell(question))
        for text in dict.fromkeys(_hand_written("".join(others))):
            if len(text.split()) >= _FEWEST_WORDS or not text.isascii():
                yield KnownRule(text, file)


def _hand_written(text: str) -> Iterator[str]:
    """A skill's rules, without the paragraphs that show what not to do."""
    label, all_count = "", False
    for one, stance in stances(text):
        if one.kind is Kind.HEADING and one.level <= 2:
            label, all_count = "", one.level == 2 and bool(_RULE_SECTIONS.search(one.text))
        elif stance is not Stance.MEANT and one.kind is Kind.ITEM:
            continue
        elif not all_count:
            yield from [one.text] if one.kind is Kind.ITEM else []
        elif one.kind is Kind.ROW:
            yield " ".join(map(from_cell, cells(one.text)))
        elif one.kind in SAYINGS:
            own_label, said = labelled(one.text)
            label = own_label or label
            if said:
                if label not in _NOT_RULES:
                    yield said
                label = label if label == "examples" and one.kind is Kind.ITEM else ""


TARGET = Target(
    name="skill",
    description="one of the project's skills",
    add=_add,
    change=_change,
    read=_read,
    in_use=lambda project: bool(skills(project)),
    watched={".claude/skills": 2},
    places=lambda project: list(skills(project)),
    form=FORM,
)

"""Specwright's `patterns.md`, in the layout of version 1 or 2."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from engrain.core import markdown
from engrain.core.edits import Edit, append_paragraph, plan_edit, split_lines
from engrain.core.files import read_inside
from engrain.core.markdown import Kind, add_to_section, fenced, from_plain, plain, prose, with_fences_closed
from engrain.core.model import KnownRule, Project, Rule
from engrain.core.target import Form, Part, PartKind, Proposal, Target
from engrain.core.text import clip, plural
from engrain.worker.formats.marks import (
    Shape,
    edit_if_changed,
    headline,
    mark,
    quotable_commands,
    quotable_notes,
)

_V1 = ".specwright/memory/patterns.md"
_V2 = ".specwright/patterns.md"
# While this is anywhere in the file, Specwright shows the agent none of it.
_PLACEHOLDER = "No patterns established yet"
_NUMBERED = re.compile(r"(## |\*\*)P(\d{1,6}): ?")
_SHAPE = Shape(
    first_line=r"## |\*\*P\d{1,6}:",
    before_text=r"^\*\*Solution\*\*:\s*+(?:- )?|^\*\*Pattern\*\*: ?|^\*\*P\d{1,6}:.*\n",
    how_to=r"\A(?>\r?\n(?:- |  ).*?(?=\r?\n))++",
)
_FORM = Form(
    purpose="The rule becomes a pattern in Specwright's patterns.md, with a context and a solution.",
    shows=("text", "command", "context", "resolution"),
    parts=(
        Part("context", PartKind.SENTENCE, "The situation that the cases share, and what goes wrong in it."),
        Part(
            "steps",
            PartKind.SENTENCES,
            "What to do, in order, a sentence a step. None that the rule says already.",
        ),
    ),
)
_LESSON_LABELS = ("solution", "pattern", "resolution", "rule", "fix")


def _add(project: Project, proposal: Proposal) -> list[Edit]:
    path = _file(project)
    place = _append_v2 if path == project.path / _V2 else _append_v1

    def change(text: str) -> str:
        return place(_without_placeholder(with_fences_closed(text)), proposal).replace(
            _PLACEHOLDER, _PLACEHOLDER.lower()
        )

    blank = f"# {plain(project.name)} Patterns\n\n> Lessons learned in this project.\n\n---\n"
    return [plan_edit(project.path, path, change, blank=blank)]


def _file(project: Project) -> Path:
    v1, v2 = project.path / _V1, project.path / _V2
    has_v2_folders = any((v2.parent / name).is_dir() for name in ("learnings", "work"))
    return v2 if v2.exists() or (has_v2_folders and not v1.exists()) else v1


def _without_placeholder(text: str) -> str:
    return "".join(line for line in split_lines(text) if _PLACEHOLDER not in line or line.startswith("#"))


def _append_v1(text: str, proposal: Proposal) -> str:
    rule = proposal.rule
    parts = [
        f"## {plain(rule.title)}",
        f"**Observed**: {plural(max(proposal.count, 1), 'time')} (score: {round(proposal.score, 1):g})\n"
        f"**Type**: {rule.type}",
        *_context(proposal),
        f"**Solution**:\n- {plain(rule.text)}{_steps(proposal)}",
        *_examples(proposal),
    ]
    return append_paragraph(text, "\n\n".join(parts) + "\n" + mark(rule.id))


def _append_v2(text: str, proposal: Proposal) -> str:
    """Number the pattern, and write it the way the file's last one is written."""
    rule = proposal.rule
    numbered = [found for _, line in prose(split_lines(text)) if (found := _NUMBERED.match(line))]
    title = f"P{max((int(found[2]) for found in numbered), default=0) + 1}: {plain(rule.title)}"
    solution = plain(rule.text) + _steps(proposal)
    if numbered and numbered[-1][1] == "**":
        topics = [seen.category for seen in proposal.evidence if seen.source == "specwright-findings"]
        titles = [topic.capitalize() for topic in (*topics, rule.rule_type) if topic.isalpha()]
        return add_to_section(text, titles or ["Other"], f"**{title}**\n{solution}\n{mark(rule.id)}")
    parts = [f"## {title}", *_context(proposal), f"**Pattern**: {solution}", *_examples(proposal)]
    return append_paragraph(text, "\n\n".join(parts) + "\n" + mark(rule.id))


def _context(proposal: Proposal) -> list[str]:
    contexts = quotable_notes(proposal.evidence, lambda seen: seen.context or seen.error)
    noted = clip("; ".join(text.rstrip(".") for text in contexts[:2]), 400)
    shared = proposal.parts.get("specwright", {}).get("context", noted)
    return [f"**Context**: {plain(shared)}"] if shared else []


def _steps(proposal: Proposal) -> str:
    steps = proposal.parts.get("specwright", {}).get("steps", ())
    return "".join(f"\n- {plain(step)}" for step in steps if step != proposal.rule.text)


def _examples(proposal: Proposal) -> list[str]:
    commonest = Counter(seen.command for seen in proposal.evidence).most_common()
    commands = quotable_commands(command for command, _ in commonest)
    return [f"**Example Commands**:\n{fenced(commands)}"] if commands else []


def _change(project: Project, rule: Rule, wording: str | None) -> list[Edit]:
    def change(text: str) -> str:
        if wording is None:
            return _SHAPE.changed(text, rule.id, None)
        safe = wording.replace(_PLACEHOLDER, _PLACEHOLDER.lower())
        lines = split_lines(_SHAPE.changed(text, rule.id, safe))
        # The agent is given the titles alone, so the title follows the text, unless someone wrote their own.
        if block := _SHAPE.blocks(lines).get(rule.id):
            title = _title(lines[block.start])
            if title in (rule.title, headline(rule.text)):
                head, _, tail = lines[block.start].rpartition(plain(title))
                lines[block.start] = head + plain(headline(safe)) + tail
        return "".join(lines)

    return edit_if_changed(project, (project.path / _V1, project.path / _V2), change)


def _read(project: Project) -> Iterator[KnownRule]:
    for path in (project.path / _V1, project.path / _V2):
        lines = split_lines(read_inside(project.path, path))
        ours = {block.start: (rule_id, block) for rule_id, block in _SHAPE.blocks(lines).items()}
        starts = [index for index, line in prose(lines) if re.match(_SHAPE.first_line, line)]
        for start, end in pairwise([*starts, len(lines)]):
            title = _title(lines[start])
            if start in ours:
                rule_id, block = ours[start]
                yield KnownRule(_SHAPE.text(lines, block) or title, path, rule_id, title)
            elif lesson := _lesson(lines[start + 1 : end]):
                yield KnownRule(f"{title.rstrip('.:')}: {lesson}", path, title=title)
            elif not _heads_a_topic(lines, start, end):
                yield KnownRule(title, path, title=title)


def _heads_a_topic(lines: Sequence[str], start: int, end: int) -> bool:
    return not _NUMBERED.match(lines[start]) and end < len(lines) and lines[end].startswith("**")


def _title(line: str) -> str:
    numbered = _NUMBERED.match(line)
    title = line[numbered.end() if numbered else 3 :].strip()
    return from_plain(title.removesuffix("**") if line.startswith("**") else title)


def _lesson(body: Sequence[str]) -> str:
    """What a pattern says to do: the part labelled as its solution, or else its first words."""
    parts: dict[str, list[str]] = {}
    label = ""
    for one in markdown.statements("".join(body)):
        own_label, paragraph = markdown.labelled(one.text)
        label = own_label or label
        if paragraph and one.kind not in (Kind.CODE, Kind.HEADING):
            parts.setdefault(label, []).append(paragraph)
    chosen = next((parts[name] for name in (*_LESSON_LABELS, "", "context") if name in parts), [])
    return clip(" ".join(text if text[-1] in ".:!?" else text + "." for text in chosen), 600)


TARGET = Target(
    name="specwright",
    description="Specwright's patterns.md",
    add=_add,
    change=_change,
    read=_read,
    in_use=lambda project: (project.path / ".specwright").is_dir(),
    watched={_V2: 0, _V1: 0},
    form=_FORM,
)

"""The five kinds of block that RSID writes into a SKILL.md, each in its own section."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from engrain.core.edits import split_lines
from engrain.core.model import Observation, Type, Voice
from engrain.core.text import clip, plural
from engrain.worker.targets.base import Proposal
from engrain.worker.targets.markdown import (
    add_to_section,
    cell,
    cells,
    code_span,
    fenced,
    find_section,
    paragraphs,
    plain,
    prose,
    sections,
)
from engrain.worker.targets.marks import Shape, headline, mark, quotable_commands, quotable_notes

SHAPE = Shape(
    first_line=r"### |\*\*Key Insight:\*\*",
    before_text=r"^\*\*(?:The Pattern|Right|Why|Key Insight):\*\*\s*+(?:> )?|^\*\*The Pattern\*\*:\s*+",
)
_PRINCIPLES = ("Core Principles", "Principles")
_ANTI_PATTERNS = ("Anti-Patterns", "Antipatterns", "Self-Check")
_COMMANDS = ("Workarounds", "Commands")
_REFERENCE = ("Quick Reference",)
_CONTEXT = ("Context", "Principles")
_MISTAKEN = re.compile(r"\b(?:assumed|assuming|thought|believed)(?: that)? (?=\S)", re.IGNORECASE)
_QUOTED = re.compile(r'"([^"\n]{6,120})"|`([^`\n]{0,60}(?:[Ee]rror|denied|not |E[A-Z]{4})[^`\n]{0,60})`')
_SHELL_BLOCK = re.compile(
    r"^ *```(?:bash|sh|shell|zsh|console)? *\n(.{1,400}?)\n *```", re.MULTILINE | re.DOTALL
)


def with_block(text: str, proposal: Proposal) -> str:
    return _WRITERS[_kind(proposal)](text, proposal)


def _kind(proposal: Proposal) -> str:
    """The commonest of RSID's types in the evidence, or the nearest one for evidence from elsewhere."""
    named = Counter(seen.category for seen in proposal.evidence if seen.category in _WRITERS)
    if named:
        return named.most_common(1)[0][0]
    if proposal.rule.category in _WRITERS:
        return proposal.rule.category
    failed = proposal.rule.type is Type.ERROR and any(seen.command for seen in proposal.evidence)
    return "command-correction" if failed else "insight"


def _pattern(text: str, proposal: Proposal) -> str:
    lines = split_lines(text)
    section = find_section(lines, _PRINCIPLES)
    beneath = sections(lines[section.start : section.end]) if section else []
    numbers = [int(found[1]) for heading in beneath if (found := re.match(r"(\d{1,6})\.", heading.title))]
    problem = _details(proposal.evidence)[:1] or quotable_notes(proposal.evidence, lambda seen: seen.context)
    examples = "\n".join(f"- {plain(example)}" for example in _examples(proposal.evidence))
    return _add(
        text,
        _PRINCIPLES,
        proposal,
        f"### {max(numbers, default=0) + 1}. {plain(proposal.rule.title)}",
        f"**The Problem**: {plain(clip(problem[0], 400))}" if problem else "",
        f"**The Pattern**:\n{plain(proposal.rule.text)}",
        f"**Examples**:\n{examples}" if examples else "",
    )


def _misconception(text: str, proposal: Proposal) -> str:
    rule, details = proposal.rule, _details(proposal.evidence)
    wrong = next(filter(_MISTAKEN.search, details), f"Overlooking this: {rule.title}")
    # An anti-pattern is named after the mistake, whereas the rule's title says what is right.
    belief = _MISTAKEN.split(wrong, maxsplit=1)[-1]
    name = headline(belief[0].upper() + belief[1:]).replace('"', "'")
    reasons = [sentence for sentence in details if sentence != wrong][:2]
    return _add(
        text,
        _ANTI_PATTERNS,
        proposal,
        f'### The "{plain(name)}" Anti-Pattern',
        f"**Wrong:**\n> {plain(wrong)}",
        f"**Right:**\n> {plain(rule.text)}",
        f"**Why it matters:**\n{plain(' '.join([*reasons, _how_often(proposal)]))}",
    )


def _command_correction(text: str, proposal: Proposal) -> str:
    rule, evidence = proposal.rule, proposal.evidence
    failed = quotable_commands(seen.command for seen in evidence)
    errors = quotable_notes(evidence, _error) or quotable_notes(evidence, lambda seen: seen.text)
    in_rule = [code for code in re.findall("`([^`]++)`", rule.text) if " " in code and code not in failed]
    fixes = quotable_commands(
        [*map(_fix, evidence), *(code for code in in_rule if code not in "".join(errors))]
    )
    return _add(
        text,
        _COMMANDS,
        proposal,
        f"### {code_span(clip(failed[0], 120)) if failed else plain(rule.title)}",
        f"**Fails with:** {code_span(clip(errors[0], 200))}" if errors else "",
        f"**Use instead:**\n{fenced(fixes[:1])}" if fixes else "",
        f"**Why:** {plain(rule.text)}",
    )


def _error(seen: Observation) -> str:
    quoted = _QUOTED.search(_without_code(seen.resolution))
    return seen.error or (quoted[1] or quoted[2] if quoted else "")


def _fix(seen: Observation) -> str:
    """The command that worked: the last one that a note sets apart as code."""
    return "".join(_SHELL_BLOCK.findall(seen.resolution)[-1:]) if seen.voice is Voice.NOTE else ""


def _question(text: str, proposal: Proposal) -> str:
    rule = proposal.rule
    asked = [note for note in quotable_notes(proposal.evidence, lambda seen: seen.text) if note.endswith("?")]
    row = f"| {cell(asked[0] if asked else rule.title)} | {cell(rule.text)} {mark(rule.id)} |"
    lines = split_lines(text)
    end = _table_end(lines)
    if end is None:
        return add_to_section(text, _REFERENCE, f"| Question | Answer |\n|----------|--------|\n{row}")
    return "".join(lines[:end]).removesuffix("\n") + f"\n{row}\n" + "".join(lines[end:])


def _table_end(lines: Sequence[str]) -> int | None:
    """The line after the Question and Answer table of the Quick Reference."""
    section = find_section(lines, _REFERENCE)
    for index, line in prose(lines[: section.end], section.start) if section else ():
        if [name.strip(" *").lower() for name in cells(line)] == ["question", "answer"]:
            rest = range(index, len(lines))
            return next((end for end in rest if not lines[end].lstrip().startswith("|")), len(lines))
    return None


def _insight(text: str, proposal: Proposal) -> str:
    paragraph = plain(" ".join([*_details(proposal.evidence)[:2], _how_often(proposal)]))
    return _add(text, _CONTEXT, proposal, f"**Key Insight:** {plain(proposal.rule.text)}", paragraph)


def _add(text: str, section: Sequence[str], proposal: Proposal, *parts: str) -> str:
    return add_to_section(text, section, "\n\n".join(filter(None, parts)) + "\n" + mark(proposal.rule.id))


def _details(evidence: Sequence[Observation]) -> list[str]:
    """The sentences of the notes' details."""
    notes = quotable_notes(evidence, lambda seen: _without_code(seen.resolution))
    sentences = (sentence for note in notes for sentence in re.split(r"(?<=[.!?]) ", note))
    return [clip(sentence, 300) for sentence in dict.fromkeys(sentences) if not sentence.endswith(":")]


def _without_code(detail: str) -> str:
    return " ".join(text for _, text in paragraphs(split_lines(detail)))


def _examples(evidence: Sequence[Observation]) -> list[str]:
    def example(seen: Observation) -> str:
        return (
            f"{clip(seen.text, 200)} ({seen.session})"
            if seen.source == "rsid" and seen.session
            else seen.text
        )

    return quotable_notes(evidence, example)


def _how_often(proposal: Proposal) -> str:
    if not proposal.count:
        return ""
    tasks = quotable_notes(
        proposal.evidence, lambda seen: seen.session or "" if seen.source == "rsid" else ""
    )
    where = f", in {', '.join(tasks)}" if tasks else ""
    return f"Seen {plural(proposal.count, 'time')}{where}."


_WRITERS: dict[str, Callable[[str, Proposal], str]] = {
    "pattern": _pattern,
    "misconception": _misconception,
    "command-correction": _command_correction,
    "q-and-a": _question,
    "insight": _insight,
}

"""The five kinds of block that RSID writes into a SKILL.md, each in its own section.

A model fills in the parts that take reading. Without one, a block is the rule and the notes behind it, whole.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from textwrap import dedent, indent

from engrain.core import markdown
from engrain.core.edits import split_lines
from engrain.core.guard import bypasses, concerns
from engrain.core.markdown import Kind, add_to_section, cell, cells, code_span, fenced, find_section, plain
from engrain.core.model import Observation, Type, Voice
from engrain.core.target import Form, Part, PartKind, Parts, Proposal
from engrain.core.text import clip
from engrain.core.words import words
from engrain.worker.formats.marks import Shape, mark, quotable_commands, quotable_notes
from engrain.worker.formats.rsid.skill_routing import descriptions

SHAPE = Shape(
    first_line=r"### |\*\*Key Insight:\*\*",
    before_text=r"^\*\*(?:The Pattern|Right|Why|Key Insight):\*\*\s*+(?:> )?|^\*\*The Pattern\*\*:\s*+",
    how_to=r"(?ms)^\*\*Use instead:\*\*\s*+(`{3,}+).*?^\1\s*+",
)
FORM = Form(
    purpose="The rule becomes a section of one of the project's skills. Fill in the rest of that section.",
    shows=("category", "text", "resolution"),
    offer=descriptions,
    parts=(
        Part(
            "skill", PartKind.CHOICE, "The offered skill that an agent will have open when it needs the rule."
        ),
        Part(
            "problem", PartKind.SENTENCE, "What goes wrong without the rule, said once for all of the cases."
        ),
        Part("why", PartKind.SENTENCE, "The cause or the cost, if neither the rule nor the problem says it."),
        Part(
            "mistake", PartKind.SENTENCE, "For a misconception: a name for the wrong belief, in a few words."
        ),
        Part("question", PartKind.SENTENCE, "For a q-and-a: the question that the rule answers."),
        Part("error", PartKind.QUOTE, "The message that a program printed, copied exactly. Not a summary."),
        Part("command", PartKind.QUOTE, "One shell command that worked, copied exactly."),
        Part("examples", PartKind.SENTENCES, "Up to five cases, a sentence each, with the remedy of each."),
    ),
)
_PRINCIPLES = ("Core Principles", "Principles")
_ANTI_PATTERNS = ("Anti-Patterns", "Antipatterns", "Self-Check")
_COMMANDS = ("Workarounds", "Commands")
_REFERENCE = ("Quick Reference",)
_CONTEXT = ("Context", "Principles")
_MOST_NOTES = 5
_LONGEST_DETAIL = 2000


def with_block(text: str, proposal: Proposal) -> str:
    return _WRITERS[_kind(proposal)](text, proposal, proposal.parts.get("skill", {}))


def _kind(proposal: Proposal) -> str:
    """The commonest of RSID's types in the evidence, or the nearest one for evidence from elsewhere."""
    named = Counter(seen.category for seen in proposal.evidence if seen.category in _WRITERS)
    if named:
        return named.most_common(1)[0][0]
    if proposal.rule.category in _WRITERS:
        return proposal.rule.category
    failed = proposal.rule.type is Type.ERROR and any(seen.command for seen in proposal.evidence)
    return "command-correction" if failed else "insight"


def _pattern(text: str, proposal: Proposal, parts: Parts) -> str:
    lines = split_lines(text)
    section = find_section(lines, _PRINCIPLES)
    beneath = markdown.sections(lines[section.start : section.end]) if section else []
    numbers = [int(found[1]) for heading in beneath if (found := re.match(r"(\d{1,6})\.", heading.title))]
    return _add(
        text,
        _PRINCIPLES,
        proposal,
        f"### {max(numbers, default=0) + 1}. {plain(proposal.rule.title)}",
        _labelled("**The Problem**: ", parts.get("problem")),
        _labelled("**The Pattern**:\n", proposal.rule.text),
        _labelled("", parts.get("why")),
    )


def _misconception(text: str, proposal: Proposal, parts: Parts) -> str:
    # An anti-pattern is named after the mistake, whereas the rule's title says what is right.
    mistake = parts.get("mistake", "").rstrip(".").replace('"', "'")
    return _add(
        text,
        _ANTI_PATTERNS,
        proposal,
        "### " + plain(f'The "{mistake}" Anti-Pattern' if mistake else proposal.rule.title),
        _labelled("**Wrong:**\n> ", parts.get("problem")),
        _labelled("**Right:**\n> ", proposal.rule.text),
        _labelled("**Why it matters:**\n", parts.get("why")),
    )


def _command_correction(text: str, proposal: Proposal, parts: Parts) -> str:
    rule, evidence = proposal.rule, proposal.evidence
    failed = quotable_commands(seen.command for seen in evidence)
    error = parts.get("error") or next(iter(quotable_notes(evidence, lambda seen: seen.error)), "")
    return _add(
        text,
        _COMMANDS,
        proposal,
        f"### {code_span(clip(failed[0], 120)) if failed else plain(rule.title)}",
        _labelled("", parts.get("problem")),
        f"**Fails with:** {code_span(clip(error, 200))}" if error else "",
        f"**Use instead:**\n{fenced([parts['command']])}" if "command" in parts else "",
        _labelled("**Why:** ", rule.text),
        _labelled("", parts.get("why")),
    )


def _question(text: str, proposal: Proposal, parts: Parts) -> str:
    rule = proposal.rule
    asked = [note for note in quotable_notes(proposal.evidence, lambda seen: seen.text) if note.endswith("?")]
    question = parts.get("question") or next(iter(asked), rule.title)
    row = f"| {cell(question)} | {cell(rule.text)} {mark(rule.id)} |"
    lines = split_lines(text)
    end = _table_end(lines)
    if end is None:
        return add_to_section(text, _REFERENCE, f"| Question | Answer |\n|----------|--------|\n{row}")
    return "".join(lines[:end]).removesuffix("\n") + f"\n{row}\n" + "".join(lines[end:])


def _table_end(lines: Sequence[str]) -> int | None:
    """The line after the Question and Answer table of the Quick Reference."""
    section = find_section(lines, _REFERENCE)
    for one in markdown.statements("".join(lines)) if section else ():
        names = [name.strip(" *").lower() for name in cells(one.text)] if one.kind is Kind.TABLE else []
        if section and section.start < one.start < section.end and names == ["question", "answer"]:
            return one.end
    return None


def _insight(text: str, proposal: Proposal, parts: Parts) -> str:
    paragraph = " ".join(parts[name] for name in ("problem", "why") if name in parts)
    insight = _labelled("**Key Insight:** ", proposal.rule.text)
    return _add(text, _CONTEXT, proposal, insight, _labelled("", paragraph))


def _labelled(label: str, text: str | None) -> str:
    """No line of `text` opens in bold, where it would pass for one of our labels."""
    text = plain(text or "")
    if text.startswith("**"):
        label, text = re.sub(r"\n\Z", " ", label), text if label else plain(text.replace("**", ""))
    return text and label + text


def _add(text: str, section: Sequence[str], proposal: Proposal, *paragraphs: str) -> str:
    given = proposal.parts.get("skill", {}).get("examples", ())
    examples = "\n".join([f"- {plain(example)}" for example in given] or _notes(proposal))
    block = "\n\n".join(filter(None, (*paragraphs, examples and f"**Examples**:\n{examples}")))
    return add_to_section(text, section, f"{block}\n{mark(proposal.rule.id)}")


def _notes(proposal: Proposal) -> list[str]:
    """A bullet for each note that says more than the rule does."""
    said, bullets = set(words(proposal.rule.text)), list[str]()
    for seen in proposal.evidence:
        note = f"{seen.text}\n{seen.resolution}"
        is_new = not said.issuperset(words(re.sub(r"```\w*", "", note)))
        if seen.voice is Voice.NOTE and seen.text and is_new and not concerns(note) and not bypasses(note):
            said.update(words(note))
            bullets.append("".join(_note(seen)))
        if len(bullets) == _MOST_NOTES:
            break
    return bullets


def _note(seen: Observation) -> Iterator[str]:
    """Its summary, its task and its detail, whose code stays code."""
    yield f"- {plain(seen.text)}"
    if seen.source == "rsid" and seen.session and not concerns(seen.session):
        yield f" ({plain(seen.session)})"
    lines = split_lines(seen.resolution) if len(seen.resolution) <= _LONGEST_DETAIL else []
    outside_code = dict(markdown.prose(lines))
    for is_prose, run in groupby(range(len(lines)), outside_code.__contains__):
        first, *rest = (lines[index] for index in run)
        if not is_prose:
            code = dedent("".join(line for line in rest if line.strip().strip("`~")))
            yield "\n" + indent(fenced([code], first.strip().lstrip("`~")), "  ")
        elif paragraph := _labelled("", " ".join((first, *rest))):
            yield f"\n  {paragraph}"


_WRITERS: dict[str, Callable[[str, Proposal, Parts], str]] = {
    "pattern": _pattern,
    "misconception": _misconception,
    "command-correction": _command_correction,
    "q-and-a": _question,
    "insight": _insight,
}

"""Our rules inside other tools' Markdown.

A rule is written in the tool's own shape and followed by a comment that holds its id. The block runs from
the line that begins such a shape to that comment, so text added before or after it is never ours to remove.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from engrain.core.edits import Edit, changing, plan_edit, split_lines, without_paragraph
from engrain.core.guard import bypasses, concerns
from engrain.core.markdown import from_plain, marked_spans, plain
from engrain.core.model import Observation, Project, Voice
from engrain.core.sentences import first_sentence
from engrain.core.text import clip, one_line

MARK = re.compile(r"<!-- engrain rule ([\w-]{1,64}) -->")
_MOST_QUOTED = 3
# The rest of a line, and the lines that it was wrapped onto.
_WRAPPED = r"(?P<text>[^\n]*+(?>\n(?![ \t]*+(?:[-*+] |\*\*|<!--|```|#|\n|\Z))[^\n]++)*+)"


def mark(rule_id: str) -> str:
    return f"<!-- engrain rule {rule_id} -->"


@dataclass(frozen=True)
class Shape:
    """How to find a tool's blocks. All are regular expressions."""

    first_line: str
    before_text: str  # What comes directly before the rule's text.
    how_to: str = ""  # What spells out the rule's steps. It goes when the rule is reworded.

    def blocks(self, lines: Sequence[str]) -> dict[str, range]:
        """The lines of each of our rules, by id."""
        return marked_spans(lines, self.first_line, MARK.pattern)

    def text(self, lines: Sequence[str], block: range) -> str:
        """The rule in a block. Empty if its label was edited away."""
        found = self._statement("".join(lines[block.start : block.stop]))
        return from_plain(found["text"].replace("\n>", " ")) if found else ""

    def changed(self, text: str, rule_id: str, wording: str | None) -> str:
        """`text` with one rule reworded, or without it."""
        lines = split_lines(text)
        block = self.blocks(lines).get(rule_id)
        if block is None:
            return text
        if wording is None:
            return without_paragraph(lines, block)
        before, body, after = map(
            "".join, (lines[: block.start], lines[block.start : block.stop], lines[block.stop :])
        )
        if found := self._statement(body):
            head, tail = body[: found.start("text")], body[found.end("text") :]
            if self.how_to and wording != self.text(lines, block):
                head, tail = (re.sub(self.how_to, "", part) for part in (head, tail))
            return before + head + plain(wording) + tail + after
        return f"{before}{lines[block.start]}{plain(wording)}\n{''.join(lines[block.start + 1 :])}"

    def _statement(self, body: str) -> re.Match[str] | None:
        return re.search(f"(?:{self.before_text}){_WRAPPED}", body, re.MULTILINE)


def edit_if_changed(project: Project, paths: Iterable[Path], change: Callable[[str], str]) -> list[Edit]:
    return changing(plan_edit(project.path, path, change) for path in paths if path.is_file())


def headline(text: str) -> str:
    """A rule's first sentence, as a heading."""
    return clip(first_sentence(text).rstrip("."), 120)


def quotable_notes(evidence: Iterable[Observation], part: Callable[[Observation], str]) -> list[str]:
    """One part of each observation that may be cited beside a rule: never a prompt, nor sensitive text."""
    texts = (one_line(part(observation)) for observation in evidence if observation.voice is Voice.NOTE)
    return _first_few(texts, lambda text: not concerns(text))


def quotable_commands(commands: Iterable[str]) -> list[str]:
    return _first_few(commands, lambda text: not bypasses(text) and not concerns(text))


def _first_few(texts: Iterable[str], is_safe: Callable[[str], bool]) -> list[str]:
    return list(islice((text for text in dict.fromkeys(texts) if text and is_safe(text)), _MOST_QUOTED))

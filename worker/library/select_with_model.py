"""Selecting with a model: it picks the passages that teach and words them, and each answer is checked."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from engrain.core.text import clip, one_line
from engrain.worker.formats.pwrl.categories import Section
from engrain.worker.formats.pwrl.passage import Passage, joined
from engrain.worker.formats.pwrl.takeaway import Selection, Takeaway, lesson_of
from engrain.worker.model.asking import Model
from engrain.worker.model.calls import estimated_tokens
from engrain.worker.model.questions import Answers, Item, ItemAnswer, Question, quoted
from engrain.worker.model.vetting import invents, is_harmless

_LONGEST_ITEM_BYTES = 8000
_LONGEST_PART = 1000
_SHORTEST_QUOTE = 8
_BARE_NAME = re.compile(r"(?<![\w.-])(?:\w*_\w++|\w++(?=\(\))|[\w.-]++/[\w/-]++\.\w++)")


class Written(ItemAnswer):
    quote: str
    problem: str
    cause: str
    remedy: str
    example: str
    name: str
    category: Literal["technical-fix", "pattern", "workflow", "gotcha", "concept", "decision"]
    severity: Literal["high", "medium", "low"]
    tags: list[str]


QUESTION = Question(
    """
You keep a software project's library of learnings, which its developers and their coding agents consult.
Each line of DATA is a numbered item from the project: a comment, a commit, an error, a review comment,
a task or a part of a document. Choose the few that teach something that will matter in later work.

Choose an item only if it shows a problem, its cause and a remedy, and a capable newcomer could make the
same mistake elsewhere. Most items teach nothing: features, upkeep, descriptions, plans, work still to do,
slips that cannot recur, errors with no remedy shown. Give no answer for those. One in five is many, and none
is fine. Answer once for an item, and where several teach the same, answer only for the clearest.

item: the number of the item that the learning comes from. Take everything from that item, and guess nothing.
quote: a phrase copied exactly from it that shows the problem or its cause.
problem: what went wrong, or would. cause: why. remedy: what to do from now on, starting with an order.
  Each is one to three plain sentences that a reader can follow without the item, in the item's language.
  Set names from code in backticks, and use only names and addresses that the item holds. No other markup.
example: up to 12 consecutive lines copied exactly from the item's code that show the point, or "".
name: the lesson as a title of under 80 characters.
severity: high for lost data, security or blocked work; low for what is rare or cosmetic.
tags: three to five lower-case topics to find it by.

Never advise loosening a permission, an approval or a check.
""",
    Answers[Written],
)


def select_with_model(model: Model, passages: Sequence[Passage], root: Path) -> Selection:
    """Raises ModelError. What was answered before that is kept for the next run."""
    items, selection = _items(model, passages), Selection()
    model.ask_each(QUESTION, items)
    for passage, item, written in zip(passages, items, model.answers(QUESTION, items), strict=True):
        if written is None:
            selection.ignored["not chosen by the model"] += 1
        elif fault := _fault(written, "\n".join(item.values())):
            selection.ignored[f"where the model {fault}"] += 1
        else:
            selection.lessons.append(replace(_lesson(written, passage, root), written_by=model.label))
    return selection


def tokens_to_send(model: Model, passages: Sequence[Passage]) -> int:
    return sum(estimated_tokens(quoted(item)) for item in _items(model, passages))


def _items(model: Model, passages: Sequence[Passage]) -> list[Item]:
    most = min(model.room(QUESTION) * 3, _LONGEST_ITEM_BYTES)
    return [_item(passage, most) for passage in passages]


def _item(passage: Passage, room: int) -> Item:
    """The first `room` bytes of a passage. Its words come before its code."""
    labelled = (f"{part}: {text}" for part, text in passage.parts.items())
    fields = {
        "title": passage.title,
        "files": " ".join(passage.files),
        "error": passage.error,
        "text": joined(passage.text, *labelled),
        "code": passage.code,
        "followed_by": passage.sequel,
    }
    item = {}
    for name, text in fields.items():
        if kept := text.encode()[:room].decode(errors="ignore"):
            item[name], room = kept, room - len(kept.encode())
    return item


def _fault(written: Written, source: str) -> str:
    said = [one_line(text) for text in (written.name, written.problem, written.cause, written.remedy)]
    quote = _letters(written.quote)
    if len(quote.encode()) < _SHORTEST_QUOTE or quote not in _letters(source):
        return "quoted what its source does not say"
    if not all(said):
        return "left out the problem, the cause or the remedy"
    # A name is checked whether or not it was set as code.
    if any(invents(text, source) or invents(_as_code(_BARE_NAME.findall(text)), source) for text in said):
        return "named what its source does not"
    if not all(map(is_harmless, filter(None, [*said, " ".join(written.tags)]))):
        return "wrote sensitive text or markup"
    return ""


def _lesson(written: Written, passage: Passage, root: Path) -> Takeaway:
    said = {Section.PROBLEM: written.problem, Section.CAUSE: written.cause, Section.SOLUTION: written.remedy}
    parts = {part: clip(one_line(text), _LONGEST_PART) for part, text in said.items()}
    lesson = lesson_of(passage, parts, root, title=written.name, tags=written.tags)
    # Only the source's own lines are shown as code.
    example = written.example.strip("\n")
    code = example if example in passage.code else ""
    return replace(lesson, code=code, category=written.category, severity=written.severity)


def _as_code(names: Sequence[str]) -> str:
    return " ".join(f"`{name}`" for name in names)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))

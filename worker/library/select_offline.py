"""Selecting without a model: only what someone wrote as a lesson, whole and in their own words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engrain.core.english import telling_words
from engrain.core.sentences import sentences
from engrain.core.text import one_line
from engrain.worker.formats.pwrl.categories import Section
from engrain.worker.formats.pwrl.passage import Genre, Passage, joined
from engrain.worker.formats.pwrl.takeaway import LOW, Selection, lesson_of
from engrain.worker.sessions.orders import instructs

_FEWEST_WORDS = 2
_LAID_OUT = re.compile(r"```|~~~|^\s*+(?:[-*+]|\d++[.)]) |^ {4}", re.MULTILINE)


def select_offline(passages: Sequence[Passage], root: Path) -> Selection:
    selection = Selection()
    for passage in passages:
        parts = _parts(passage)
        if not _has_substance(passage.words):
            selection.ignored["too short to teach anything"] += 1
        elif passage.form is Genre.LESSON or _is_complete(passage, parts):
            selection.lessons.append(lesson_of(passage, parts, root))
        elif passage.form is Genre.REMARK:  # A person may know what it lacks.
            lesson = lesson_of(passage, parts, root)
            doubts = ("It does not give both a problem and what to do about it.", *lesson.doubts)
            selection.lessons.append(replace(lesson, confidence=LOW, doubts=doubts))
        else:
            selection.ignored["not written as a lesson"] += 1
    return selection


def _parts(passage: Passage) -> dict[Section, str]:
    """Unless its author labelled the remedy, that starts at the first order. No word is dropped."""
    parts, problem = dict(passage.parts), passage.text
    if Section.SOLUTION not in parts and passage.form is not Genre.PROSE:
        problem, parts[Section.SOLUTION] = _at_first_order(passage.text)
    return parts | {Section.PROBLEM: joined(problem, parts.get(Section.PROBLEM, ""))}


def _at_first_order(text: str) -> tuple[str, str]:
    blocks = re.split(r"\n[ \t]*+\n", text)
    for number, block in enumerate(blocks):
        if _LAID_OUT.search(block):
            break
        said = sentences(one_line(block))
        for place, sentence in enumerate(said):
            if instructs(sentence):
                before, after = " ".join(said[:place]), " ".join(said[place:])
                return joined(*blocks[:number], before), joined(after, *blocks[number + 1 :])
    return text, ""


def _is_complete(passage: Passage, parts: dict[Section, str]) -> bool:
    """It has a remedy, and states a problem or holds always. A question states none."""
    remedy = parts.get(Section.SOLUTION, "")
    others = [passage.error, *(text for part, text in parts.items() if part is not Section.SOLUTION)]
    stated = " ".join(one for one in sentences(" ".join(others)) if not one.endswith("?"))
    if Section.SOLUTION in passage.parts:
        return bool(stated)
    return _has_substance(remedy) and (
        _has_substance(stated) or remedy.lower().startswith(("always", "never"))
    )


def _has_substance(text: str) -> bool:
    return len(set(telling_words(text))) >= _FEWEST_WORDS

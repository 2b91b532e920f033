"""Having a model find the lessons in numbered lines: a digest's, or a queue's.

The model cites lines and words rules. This checks what it says; `filing` stores it, and counts.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from typing import Any

from engrain.core.labels import infer_rule_type, is_about_this_machine
from engrain.core.model import Draft, KnownRule, Observation, Project, Relation, State
from engrain.core.text import LONGEST_TITLE, clip, one_line
from engrain.db import candidates
from engrain.worker.compare.with_model import relations
from engrain.worker.consolidate.regroup import is_closed, is_spent
from engrain.worker.model.asking import Model, fitting
from engrain.worker.model.questions import Answer, Question, excerpt, quoted
from engrain.worker.model.vetting import ShownLines, content_words
from engrain.worker.rulebook import read_rulebook

WORDING = """\
rule: one or two short imperative sentences that an agent can follow having seen nothing else: what to do \
or avoid, and when. One lesson, one rule. Use your own words, in the language of the lines, but keep \
commands, paths and names exact and in backticks. Add nothing that the lines do not show, and leave out \
temper and the details of one task. Do not quote error messages.
title: the lesson in under ten words.
personal: true for a fact about one machine or one person's own setup, false for what a team would share.
file_types: extensions, such as "py", only if the rule is about writing such files and no others; else [].
For a known lesson give its id as known, and null as rule and title, unless these lines show that its \
wording is wrong or too narrow. For a new lesson, known is null."""

_KNOWN_SHARE = 5  # The known lessons get a fifth of a request.
_KNOWN_CHARS = 300
_FILE_TYPE = re.compile(r"(?:\*\*/)?\*?\.?([A-Za-z]\w{0,12}(?:\.\w{1,5})?)")


class Found(Answer):
    known: str | None
    title: str | None
    rule: str | None
    personal: bool
    file_types: list[str]
    lines: list[int]
    lasting: list[int]


@dataclass
class Lesson:
    """What a model found, once checked."""

    known: str | None  # The id of its candidate, or of a rule that has none.
    text: str  # Its wording, or else the known lesson's.
    draft: Draft | None  # None if the model gave no wording, or none that is fit to use.
    lines: list[int]  # Positions among the lines that were sent.
    lasting: bool
    opposed: list[str] = field(default_factory=list)  # The known lessons that say the opposite.
    members: list[Observation] = field(default_factory=list)


class Asking:
    """One request: the lines, and as many of the project's known lessons as their share has room for."""

    def __init__(
        self, model: Model, project: Project, question: Question[Any], lines: Sequence[Mapping[str, str]]
    ) -> None:
        self._model, self._lines, self._material = model, lines, ShownLines(lines)
        known = _known_lessons(model, project)
        relevant = _most_relevant(known, self._material.words, model.room(question) // _KNOWN_SHARE)
        self._sent = {f"K{n}": lesson for n, lesson in enumerate((k for k in known if k in relevant), 1)}
        self._unsent = [lesson for lesson in known if lesson not in relevant]

    def data(self, numbered_lines: Sequence[str]) -> str:
        known = [f"{name} {quoted(lesson.text)}" for name, lesson in self._sent.items()]
        return "\n".join(["Known lessons:", *(known or ["none"]), "", *numbered_lines])

    def checked(self, found: Found, opposed: Sequence[str] = ()) -> Lesson | None:
        """None if it cites no line that was sent, or is neither known nor worded."""
        known = self._sent.get(found.known or "")
        lines = sorted({number - 1 for number in found.lines + found.lasting} & set(range(len(self._lines))))
        if not lines or not (known or found.rule):
            return None
        draft = self._draft(found, lines)
        return Lesson(
            known.id if known else None,
            draft.lesson if draft else known.text if known else "",
            draft,
            lines,
            lasting=any(self._material.is_said(line) for line in lines if line + 1 in found.lasting),
            opposed=[str(self._sent[name].id) for name in opposed if name in self._sent],
        )

    def match_with_unsent(self, lessons: Sequence[Lesson]) -> None:
        """A lesson that seemed new may be one for which the request had no room."""
        new = [lesson for lesson in lessons if lesson.draft and not lesson.known]
        related = relations(self._model, [lesson.text for lesson in new], self._unsent)
        for lesson, matches in zip(new, related, strict=True):
            lesson.opposed += [str(m.rule.id) for m in matches if m.relation is Relation.CONFLICT]
            if same := next((m.rule for m in matches if m.relation is Relation.DUPLICATE), None):
                lesson.known, lesson.text, lesson.draft = same.id, same.text, None

    def _draft(self, found: Found, lines: Sequence[int]) -> Draft | None:
        rule = self._material.vetted(one_line(found.rule or ""), lines)
        if not rule:
            return None
        title = self._material.vetted(one_line(found.title or ""), lines) or rule
        types = (match[1] for name in found.file_types if (match := _FILE_TYPE.fullmatch(name)))
        globs = (f"**/{name}" if name.lower().endswith("file") else f"**/*.{name}" for name in types)
        return Draft(
            clip(title.rstrip("."), LONGEST_TITLE),
            rule,
            confidence=0,  # That is for the evidence to say.
            rule_type=infer_rule_type(rule),
            globs=tuple(dict.fromkeys(globs)),
            model=self._model.label,
            personal=found.personal or is_about_this_machine(rule),
        )


def room_for_lines(model: Model, question: Question[Any]) -> int:
    room = model.room(question)
    return room - room // _KNOWN_SHARE


def numbered(position: int, shown: Mapping[str, str]) -> str:
    return f"{position + 1} {quoted(shown)}"


def _known_lessons(model: Model, project: Project) -> list[KnownRule]:
    """What a model worded or a person decided, and the rules that came from no candidate."""
    rulebook = read_rulebook(model.db, project)
    with model.db.read() as connection:
        every = candidates.in_states(connection, project.id, list(State))
    kept = [c for c in every if (c.draft.model or is_closed(c)) and not is_spent(c, rulebook)]
    ruled = {c.id: rulebook.rules[c.rule_id] for c in kept if is_closed(c) and c.rule_id in rulebook.rules}
    texts = {rule.id: rule.text for rule in rulebook.rules.values() if rule not in ruled.values()}
    texts |= {c.id: ruled[c.id].text if c.id in ruled else c.draft.lesson for c in kept}
    known = (KnownRule(excerpt(text, _KNOWN_CHARS), id=id_) for id_, text in texts.items())
    return sorted(known, key=lambda lesson: lesson.text)


def _most_relevant(known: Sequence[KnownRule], lines: Sequence[set[str]], room: int) -> set[KnownRule]:
    """Those that fit, taking first the ones that share the rarest words with any one line."""
    words = {lesson: content_words(lesson.text) for lesson in known}
    shared = set().union(*words.values())
    rarity = {word: log((len(lines) + 1) / (sum(word in line for line in lines) or 1)) for word in shared}

    def relevance(lesson: KnownRule) -> float:
        return max(round(sum(rarity[word] for word in words[lesson] & line), 6) for line in lines)

    ranked = sorted(known, key=relevance, reverse=True)
    return set(ranked[: len(fitting([f"K000 {quoted(lesson.text)}" for lesson in ranked], room))])

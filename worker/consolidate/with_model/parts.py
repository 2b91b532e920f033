"""Having a model fill in what another tool's format holds beyond the rule. Each target's `form` says what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import create_model

from engrain.core import clock, guard
from engrain.core.model import Candidate, Observation, Project, State, Voice
from engrain.core.redact import is_redacted
from engrain.core.target import Form, Part, PartKind, Parts
from engrain.core.text import one_line
from engrain.db import candidates, observations
from engrain.worker.model.asking import Model
from engrain.worker.model.questions import Answers, Item, ItemAnswer, Question, excerpt
from engrain.worker.model.vetting import invents, is_harmless
from engrain.worker.registry import all_targets, own_target

_TASK = """Each item is a rule for a coding agent, with the evidence that it was drawn from.
{purpose}
Answer once for each item, from its evidence alone. Add no name, command, path, cause or remedy that the \
evidence lacks: leave a part empty rather than guess. Write plain text in the language of the rule, with \
commands and paths in backticks and no other markup.

{parts}"""
_MOST_SHOWN = 10
_MOST_A_CALL = 10
_EXCERPT_CHARS = 600
_LONGEST_PART = 400
_MOST_ENTRIES = 8
_LISTS = (PartKind.SENTENCES, PartKind.TERMS, PartKind.EXTENSIONS)


@dataclass(frozen=True)
class _Asked:
    candidate: Candidate
    evidence: Sequence[Observation]
    item: Item


def fill_parts(model: Model, project: Project) -> None:
    """Hold no lock. On ModelError, the answers given until then are stored all the same."""
    with model.db.read() as connection:
        ready = candidates.in_states(connection, project.id, [State.READY])
        worded = [one for one in ready if one.draft.rule and not one.draft.sensitive and not one.rule_id]
        evidence = observations.evidence(connection, [one.id for one in worded])
    forms = {name: target.form for name, target in all_targets().items() if target.form}
    asked: dict[str, list[_Asked]] = {}
    for one in sorted(worded, key=lambda one: one.draft.lesson):
        if (name := own_target(evidence[one.id])) in forms:
            item = _item(forms[name], project, one, evidence[one.id])
            asked.setdefault(name, []).append(_Asked(one, evidence[one.id], item))
    try:
        for name in sorted(asked):
            model.ask_each(_question(forms[name]), [one.item for one in asked[name]], most=_MOST_A_CALL)
    finally:
        _store(
            model,
            project,
            [pair for name in asked for pair in _filled(model, name, forms[name], asked[name])],
        )


def _question(form: Form) -> Question[Answers[ItemAnswer]]:
    fields: dict[str, Any] = {
        part.name: (list[str] if part.kind in _LISTS else str, ...) for part in form.parts
    }
    answer = create_model("Parts", __base__=ItemAnswer, **fields)
    listed = "\n".join(
        f"{part.name}: {part.asks}" + (f" One of: {', '.join(part.options)}." if part.options else "")
        for part in form.parts
    )
    return Question(_TASK.format(purpose=form.purpose, parts=listed), Answers[answer])  # type: ignore[valid-type]


def _item(form: Form, project: Project, candidate: Candidate, evidence: Sequence[Observation]) -> Item:
    """It is the cache's key, so it holds the oldest distinct observations and no count."""
    shown = dict.fromkeys(
        tuple((name, excerpt(text, _EXCERPT_CHARS)) for name in form.shows if (text := _field(seen, name)))
        for seen in evidence
    )
    item: Item = {
        "rule": excerpt(candidate.draft.lesson, _EXCERPT_CHARS),
        "evidence": [dict(fields) for fields in sorted(list(shown)[:_MOST_SHOWN])],
    }
    if form.offer:
        item["offered"] = {
            excerpt(name, 100): excerpt(about, 200) for name, about in form.offer(project).items()
        }
    return item


def _field(seen: Observation, name: str) -> str:
    return str(getattr(seen, name, "") or seen.extra.get(name) or "")


def _filled(
    model: Model, name: str, form: Form, asked: Sequence[_Asked]
) -> list[tuple[Candidate, Candidate]]:
    """Each candidate that its answer changes, before and after."""
    pairs = []
    for one, answer in zip(asked, model.answers(_question(form), [one.item for one in asked]), strict=True):
        parts, draft = _vetted(form, answer, one) if answer else {}, one.candidate.draft
        draft = replace(
            form.revise(draft, parts) if form.revise else draft, parts={name: parts} if parts else {}
        )
        if draft != one.candidate.draft:
            pairs.append((one.candidate, replace(one.candidate, draft=draft)))
    return pairs


def _vetted(form: Form, answer: ItemAnswer, asked: _Asked) -> Parts:
    """The parts that may be written. One that fails is left out; the others stand."""
    observed = "\n".join(_field(seen, name) for seen in asked.evidence for name in form.shows)
    kept: Parts = {}
    for part in form.parts:
        given = getattr(answer, part.name)
        entries = [text.strip() for text in (given if part.kind in _LISTS else [given])]
        entries = [text.strip("`") if part.kind is PartKind.QUOTE else one_line(text) for text in entries]
        fit = [text for text in dict.fromkeys(entries) if _is_fit(part, text, observed, asked)]
        del fit[_MOST_ENTRIES:]
        # Steps with one missing would mislead, whereas terms stand alone.
        if fit and (part.kind is PartKind.TERMS or set(fit) == set(entries) - {""}):
            kept[part.name] = fit if part.kind in _LISTS else fit[0]
    return kept


def _is_fit(part: Part, text: str, observed: str, asked: _Asked) -> bool:
    if not 0 < len(text) <= _LONGEST_PART:
        return False
    match part.kind:
        case PartKind.CHOICE:
            return text in (part.options or asked.item["offered"])
        case PartKind.EXTENSIONS:
            return bool(re.fullmatch(r"[a-z][a-z0-9]{0,9}", text))
        case PartKind.TERMS:
            return " " not in text and is_harmless(text) and text.casefold() in observed.casefold()
        case _ if any(seen.voice is not Voice.NOTE for seen in asked.evidence):
            return False  # Running text could repeat a prompt, which no file may hold.
        case PartKind.QUOTE:
            is_summary = any(text.rstrip(".") == seen.text.rstrip(".") for seen in asked.evidence)
            is_unsafe = is_redacted(text) or guard.concerns(text) or guard.bypasses(text)
            is_whole = re.search(rf"(?<![\w/-]){re.escape(text)}(?![\w/-]|\.\w)", observed)
            return bool(is_whole) and not is_summary and not is_unsafe
        case _:
            return is_harmless(text) and not invents(text, observed)


def _store(model: Model, project: Project, pairs: Sequence[tuple[Candidate, Candidate]]) -> None:
    if not pairs:
        return
    with model.db.lock(f"project-{project.id}", 600), model.db.write() as connection:
        present = candidates.by_id(connection, [old.id for old, _ in pairs])
        candidates.save(connection, [new for old, new in pairs if present.get(old.id) == old], clock.now())

"""claude-dash's `learned_patterns.json`, which its prompt hook reads, and the patterns in its bank."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from engrain.core.edits import Edit, Style, changing, plan_edit
from engrain.core.errors import EngrainError, unreadable
from engrain.core.files import read_text
from engrain.core.model import KnownRule, Observation, Project, Rule
from engrain.core.parsing import parse_json
from engrain.core.redact import REDACTED
from engrain.core.target import Form, Part, PartKind, Proposal, Target
from engrain.core.words import is_unspaced, words
from engrain.worker.compare.thesaurus import COMMON, LIGHT
from engrain.worker.compare.tokens import tokens
from engrain.worker.formats.claude_dash.source import BANK, CONFIG, dash_dir, project_ids
from engrain.worker.formats.queues import existing

_LEARNED = "learning/learned_patterns.json"
_BLANKS: dict[str, dict[str, Any]] = {
    _LEARNED: {"patterns": [], "project_patterns": {}},
    BANK: {"trajectories": [], "patterns": {}, "confidence_scores": {}, "last_consolidation": None},
}
_OUR_ID = "engrain_rule"
_FORM = Form(
    purpose="claude-dash shows the rule to an agent when a prompt contains one of its triggers.",
    shows=("text", "context", "resolution", "solution"),
    parts=(
        Part(
            "triggers",
            PartKind.TERMS,
            "Up to six single words of the evidence that mark the problem, the most telling first. "
            "None that a prompt on another subject would contain.",
        ),
        Part("solution", PartKind.TERMS, "Up to four single words of the evidence that name the remedy."),
    ),
)
# The one way of giving a remedy that is read without a model: "PROBLEM - must use REMEDY, not THAT".
_BEFORE_REMEDY = re.compile(r"(?: [-–—] |[;:.] |, so )(?:must |always )?use ", re.IGNORECASE)
_AFTER_REMEDY = re.compile(r"\b(?:not|never|don't|avoid|instead of|rather than)\b", re.IGNORECASE)
_AROUND_A_WORD = "`'\"“”‘’*()[]{}<>,.;:!?…"
_MOST_TRIGGERS = 4

Document = dict[str, Any]


def _add(project: Project, proposal: Proposal) -> list[Edit]:
    ids = project_ids(project)
    if not ids:
        raise EngrainError(
            f"claude-dash does not know {project.path}.",
            f"Add it to {dash_dir() / CONFIG}, or choose another target.",
        )
    rule, parts = proposal.rule, proposal.parts.get("claude-dash", {})
    triggers, solution = (_terms(" ".join(parts.get(name, ()))) for name in ("triggers", "solution"))
    shared = _commonest([_terms(seen.text or seen.command) for seen in proposal.evidence])
    lesson = {
        "pattern": rule.text,
        "triggers": triggers or _triggers(rule.text, shared),
        "priority": "high" if rule.confidence >= 0.75 and proposal.count >= 3 else "medium",
        "source": "engrain",
        _OUR_ID: rule.id,
    }

    def add_lesson(document: Document) -> None:
        _member(_member(document, "project_patterns", {}), ids[0], []).append(lesson)

    edits = [_edit(_LEARNED, add_lesson)]
    if pattern := _distil(proposal, triggers, solution):
        edits.append(_edit(BANK, lambda bank: _member(bank, "patterns", {}).update({pattern["id"]: pattern})))
    return edits


def _distil(proposal: Proposal, triggers: list[str], solutions: list[str]) -> Document | None:
    """The bank's pattern for two or more examples. As in claude-dash, there is none without a remedy."""
    evidence = proposal.evidence
    examples, sides = sum(seen.count for seen in evidence), list(map(_sides, evidence))
    solutions = sorted(solutions or _commonest([remedy for _, remedy in sides]))
    triggers = sorted(set(triggers or _commonest([problem for problem, _ in sides])) - set(solutions))
    if examples < 2 or not triggers or not solutions:
        return None
    domain = Counter(seen.extra.get("domain") for seen in evidence).most_common(1)[0][0]
    name = f"{domain or 'general'}_{'-'.join(triggers[:3])}"
    return {
        "id": hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()[:12],
        "domain": domain,
        "trigger_terms": triggers[:10],
        "solution_terms": solutions[:10],
        "description": f"When [{', '.join(triggers[:5])}], try [{', '.join(solutions[:5])}]",
        "example_count": examples,
        "confidence": round(min(0.9, 0.5 + 0.1 * examples), 1),
        "created_at": proposal.now.isoformat(timespec="microseconds"),
        _OUR_ID: proposal.rule.id,
    }


def _sides(seen: Observation) -> tuple[list[str], list[str]]:
    """The terms of an example's problem and of its remedy."""
    if solution := seen.extra.get("solution"):  # "Use: A; Avoid: B", of a prompt that holds both.
        return _terms(seen.text), _terms(_AFTER_REMEDY.split(str(solution))[0])
    problem, *stated = _BEFORE_REMEDY.split(seen.text or seen.command, maxsplit=1)
    remedy = _AFTER_REMEDY.split(seen.resolution or "".join(stated))[0]
    return _terms(problem), [term for term in _terms(remedy) if term not in _terms(problem)]


def _terms(text: str, above: float = LIGHT) -> list[str]:
    """Its distinctive words. A trigger fires inside any word, so names stay whole and short words go."""
    found: list[str] = []
    for written in text.replace(REDACTED, " ").lower().split():
        found += words(written) if any(map(is_unspaced, written)) else [written.strip(_AROUND_A_WORD)]
    return [
        word
        for word in dict.fromkeys(found)
        if len(word) > (2 if word.isascii() else 1)
        and any(token.weight > above for token in tokens(word))
        and not _AFTER_REMEDY.fullmatch(word)
    ]


def _commonest(examples: Sequence[list[str]]) -> list[str]:
    """The terms that more than half of the examples have, of those that have any."""
    counts = Counter(term for terms in examples for term in terms)
    return [term for term, count in counts.items() if 2 * count > sum(map(bool, examples))]


def _triggers(text: str, shared: Iterable[str]) -> list[str]:
    own = _terms(text, above=COMMON) or _terms(text)
    return ([word for word in own if word in shared] or own)[:_MOST_TRIGGERS] or [text.lower().strip(". ")]


def _change(project: Project, rule: Rule, wording: str | None) -> list[Edit]:
    def change_lesson(document: Document) -> None:
        for lessons in _lesson_lists(document, None):
            for lesson in [item for item in lessons if _is_of(item, rule)]:
                if wording is None:
                    lessons.remove(lesson)
                    continue
                lesson["pattern"] = wording
                # Triggers that still fit the text may be someone's own choice, and stay.
                old = lesson["triggers"] if isinstance(lesson.get("triggers"), list) else []
                kept = [
                    word for word in old if str(word) in wording.lower() or str(word) not in rule.text.lower()
                ]
                lesson["triggers"] = kept or _triggers(wording, ())

    def drop_pattern(bank: Document) -> None:
        patterns = _member(bank, "patterns", {})
        for name in [name for name, pattern in patterns.items() if _is_of(pattern, rule)]:
            del patterns[name]

    edits = [_edit(_LEARNED, change_lesson)]
    if wording is None:
        with suppress(EngrainError):  # The bank never reaches the agent, so a broken one holds nothing up.
            edits.append(_edit(BANK, drop_pattern))
    return changing(edits)


def _is_of(item: object, rule: Rule) -> bool:
    return isinstance(item, dict) and item.get(_OUR_ID) == rule.id


def _read(project: Project) -> Iterator[KnownRule]:
    for path in existing(dash_dir() / _LEARNED):
        ids = project_ids(project)
        for lessons in _lesson_lists(_document(read_text(path) or "", path), ids) if ids else ():
            for lesson in lessons:
                if isinstance(lesson, dict) and isinstance(text := lesson.get("pattern"), str) and text:
                    rule_id = lesson.get(_OUR_ID)
                    yield KnownRule(text, path, rule_id if isinstance(rule_id, str) else None)


def _lesson_lists(document: Document, ids: list[str] | None) -> list[list[Any]]:
    """The list for all projects and those for `ids`, or with None every list."""
    by_project = document.get("project_patterns")
    named = by_project.items() if isinstance(by_project, dict) else ()
    lists = [document.get("patterns"), *(items for name, items in named if ids is None or name in ids)]
    return [items for items in lists if isinstance(items, list)]


def _edit(name: str, change: Callable[[Document], None]) -> Edit:
    path = dash_dir() / name

    def rewrite(text: str) -> str:
        document = _document(text, path)
        unchanged = json.dumps(document)
        try:
            change(document)
        except TypeError as error:
            raise EngrainError(f"{path}: {error}.", "Correct the file, or choose another target.") from None
        if json.dumps(document) == unchanged:
            return text
        indent = re.search(r"\n([ \t]+)", text)
        # Written as it was found, so that the diff shows only the change.
        written = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii=text.isascii())
        return written.encode(errors="backslashreplace").decode() + text[len(text.rstrip()) :]

    return plan_edit(dash_dir(), path, rewrite, blank=json.dumps(_BLANKS[name], indent=2), style=Style.JSON)


def _document(text: str, path: Path) -> Document:
    document = parse_json(text, path)
    if not isinstance(document, dict):
        raise unreadable(path, 1, "the file is not a JSON object")
    return document


def _member(document: Document, name: str, empty: Any) -> Any:
    if not isinstance(document.setdefault(name, empty), type(empty)):
        raise TypeError(f'"{name}" must be {"a list" if empty == [] else "an object"}')
    return document[name]


def _in_use(project: Project) -> bool:
    try:
        return bool(project_ids(project))
    except (EngrainError, OSError):
        return False


TARGET = Target(
    name="claude-dash",
    description="claude-dash's learned patterns",
    add=_add,
    change=_change,
    read=_read,
    in_use=_in_use,
    form=_FORM,
)

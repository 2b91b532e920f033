"""claude-dash's `learned_patterns.json`, which its prompt hook reads, and the patterns in its bank."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from engrain.core.edits import Edit, Style, plan_edit
from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.model import KnownRule, Project, Rule
from engrain.core.redact import REDACTED
from engrain.worker.sources.claude_dash import BANK, CONFIG, dash_dir, project_ids
from engrain.worker.sources.parsing import parse_json
from engrain.worker.sources.queues import changing, existing
from engrain.worker.targets.base import Proposal, Target

_LEARNED = "learning/learned_patterns.json"
_BLANKS: dict[str, dict[str, Any]] = {
    _LEARNED: {"patterns": [], "project_patterns": {}},
    BANK: {"trajectories": [], "patterns": {}, "confidence_scores": {}, "last_consolidation": None},
}
_OUR_ID = "engrain_rule"
# claude-dash's own list: a pattern's id depends on it.
_STOP_WORDS = """and are been being but can could did does for from had has have into its may might must need
    not shall should that the this was were will with would yes you"""
# A trigger fires as a substring of any prompt, so words that most prompts could hold are left out.
_TOO_COMMON = """add after again all also always any avoid before cannot change code don each ever every file
    files first fix here instead keep like make never new now one only other our out over please prefer
    project rather repo run same set stop sure than them then there they through use used uses using via
    want when where which while without work write your"""
_MOST_TRIGGERS = 4

Document = dict[str, Any]


def _add(project: Project, proposal: Proposal) -> list[Edit]:
    ids = project_ids(project)
    if not ids:
        raise EngrainError(
            f"claude-dash does not know {project.path}.",
            f"Add it to {dash_dir() / CONFIG}, or choose another target.",
        )
    rule = proposal.rule
    shared = _common_terms(seen.text or seen.command for seen in proposal.evidence)
    lesson = {
        "pattern": rule.text,
        "triggers": _triggers(rule.text, shared),
        "priority": "high" if rule.confidence >= 0.75 and proposal.count >= 3 else "medium",
        "source": "engrain",
        _OUR_ID: rule.id,
    }

    def add_lesson(document: Document) -> None:
        _member(_member(document, "project_patterns", {}), ids[0], []).append(lesson)

    edits = [_edit(_LEARNED, add_lesson)]
    if pattern := _distil(proposal, shared):
        edits.append(_edit(BANK, lambda bank: _member(bank, "patterns", {}).update({pattern["id"]: pattern})))
    return edits


def _distil(proposal: Proposal, shared: list[str]) -> Document | None:
    """The pattern that claude-dash would make of two or more examples. Where they share no term, as
    examples in other words do not, the rule's own terms stand in."""
    evidence, own = proposal.evidence, _terms(proposal.rule.text)
    examples = sum(seen.count for seen in evidence)
    solutions = _common_terms(str(seen.extra.get("solution") or seen.resolution) for seen in evidence)
    triggers, solutions = sorted(shared or own), sorted(solutions or own)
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


def _terms(text: str) -> list[str]:
    words = re.findall(r"\b[a-z]{3,}+\b", text.replace(REDACTED, " ").lower())
    stop_words = _STOP_WORDS.split()
    return [word for word in dict.fromkeys(words) if word not in stop_words]


def _common_terms(texts: Iterable[str]) -> list[str]:
    sets = [set(_terms(text)) for text in texts if text]
    return sorted(set.intersection(*sets)) if sets else []


def _triggers(text: str, shared: Iterable[str]) -> list[str]:
    """A few of the rule's distinctive words: first those that every example had, then those set as code."""
    plain = {*_STOP_WORDS.split(), *_TOO_COMMON.split()}
    words = re.findall(r"[a-z][a-z0-9]{2,}+|[^\W\da-z_]{2,}+", text.replace(REDACTED, " ").lower())
    distinctive = [word for word in dict.fromkeys(words) if word not in plain]
    preferred = {*shared, *_terms(" ".join(re.findall("`([^`]++)`", text)))}
    chosen = [word for word in distinctive if word in preferred] or sorted(distinctive, key=len, reverse=True)
    return chosen[:_MOST_TRIGGERS] or [text.lower().strip(". ")]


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
        raise EngrainError(f"{path}, line 1: the file is not a JSON object.", "Correct the file.")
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


TARGETS = (
    Target(
        name="claude-dash",
        description="claude-dash's learned patterns",
        add=_add,
        change=_change,
        read=_read,
        in_use=_in_use,
    ),
)

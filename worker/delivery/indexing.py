"""Bringing the index in line with the rules. The hook does this too, so nothing here imports SQLAlchemy."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection as Driver
from typing import NamedTuple

from engrain.core import paths, vocabulary
from engrain.core.errors import EngrainError
from engrain.core.files import real_path
from engrain.core.guard import concerns
from engrain.core.model import KnownRule, Project, Scope, Type
from engrain.core.one_look import one_look
from engrain.core.scrub import safe
from engrain.core.terms import EVERYDAY, Terms, is_word
from engrain.core.text import clip, digest, one_line
from engrain.db import recall_index as index
from engrain.db import recall_updates as updates
from engrain.db.recall_updates import Approved, Evidence, NewEntry, NewPlace
from engrain.worker.delivery import stamps
from engrain.worker.delivery.cues import cue_terms
from engrain.worker.delivery.triggers import signatures, triggers
from engrain.worker.registry import all_targets, target_named

# Raise the number when terms are made differently, so that every entry is made again.
_METHOD = digest(f"3 {vocabulary.SOURCE.decode()}")
UNREVIEWED_CONFIDENCE = 0.7
_MARKUP = str.maketrans("", "", "`*_\\")
_LIBRARY = "learnings"
_LONGEST_UNREVIEWED = 700
_ALWAYS_IN_TIME = 30  # Entries made even when time is up, so that the hook always gets further.


class Text(NamedTuple):
    """All that an entry is made from."""

    rule_id: str
    text: str
    scope: str
    correction: bool
    confidence: float
    always: bool = False
    approved: bool = False  # A person approved these very words.
    globs: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    edited: bool = False
    cues: tuple[str, ...] = ()


class SourceRules(NamedTuple):
    """What one source holds now."""

    source: str
    stamp: str
    watched: list[str]
    texts: dict[NewPlace, Text]


class Update(NamedTuple):
    project_id: int
    surveys: list[SourceRules]
    made: dict[str, NewEntry | None]  # By fingerprint. None for a text that the guard refuses.


def survey_database(driver: Driver, project_id: int) -> list[SourceRules]:
    """The personal rules of a project, or the global ones, if they have changed."""
    rules, evidence = (
        updates.approved(driver, project_id, in_files=False),
        updates.evidence(driver, project_id),
    )
    cues = updates.cues(driver, project_id)
    stamp = _stamp_of_rules(rules, evidence, cues)
    if index.stamps(driver, project_id).get(index.DATABASE) == (stamp, []):
        return []
    texts = (_with_cues(_approved_text(rule, evidence), cues) for rule in rules if rule.active)
    return [SourceRules(index.DATABASE, stamp, [], {_place(text): text for text in texts})]


@one_look()
def survey_files(driver: Driver, project: Project, only: Collection[str] | None = None) -> list[SourceRules]:
    """The targets whose files have changed, or whose rules have in the database."""
    rules, evidence = (
        updates.approved(driver, project.id, in_files=True),
        updates.evidence(driver, project.id),
    )
    cues = updates.cues(driver, project.id)
    of_rules, known = _stamp_of_rules(rules, evidence, cues), index.stamps(driver, project.id)
    # Some formats have no room for our id, so there a rule is recognised by its text.
    ours = {rule.id: rule for rule in rules} | {rule.text: rule for rule in rules if rule.active}
    surveys = []
    for name in only or dict.fromkeys([*all_targets(), *(stamps.changed(known) or ())]):
        stamp, watched = known.get(name, (stamps.UNFINISHED, []))
        if watched and stamp == f"{stamps.stamp_of(watched)} {of_rules}":
            continue
        stamp, watched, files = _read(project, name, ours)
        texts = {}
        for path, written in files.items():
            is_own = real_path(path).is_relative_to(project.path)
            for found in written:
                text = _with_cues(_text_in_file(found, ours.get(found.id or found.text), evidence), cues)
                if is_own or text.approved:
                    texts[_place(text, path, bool(found.globs))] = text
        if watched or name not in known or known[name][1]:
            surveys.append(SourceRules(name, f"{stamp} {of_rules}", watched, texts))
    return surveys


def plan(
    driver: Driver, project_id: int, surveys: list[SourceRules], task: str = "", until: float = 0
) -> Update:
    """Make the entries that are new. With `until`, a processor time, those nearest to `task` come first."""
    indexed = updates.fingerprints(driver, project_id) if surveys else {}
    new = {
        place.fingerprint: text
        for survey in surveys
        for place, text in survey.texts.items()
        if place.fingerprint not in indexed
    }
    made: dict[str, NewEntry | None] = {}
    for fingerprint in _nearest_first(new, task) if until else new:
        if until and len(made) >= _ALWAYS_IN_TIME and time.process_time() > until:
            break
        made[fingerprint] = _entry(new[fingerprint])
    return Update(project_id, surveys, made)


def apply(driver: Driver, update: Update) -> None:
    """Call it in a write transaction. A source with entries still to make is left marked as changed."""
    project_id, surveys, made = update
    updates.add_entries(driver, project_id, {fingerprint: new for fingerprint, new in made.items() if new})
    indexed = updates.fingerprints(driver, project_id)
    for source, stamp, watched, texts in surveys:
        finished = all(place.fingerprint in indexed or place.fingerprint in made for place in texts)
        updates.set_places(driver, project_id, source, texts, indexed)
        updates.set_stamp(driver, project_id, source, stamp if finished else stamps.UNFINISHED, watched)
    updates.drop_placeless(driver, project_id)


def catch_up(
    driver: Driver, project_id: int, root: str, targets: list[str] | None, task: str, until: float
) -> None:
    """Index what has changed in these targets' files, or in all, as far as time allows."""
    surveys = survey_files(driver, Project(Path(root), project_id, enabled=True), targets)
    update = plan(driver, project_id, surveys, task, until)
    driver.execute("BEGIN IMMEDIATE")
    with driver:
        apply(driver, update)


def _read(
    project: Project, name: str, ours: Collection[str]
) -> tuple[str, list[str], dict[str, list[KnownRule]]]:
    """A target's stamp, the paths that it covers, and the rules in each file."""
    target, files = target_named(name), defaultdict(list)
    # Stamped before reading, so that a change in between is noticed next time.
    watched = stamps.paths_to_watch(str(project.path), target.watched if target else {})
    watched += [paths.config_file()] if watched else []
    stamp, everything = stamps.stamp_of(watched), name == _LIBRARY or _recalls_hand_written()
    with suppress(EngrainError, OSError):  # What cannot be read holds no rule for the agent either.
        for rule in ((not everything and target.read_ours) or target.read)(project) if target else ():
            path = str(rule.path or "") if everything or rule.id or rule.text in ours else ""
            if path and path.encode(errors="ignore").decode() == path:  # A file's name need not be text.
                files[path].append(rule)
    if target and files.keys() - {str(project.path / own) for own in (target.main_file, *target.watched)}:
        # A file in this target's folder may have a reader of its own. Finding out imports every target.
        for other in (other for other in all_targets().values() if other.name != name):
            for claimed in other.watched:
                files.pop(str(project.path / claimed), None)
    if others := sorted(files.keys() - watched):
        settled = stamp == stamps.stamp_of(watched)
        watched += others
        stamp = stamps.stamp_of(watched) if settled else stamps.UNFINISHED
    return stamp, watched, files


def _recalls_hand_written() -> bool:
    if not os.path.isfile(paths.config_file()):
        return False
    from engrain.core.settings import load_settings

    try:
        return load_settings().recall.hand_written
    except (EngrainError, OSError):  # Every command says what is wrong with the file.
        return False


def _stamp_of_rules(
    rules: list[Approved], evidence: dict[str, list[Evidence]], cues: dict[str, list[str]]
) -> str:
    theirs = [evidence[rule.id] for rule in rules if rule.id in evidence]
    return digest(json.dumps([_METHOD, rules, theirs, list(cues)]))


def _with_cues(text: Text, cues: dict[str, list[str]]) -> Text:
    return text._replace(cues=tuple(cues.get(digest(text.text), ())))


def _place(text: Text, path: str = "", scoped: bool = False) -> NewPlace:
    return NewPlace(digest(f"{_METHOD}{tuple(text)}"), path, scoped)


def _approved_text(rule: Approved, evidence: dict[str, list[Evidence]]) -> Text:
    globs = tuple(json.loads(rule.globs)) if rule.globs != "[]" else ()
    always = bool(rule.always) and rule.scope != Scope.PROJECT
    facts = (
        rule.type == Type.CORRECTION,
        rule.confidence,
        always,
        True,
        globs,
        tuple(evidence.get(rule.id, ())),
    )
    return Text(rule.id, rule.text, rule.scope, *facts)


def _text_in_file(found: KnownRule, rule: Approved | None, evidence: dict[str, list[Evidence]]) -> Text:
    if rule is None:
        titled = found.title and not found.id and found.title.rstrip(".:…") not in found.text
        text = f"{found.title.rstrip('.:')}: {found.text}" if titled else found.text
        return Text(
            found.id or digest(found.text, 8),
            text,
            Scope.PROJECT.value,
            False,
            UNREVIEWED_CONFIDENCE,
            globs=found.globs,
        )
    approved = _approved_text(rule, evidence)
    # A formatter may have changed its markup. A retired rule whose block is back counts as pulled.
    unchanged = found.text.translate(_MARKUP) == rule.text.translate(_MARKUP)
    return approved._replace(
        text=rule.text if unchanged else found.text,
        approved=unchanged and bool(rule.active),
        edited=not unchanged,
    )


def _nearest_first(new: dict[str, Text], task: str) -> Iterable[str]:
    roots = [t for t, weight in Terms(task[:1000]).weights.items() if is_word(t) and weight > EVERYDAY][:12]
    return sorted(new, key=lambda fingerprint: -sum(map(new[fingerprint].text.lower().__contains__, roots)))


def _entry(source: Text) -> NewEntry | None:
    text = source.text
    if not source.approved:
        # Cut only after redacting, so that no secret is cut in two.
        text = clip(safe(text[: 8 * _LONGEST_UNREVIEWED]), _LONGEST_UNREVIEWED)
        if concerns(text):
            return None
    key = digest(one_line(text).casefold().rstrip("."))
    return NewEntry(
        key,
        source.rule_id,
        text,
        source.scope,
        source.correction,
        source.confidence,
        source.always,
        source.edited,
        triggers(text, source.globs, source.evidence) | cue_terms(source.cues),
        signatures(source.evidence),
    )

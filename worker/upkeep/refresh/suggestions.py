"""What `refresh` proposes for rules and learnings that overlap, disagree, or no longer fit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from engrain.core.model import KnownRule, Project, Relation, Rule, Scope
from engrain.core.scrub import safe
from engrain.core.sentences import sentences
from engrain.core.text import clip, digest, plural
from engrain.db.engine import Database
from engrain.worker.agents.account import Layout
from engrain.worker.agents.rule_files import MOST_LOADED_RULES, all_agent_files
from engrain.worker.compare.index import RuleIndex
from engrain.worker.compare.kept import pair
from engrain.worker.formats.pwrl.folder import Library, load_library
from engrain.worker.formats.pwrl.learning import Learning
from engrain.worker.formats.pwrl.revision import survivor_first
from engrain.worker.formats.pwrl.similarity import Kinship, Neighbours, share_a_topic
from engrain.worker.rulebook import read_rulebook
from engrain.worker.sessions.orders import instructs
from engrain.worker.upkeep.refresh.references import Gone, Inventory

_BLOCK_LINES, _BLOCK_BYTES = 4, 60  # What a rule takes in its file besides its text.


class Action(StrEnum):
    UPDATE = "update"
    SUPERSEDE = "supersede"
    CONSOLIDATE = "consolidate"
    ARCHIVE = "archive"


class Reason(StrEnum):
    OVERLAP = "overlap"
    CONTRADICTION = "contradiction"
    MISSING = "missing"
    OVERSIZED = "oversized"


@dataclass(frozen=True)
class Guidance:
    """An approved rule, a learning, or with neither a rule that someone wrote by hand."""

    text: str
    path: Path | None
    rule: Rule | None = None
    learning: Learning | None = None
    globs: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return "rule" if self.rule else "learning" if self.learning else "hand-written"

    @property
    def title(self) -> str:
        return safe(self.learning.title) if self.learning else clip(self.text, 100)

    @property
    def date(self) -> str:
        return (
            f"{self.rule.approved_at:%Y-%m-%d}" if self.rule else self.learning.date if self.learning else ""
        )

    @property
    def key(self) -> str:
        return self.rule.id if self.rule else self.learning.path if self.learning else self.text


@dataclass(frozen=True)
class Suggestion:
    action: Action
    reason: Reason
    detail: str
    changed: tuple[Guidance, ...]
    kept: Guidance | None = None  # What takes their place.
    gone: tuple[Gone, ...] = ()
    certain: bool = False  # Nothing is lost by it, and no judgement is needed.

    @cached_property
    def id(self) -> str:
        """The same from run to run, until what it is about is reworded."""
        about = (f"{entry.key}\0{entry.text}" for entry in self.entries)
        return digest("\0".join([self.reason, *about, *(gone.name for gone in self.gone)]), 8)

    @property
    def pair(self) -> str:
        """For a contradiction, the name by which approvals know it too."""
        names = (entry.rule.id if entry.rule else entry.text for entry in self.entries)
        return pair(*names) if self.reason is Reason.CONTRADICTION else ""

    @property
    def entries(self) -> tuple[Guidance, ...]:
        return (*self.changed, self.kept) if self.kept else self.changed

    @property
    def by_hand(self) -> bool:
        """engrain does not change what a person wrote in a rule file."""
        return any(entry.kind == "hand-written" for entry in self.changed)


@dataclass(frozen=True)
class Survey:
    library: Library
    entries: list[Guidance]
    suggestions: list[Suggestion]


def survey(db: Database, project: Project, *, hand_written: bool = False) -> Survey:
    """With `hand_written`, the lines that people wrote in rule files are compared with each other too."""
    library, rulebook = load_library(project.path), read_rulebook(db, project)
    folder = library.folder
    entries = [
        Guidance(rule.text, rule.path, rule=rule, globs=rule.globs) for rule in rulebook.rules.values()
    ]
    entries += [
        Guidance(safe(learning.lesson or learning.title), folder / learning.path, learning=learning)
        for learning in survivor_first(library.active)
        if not learning.rule_id
    ]
    entries += [
        Guidance(known.text, known.path, globs=known.globs)
        for known in rulebook.own
        if not known.id and known.path and not known.path.is_relative_to(folder)
    ]
    paired: dict[frozenset[str], Suggestion] = {}
    for suggestion in (*_between_learnings(entries), *_between_statements(entries, hand_written)):
        paired.setdefault(frozenset(entry.key for entry in suggestion.entries), suggestion)
    found = [*paired.values(), *_outdated(project.path, entries), *_oversized(project.path, entries)]
    return Survey(library, entries, sorted(found, key=lambda one: (one.by_hand, not one.certain)))


def _between_learnings(entries: Sequence[Guidance]) -> Iterator[Suggestion]:
    """`entries` has survivors first, and a page that is to be merged away takes in no other."""
    by_path = {entry.learning.path: entry for entry in entries if entry.learning}
    survivors = Neighbours()
    for entry in by_path.values():
        assert entry.learning
        best = next(iter(survivors.like(entry.learning, most=3)), None)
        if best and best.kinship is Kinship.OPPOSED:
            yield _contradiction(entry, by_path[best.other.path])
        elif best and best.calls_for_refresh:
            detail, certain = f"They have {best.reason}.", best.kinship is Kinship.SAME
            yield Suggestion(
                Action.CONSOLIDATE,
                Reason.OVERLAP,
                detail,
                (entry,),
                by_path[best.other.path],
                certain=certain,
            )
            if certain:
                continue
        survivors.add(entry.learning)


def _between_statements(entries: Sequence[Guidance], hand_written: bool) -> Iterator[Suggestion]:
    if not hand_written and all(entry.kind == "hand-written" for entry in entries):
        return
    orders = [_orders_in(entry.text) if entry.learning else entry.text for entry in entries]
    index = RuleIndex([KnownRule(text, id=str(number)) for number, text in enumerate(orders) if text])
    for entry, text in zip(entries, orders, strict=True):
        for match in index.matches(text) if text and (hand_written or entry.kind != "hand-written") else ():
            other = entries[int(match.rule.id or 0)]
            if other is entry or match.relation is Relation.RELATED or _for_other_files(entry, other):
                continue
            if match.relation is Relation.CONFLICT:
                if not (entry.learning and other.learning) or share_a_topic(entry.learning, other.learning):
                    yield _contradiction(entry, other)
            elif entry.rule and not other.learning:  # A learning may well explain a rule.
                loser, winner = sorted((entry, other), key=_reach)
                if not _is_global(loser) or _is_global(winner):
                    yield Suggestion(
                        Action.CONSOLIDATE, Reason.OVERLAP, "They say the same.", (loser,), winner
                    )


def _for_other_files(one: Guidance, other: Guidance) -> bool:
    """Each folder or kind of file may have its own way, and needs its own copy of a rule."""
    return bool(one.globs and other.globs) and set(one.globs).isdisjoint(other.globs)


def _orders_in(lesson: str) -> str:
    """Only what a page tells one to do can contradict. The rest describes."""
    return " ".join(filter(instructs, sentences(lesson)))


def _contradiction(one: Guidance, other: Guidance) -> Suggestion:
    """The newer wins. What someone wrote by hand, or holds for all projects, is never the one to go."""
    loser, winner = sorted(
        (one, other), key=lambda e: (e.kind == "hand-written", _is_global(e), e.date, _reach(e))
    )
    action = Action.UPDATE if loser.kind == "hand-written" else Action.SUPERSEDE
    return Suggestion(action, Reason.CONTRADICTION, "They contradict each other.", (loser,), winner)


def _is_global(entry: Guidance) -> bool:
    return entry.rule is not None and entry.rule.scope is Scope.GLOBAL


def _reach(entry: Guidance) -> tuple[bool, bool, float, str]:
    """Of two that say the same, the one that teammates see too is kept, and then the newer."""
    approved = entry.rule.approved_at.timestamp() if entry.rule else 0
    return entry.rule is None, entry.path is not None, approved, entry.key


def _outdated(root: Path, entries: Sequence[Guidance]) -> Iterator[Suggestion]:
    inventory = Inventory(root)
    for entry in entries:
        if _is_global(entry):  # It may be about another project's files.
            continue
        gone, all_gone = (
            inventory.gone_from_page(entry.learning)
            if entry.learning
            else (inventory.gone_from_rule(entry.text), True)
        )
        if gone:
            obsolete = all_gone and not any(one.successor for one in gone) and entry.kind != "hand-written"
            detail = " ".join(one.sentence for one in gone[:3]) + (
                f" So for {len(gone) - 3} more." if gone[3:] else ""
            )
            yield Suggestion(
                Action.ARCHIVE if obsolete else Action.UPDATE,
                Reason.MISSING,
                detail,
                (entry,),
                gone=tuple(gone),
            )


def _oversized(root: Path, entries: Sequence[Guidance]) -> Iterator[Suggestion]:
    """A file that is loaded in every session. The rules with least behind them can be recalled instead."""
    limits = {path: files for files in all_agent_files() for path in files.files(root)}
    limits |= {root / files.path: files for files in all_agent_files()}
    held = defaultdict(list)
    for entry in entries:
        if entry.rule and not entry.rule.globs:
            for path in map(Path, entry.rule.places.values()):
                # Rules that have a file each crowd a session as if they were in one.
                held[path.with_name(path.name.replace(f"-{entry.rule.id}", ""))].append(entry)
    moving: set[str] = set()
    for path, files in limits.items():
        content = Layout(root, root).content(path)
        ours = sorted(held[path], key=lambda e: (e.rule.confidence, e.rule.approved_at) if e.rule else ())
        count, lines, size = len(ours), content.count(b"\n"), len(content)
        most_lines, most_bytes = files.most_lines or lines, files.most_bytes or size
        excess = [
            *(
                [f"{count} approved rules, over the {MOST_LOADED_RULES} that a session should load"]
                * (count > MOST_LOADED_RULES)
            ),
            *(
                [f"{lines} lines, over the {most_lines} that the agent's makers advise"]
                * (lines > most_lines)
            ),
            *([f"{size >> 10} KB, of which the agent loads {most_bytes >> 10}"] * (size > most_bytes)),
        ]
        leaving = []
        for entry in ours:
            if count > MOST_LOADED_RULES or lines > most_lines or size > most_bytes:
                leaving.append(entry)
                count, lines, size = count - 1, lines - _BLOCK_LINES, size - _BLOCK_BYTES - len(entry.text)
        detail = f"{path.relative_to(root)} has {' and '.join(excess)}."
        if excess and not ours:
            yield Suggestion(Action.UPDATE, Reason.OVERSIZED, detail, (Guidance(path.name, path),))
        elif not moving.issuperset(entry.key for entry in leaving):
            moving.update(entry.key for entry in leaving)
            offer = (
                f"{plural(len(leaving), 'rule')} could become personal, and be recalled only when relevant."
            )
            yield Suggestion(Action.UPDATE, Reason.OVERSIZED, f"{detail} {offer}", tuple(leaving))

"""The data that flows through engrain: projects, observations, candidates and rules."""

import os
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from engrain.core.repository import checkout_root, is_checkout_of, takes_in
from engrain.core.settings import AssistSettings


@dataclass(frozen=True)
class Project:
    """A git repository with its worktrees, or a plain folder."""

    path: Path
    id: int = 0
    enabled: bool = False
    transcripts: bool = False
    drain: bool = False
    worktrees: tuple[Path, ...] = ()  # Also former ones, and its own former places: that work still counts.
    created_files: tuple[Path, ...] = ()  # Made by `enable`, removed by `disable`.
    enabled_at: datetime | None = None
    last_run: datetime | None = None
    deep_reader: str = ""  # The recipient named when the person agreed to deep reading, if they did.
    # How it is known after a move: see `worker.moves`. Each is empty if it has none.
    mark: str = ""
    git_folder: str = ""
    remote: str = ""
    first_commit: str = ""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def roots(self) -> tuple[Path, ...]:
        return (self.path, *self.worktrees)

    def reads_deeply(self, assist: AssistSettings) -> bool:
        """Consent names where the text goes, so it does not pass to another provider."""
        return self.enabled and self.transcripts and self.deep_reader == assist.recipient != ""

    def may_be_shown_to(self, assist: AssistSettings) -> bool:
        """Whether the model may see its excerpts and rules."""
        return assist.provider != "off" and (assist.projects == "all" or self.reads_deeply(assist))

    def owns(self, folder: str) -> bool:
        """Whether work done in `folder` is this project's. A repository nested inside it is not."""
        if not os.path.isabs(folder) or "\0" in folder:
            return False
        real, checkout = Path(os.path.realpath(folder)), checkout_root(folder)
        if checkout and is_checkout_of(checkout, str(self.path)):
            return True
        return any(
            real.is_relative_to(root)
            and takes_in(str(root), str(real))
            and (checkout is None or root.is_relative_to(checkout))
            for root in self.roots
        )


class Type(StrEnum):
    ERROR = "error"
    CORRECTION = "correction"
    DISCOVERY = "discovery"


class Voice(StrEnum):
    """Who an observation's text comes from, which decides how it is cut and how far it is trusted."""

    NOTE = "note"  # Written down as a lesson, so kept whole.
    PROMPT = "prompt"  # A prompt that another tool put in its queue.
    ORDER = "order"  # Such a prompt, which that tool knew to be a standing order.
    OVERHEARD = "overheard"  # A preference or correction found in a transcript.
    REQUEST = "request"  # Someone asked for exactly this to be saved.

    @property
    def is_prompt(self) -> bool:
        return self in (Voice.PROMPT, Voice.ORDER, Voice.OVERHEARD)


@dataclass(slots=True)
class Observation:
    """One occurrence: a failed command with its fix, a correction or a discovery."""

    type: Type
    text: str = ""
    command: str = ""
    error: str = ""
    resolution: str = ""
    context: str = ""
    category: str = ""
    files: tuple[str, ...] = ()
    session: str | None = None
    timestamp: datetime | None = None  # When stored, a missing time becomes the time of storing.
    voice: Voice = Voice.NOTE
    count: int = 1  # One entry may stand for several occurrences.
    topic: str = ""  # The source's own grouping key: equal topics are one lesson.
    extra: dict[str, Any] = field(default_factory=dict)  # What only its source and target understand.
    source_id: str | None = None  # The entry's own id, if it had one.
    key: str = ""  # Identity within the source: see Reading.add.
    source: str = ""
    origin: str = ""  # The file, or the revision, that it came from.
    id: int = 0  # Given by the database.
    placed: bool = False  # A model or a person said which lesson it teaches, if any. No run moves it.

    @property
    def time(self) -> datetime:
        assert self.timestamp, "only a stored observation is sure to have a time"
        return self.timestamp


class State(StrEnum):
    WATCHING = "watching"
    READY = "ready"
    DOCUMENTED = "documented"
    APPROVED = "approved"
    DISMISSED = "dismissed"
    ARCHIVED = "archived"


OPEN = (State.READY, State.WATCHING)  # What a review may offer.
UNDECIDED = (*OPEN, State.DOCUMENTED)


@dataclass(frozen=True)
class Replay:
    """What a gate would have done to the commands in past sessions."""

    commands: int
    stopped: int
    stopped_failed: int
    sessions: int  # Those with a stop.
    others: tuple[str, ...] = ()  # A few of the stopped commands that had not failed so.


@dataclass(frozen=True)
class Gate:
    """When a rule is put to the agent just before a shell command runs. See `core.gates` for the patterns."""

    on: str
    unless_ran: str | None = None
    replay: Replay | None = None
    model: str = ""  # The model that drafted it, if one did.
    last_stop: int = 0  # The id of the latest stop when a person last decided on it.


@dataclass(frozen=True)
class Citation:
    """A line of an instruction file that states a candidate's lesson, or that causes its failure."""

    path: str
    line: int
    text: str
    causes: bool = False


@dataclass(frozen=True)
class Draft:
    """The rule proposed for a group of observations."""

    title: str
    rule: str | None  # None while it needs the reviewer's wording.
    confidence: float
    rule_type: str = "workflow"  # naming, style, workflow, testing or architecture
    globs: tuple[str, ...] = ()  # The file types that it is limited to; none means everything.
    doubts: tuple[str, ...] = ()  # Why confidence is not higher, or why there is no rule.
    sensitive: tuple[str, ...] = ()  # What the guard found in the observations.
    model: str = ""  # The model that worded it, if one did.
    gist: str = ""  # While there is no rule: the commonest text or command, to compare in its place.
    lasting: bool = False  # A model found that the person stated it as lasting.
    personal: bool = False  # It is about one machine or one person, not about the team.
    # By target name: what a model filled in of that format's own parts.
    parts: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def lesson(self) -> str:
        return self.rule or self.gist or self.title


@dataclass(frozen=True)
class KnownRule:
    """A rule that already stands somewhere: in any agent's file, the library or the database."""

    text: str
    path: Path | None = None  # None for a personal rule.
    id: str | None = None  # Set if it is one of ours.
    title: str = ""
    globs: tuple[str, ...] = ()
    inherited: bool = False  # From the person's own agent files, or around the project. No model sees it.


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    RELATED = "related"  # The nearest rule when we cannot tell.


@dataclass(frozen=True)
class Match:
    rule: KnownRule
    relation: Relation
    similarity: float
    certain: bool = False  # Only a certain duplicate keeps a candidate out of review.
    model: str = ""  # The model that judged it, if one did.


@dataclass(frozen=True)
class Candidate:
    """Observations that teach one lesson, with a drafted rule."""

    id: str
    project_id: int
    state: State
    type: Type
    draft: Draft
    count: int
    sessions: int
    first_seen: datetime
    last_seen: datetime
    ripe: bool = False  # The evidence is enough for `ready`, whatever the rules already say.
    matches: tuple[Match, ...] = ()
    rule_id: str | None = None  # Its rule. On a ready candidate: a rule that keeps being broken.
    gate: Gate | None = None  # As drafted. See `offered_gate`.
    broken: int = 0  # The occurrences since the rule that documents it was written.
    citations: tuple[Citation, ...] = ()
    shared: str | None = None  # Equal for the candidates of several projects that teach one lesson.

    @property
    def offered_gate(self) -> Gate | None:
        """A gate drawn from failures must prove itself: 4 in 5 of what it stops had failed that way."""
        replay = self.gate and self.gate.replay
        if not replay or self.type is not Type.ERROR:
            return self.gate if replay else None
        return self.gate if 5 * replay.stopped_failed >= 4 * replay.stopped > 0 else None

    def matching(self, relation: Relation) -> list[Match]:
        return [match for match in self.matches if match.relation is relation]


class Scope(StrEnum):
    PROJECT = "project"  # Lives in the project's files.
    PERSONAL = "personal"  # Lives in the database, for one project.
    GLOBAL = "global"  # Lives in the database, for every project.


@dataclass(frozen=True)
class Rule:
    """What a person approved."""

    id: str
    project_id: int | None  # None for a global rule.
    scope: Scope
    text: str
    title: str
    approved_at: datetime
    type: Type = Type.CORRECTION
    rule_type: str = "workflow"
    category: str = ""
    domain: str = ""
    confidence: float = 0.8  # At approval; upkeep derives today's from it.
    globs: tuple[str, ...] = ()
    always: bool = False  # A personal rule that is given at session start rather than on demand.
    places: dict[str, str] = field(default_factory=dict)  # Target name to the file that holds the rule.
    active: bool = True
    superseded_by: str | None = None
    gate: Gate | None = None

    @property
    def path(self) -> Path | None:
        return next(map(Path, self.places.values()), None)

    @property
    def waits(self) -> bool:
        """Whether it belongs in a project's files, and is in none yet."""
        return self.scope is Scope.PROJECT and not self.places


CONFIDENCES = {"high": 0.85, "medium": 0.6, "low": 0.4}


def confidence_level(confidence: float) -> str:
    return "high" if confidence >= 0.75 else "medium" if confidence >= 0.5 else "low"

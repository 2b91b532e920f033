"""What a target is. A target plans the edits that put a rule in its files, and reads the rules there."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Any

from engrain.core.edits import Edit
from engrain.core.model import Draft, KnownRule, Observation, Project, Rule

Parts = dict[str, Any]  # By name: a string or a list of them. A part that was not filled in is absent.


class PartKind(Enum):
    """What a part holds, which decides how it is vetted."""

    SENTENCE = auto()
    SENTENCES = auto()
    QUOTE = auto()  # A command or a message, exactly as the evidence has it.
    TERMS = auto()  # Single words of the evidence.
    CHOICE = auto()  # One of its `options`, or else of what the form offers.
    EXTENSIONS = auto()  # Of file names, without the dot.


@dataclass(frozen=True)
class Part:
    name: str
    kind: PartKind
    asks: str
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Form:
    """What a model is asked to fill in for a format, beyond the rule."""

    purpose: str
    shows: tuple[str, ...]  # The fields of an observation, or of its `extra`, that are sent.
    parts: tuple[Part, ...]
    offer: Callable[[Project], Mapping[str, str]] | None = None  # The project's choices, each described.
    revise: Callable[[Draft, Parts], Draft] | None = None  # For parts that the reviewer sees in the draft.


@dataclass(frozen=True)
class Proposal:
    """A rule about to be written, with what is known about it."""

    rule: Rule
    now: datetime
    evidence: Sequence[Observation] = ()  # Empty for a rule that was typed or imported.
    count: int = 0
    score: float = 0.0
    place: str = ""  # One of the target's `places`, if the person chose one.
    parts: Mapping[str, Parts] = field(default_factory=dict)  # By target; only for the drafted wording.


@dataclass(frozen=True)
class Target:
    name: str
    description: str  # A few words for the review screen.
    # The edits that add a rule; the first is to the file that holds it. EngrainError if there is no place.
    add: Callable[[Project, Proposal], list[Edit]]
    # The edits that give a rule new text, or take it out (None). Empty if it is no longer there.
    change: Callable[[Project, Rule, str | None], list[Edit]]
    # Every rule in this target's files, whoever wrote it.
    read: Callable[[Project], Iterable[KnownRule]]
    # Whether the project uses this agent or tool.
    in_use: Callable[[Project], bool]
    # The files and folders of a project in which its rules can appear, each with how many folders deep.
    watched: Mapping[str, int] = field(default_factory=dict)
    # Names to choose between, where the target has several files. Written TARGET:PLACE.
    places: Callable[[Project], list[str]] | None = None
    # What the person should know before an edit is written, such as a size limit.
    warn: Callable[[Edit], list[str]] | None = None
    form: Form | None = None
    keywords: tuple[str, ...] = ()  # Words that need a confirmation here, whatever the guard says.
    main_file: str = ""  # For an agent's files: where a rule for all files goes, within the project.
    agent: str = ""  # The agent that loads these files by itself.
    # A quicker `read` that may leave out what was written by hand.
    read_ours: Callable[[Project], Iterable[KnownRule]] | None = None

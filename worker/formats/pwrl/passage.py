"""What readers share. They cut material into passages by its structure, and do not judge what those say."""

import re
import uuid
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from engrain.core import markdown
from engrain.core.text import one_line
from engrain.worker.formats.pwrl.categories import Section, part_named

STDIN = "stdin"

_LABEL = re.compile(r"[ \t]*+(?:[-*] )?\**+([A-Za-z][A-Za-z'’ /-]{1,28}?)\**+:\**+(?:[ \t]++|$)(.*)")


class Genre(Enum):
    """What its author set a passage down as."""

    LESSON = auto()  # A warning, an explained fix, an item under "Lessons learned".
    REMARK = auto()  # A note, an error or a review comment, which may or may not say what to do.
    PROSE = auto()  # Anything else.


@dataclass(frozen=True)
class Passage:
    origin: str
    text: str = ""
    form: Genre = Genre.PROSE
    title: str = ""
    parts: Mapping[Section, str] = field(default_factory=dict)  # What its author labelled, apart from `text`.
    category: str = "gotcha"
    error: str = ""
    code: str = ""
    language: str = ""
    files: Sequence[str] = ()
    tags: Sequence[str] = ()
    sequel: str = ""  # What follows it, where a model may find the remedy.

    @property
    def words(self) -> str:
        said = (self.title, self.error, self.text, *(self.parts.get(part, "") for part in Section))
        return "\n".join(filter(None, dict.fromkeys(said)))

    @property
    def id(self) -> str:
        """Made from the text, so the same text is known again wherever it has moved."""
        return str(uuid.uuid5(uuid.NAMESPACE_OID, one_line(self.words).lower()))


@dataclass(frozen=True)
class Document:
    name: str  # Its path within the project, or STDIN.
    text: str
    new_lines: Container[int] | None = None  # For a revision range: the lines that it added.
    chosen: bool = True  # Named by the person, rather than met in a folder.


@dataclass(frozen=True)
class MaterialReader:
    read: Callable[[Document], Iterable[Passage]]
    takes: Callable[[str], bool]  # Whether a file of this name, met in a folder, is worth reading.
    wanted: str  # What its passages are, as told to a person and to a model.
    folders: tuple[str, ...] = ()  # Where such files usually are.


def labelled(text: str) -> tuple[str, dict[Section, str]]:
    """The text before the first label, such as "Fix:", and what follows each."""
    passages: dict[Section | None, list[str]] = {None: []}
    lines, part = text.split("\n"), None
    outside_code = dict(markdown.prose(lines))
    for number, line in enumerate(lines):
        label = _LABEL.match(outside_code.get(number, ""))
        if label and (named := part_named(label[1])):
            part, line = named, "\n" + label[2]
        passages.setdefault(part, []).append(line)
    rest = "\n".join(passages.pop(None)).strip("\n")
    return rest, {part: "\n".join(lines).strip() for part, lines in passages.items() if part}


def joined(*passages: str) -> str:
    return "\n\n".join(passage.strip("\n") for passage in passages if passage.strip())

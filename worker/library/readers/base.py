"""What readers share. They only sort the author's own words into parts, and add none."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from engrain.core.model import Observation, Type
from engrain.core.text import one_line
from engrain.worker.library.categories import Part, part_named
from engrain.worker.library.learning import SENTENCE_END
from engrain.worker.library.similarity import words
from engrain.worker.sources.base import Reading

STDIN = "stdin"
TOO_SHORT = "too short to teach anything"

_ORDER = re.compile(
    r"(?:(?:so|instead|please|just|also|now),? )?(?:always|never|don'?t|do not|avoid|use|prefer|make sure"
    r"|ensure|remember|be sure|consider|keep|call|run|pass|add|set|wrap|check|replace|switch|remove|move"
    r"|retry|pin|validate|escape|close|handle|put|take|hold|wait|guard|treat|skip|stop|make|enable|disable"
    r"|rename|extract|split|delete|drop|catch|turn (?:on|off)"
    r"|fix(?:ed)? (?:this|it|by)|the (?:fix|solution|workaround) (?:is|was)"
    r"|to (?:fix|avoid|prevent|work around) (?:this|it|that)|this (?:commit|patch|change|pr)"
    r"|(?:we|you) (?:should|must|now|need to|have to|chose|decided)|(?:could|can) (?:you|we))"
    r"\b(?![(_]| (?:is|are|was|of)\b)",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[ \t]*+(?:[-*] )?\**+([A-Za-z][A-Za-z'’ /-]{1,28}?)\**+:\**+(?:[ \t]++|$)(.*)")


@dataclass(frozen=True)
class Document:
    name: str  # Its path within the project, or STDIN.
    text: str
    new_lines: Container[int] | None = None  # For a revision range: the lines that it added.
    chosen: bool = True  # Named by the person, rather than met in a folder.


@dataclass(frozen=True)
class Reader:
    read: Callable[[Document, Reading], None]
    takes: Callable[[str], bool]  # Whether a file of this name, met in a folder, is worth reading.
    wanted: str  # What it looks for, for when it finds nothing.
    folders: tuple[str, ...] = ()  # Where such files usually are.


def observed(
    origin: str,
    parts: Mapping[Part, str],
    *,
    title: str = "",
    category: str = "",
    excerpt: str = "",
    language: str = "",
    files: Sequence[str] = (),
    tags: Sequence[str] = (),
    marker: str = "",
    place: str = "",
) -> Observation:
    """`category` is a hint, which the text's own words can overrule. `place` is a function or a heading."""
    others = {part.name: text for part, text in parts.items() if part not in (Part.PROBLEM, Part.SOLUTION)}
    return Observation(
        Type.DISCOVERY,
        text=parts.get(Part.PROBLEM, ""),
        resolution=parts.get(Part.SOLUTION, ""),
        context=excerpt,
        category=category,
        files=tuple(files),
        origin=origin,
        extra={"title": title, "parts": others, "language": language, "tags": list(tags)}
        | {"marker": marker, "place": place},
    )


def parts_of(observation: Observation) -> dict[Part, str]:
    others = {Part[name]: text for name, text in observation.extra.get("parts", {}).items()}
    parts = {**others, Part.PROBLEM: observation.text, Part.SOLUTION: observation.resolution}
    return {part: parts[part] for part in Part if parts.get(part)}


def sentences(text: str) -> list[str]:
    return SENTENCE_END.split(one_line(text))


def is_order(sentence: str) -> bool:
    return bool(_ORDER.match(sentence.lstrip("*_- ")))


def has_substance(text: str) -> bool:
    return len(set(words(text))) >= 3


def sort_prose(text: str) -> dict[Part, str]:
    """Labelled passages ("Fix: ...") go to their part. Of the rest, advice starts at the first order."""
    rest, parts = labelled(text)
    blocks = [block for block in re.split(r"\n[ \t]*+\n", rest) if block.strip()]
    problem, advice = blocks, list[str]()
    for number, block in enumerate(blocks if Part.SOLUTION not in parts else ()):
        if "```" in block or "~~~" in block:
            break
        said = (
            [block] if re.search(r"^\s*+(?:[-*+]|\d++[.)]) |^ {4}", block, re.MULTILINE) else sentences(block)
        )
        first = next((n for n, sentence in enumerate(said) if is_order(sentence)), None)
        if first is not None:
            problem, advice = (
                [*blocks[:number], " ".join(said[:first])],
                [" ".join(said[first:]), *blocks[number + 1 :]],
            )
            break
    parts[Part.PROBLEM] = joined(*problem, parts.get(Part.PROBLEM, ""))
    parts[Part.SOLUTION] = joined(*advice, parts.get(Part.SOLUTION, ""))
    return {part: text for part, text in parts.items() if text}


def labelled(text: str) -> tuple[str, dict[Part, str]]:
    """The text before the first label, and what follows each."""
    passages: dict[Part | None, list[str]] = {None: []}
    part = None
    for line in text.split("\n"):
        label = _LABEL.match(line)
        if label and (named := part_named(label[1])):
            part, line = named, "\n" + label[2]
        passages.setdefault(part, []).append(line)
    rest = "\n".join(passages.pop(None)).strip("\n")
    return rest, {part: "\n".join(lines).strip() for part, lines in passages.items() if part}


def joined(*passages: str) -> str:
    return "\n\n".join(passage.strip("\n") for passage in passages if passage.strip())

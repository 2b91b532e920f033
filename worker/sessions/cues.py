"""The patterns by which a preference is recognised, read from the `cues_*.txt` files on first use.

    name =          a named pattern, which later ones use as {name}
    [section]       the weighted cues that follow belong to it
    +3 an example   a cue: its weight, and words that it matches
    +3! an example  one that says outright that it outlasts the task

Each pattern follows on indented lines, which are joined with nothing between them. Patterns match lower case.
"""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

_FILES = ("cues_english.txt", "cues_other_languages.txt")


class Cue(NamedTuple):
    weight: int
    lasts: bool
    example: str
    pattern: re.Pattern[str]


@cache
def named(name: str) -> re.Pattern[str]:
    return re.compile(_read()[0][name])


@cache
def section(name: str) -> list[Cue]:
    return [
        Cue(int(weight.rstrip("!")), weight.endswith("!"), example, re.compile(source))
        for weight, example, source in _read()[1][name]
    ]


@cache
def _read() -> tuple[dict[str, str], dict[str, list[tuple[str, str, str]]]]:
    text = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in _FILES)
    names: dict[str, str] = {}
    sections = defaultdict(list)
    current = ""
    for heading, lines in re.findall(r"(?m)^([^#\s].*)\n((?: .*\n)*)", text):
        source = re.sub(r"(?<!\\)\((?!\?)", "(?:", "".join(map(str.strip, lines.splitlines())))
        source = re.sub(r"\{([a-z-]+)\}", lambda use: f"(?:{names[use[1]]})", source)
        if heading.startswith("["):
            current = heading.strip("[]")
        elif heading.endswith(" ="):
            names[heading.removesuffix(" =")] = source
        else:
            weight, _, example = heading.partition(" ")
            sections[current].append((weight, example, source))
    return names, dict(sections)

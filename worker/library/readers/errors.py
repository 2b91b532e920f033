"""Stack traces and error messages, with the command before them and the fix noted after them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from engrain.core.model import Observation, Type
from engrain.worker.library.categories import Part
from engrain.worker.library.readers import base
from engrain.worker.library.readers.base import Document, Reader
from engrain.worker.library.readers.code import language_of
from engrain.worker.sources.base import Reading

_LOG_PREFIX = re.compile(r"^\[?\d{4}-\d\d-\d\d[T ][\d:.,]{5,20}(?:Z|[+-][\d:]{4,5})?\]? ", re.MULTILINE)
_TRACEBACK = "Traceback (most recent call last)"
_CHAINED = ("During handling of the above", "The above exception was")
_EXCEPTION = r"(?:[\w$]++(?:\.|::|\\)){0,10}[\w$]{0,60}(?:Error|Exception)\b"
_ERROR = re.compile(
    rf"(?:Uncaught |Exception in thread \"[^\"]*+\" |Unhandled exception\. |E {{3}})?(?P<named>{_EXCEPTION}(?: \[\w++\])?(?::.*|$))"
    r"|(?:\S{1,200}:? ){0,2}\[?(?i:(?:fatal )?error|fatal|panic|critical|ERR!)(?:\[\w++\]| [A-Z]{1,4}\d++)?(?:\]?: |\] |(?<=[RL!]) ).++"
    r"|thread '[^']*+'.{0,20} panicked at .++|\S++:\d++:in .{1,300}\([A-Z][\w:]++\)$"
    r"|\S.{0,200}: (?:command not found|Permission denied|No such file or directory|Connection refused).*"
)
_PLACE = re.compile(r'File "([^"]{1,300})", line \d|(?<![\w./@~-])([\w./@~-]{1,300}+)(?::\d|\(\d++,)')
_FOREIGN = re.compile(
    r"-packages/|node_modules/|node:|/usr/|/lib/python|<frozen|/rustc/|\.cargo/|/gems/|\bat (?:java|jdk|sun)\."
)
_CONTINUES = re.compile(
    r"\s++\S|Caused by: |goroutine \d|\[signal |[\w./*()-]++\(.*\)$|\d++ ++\||stack backtrace"
)
_COMMAND = re.compile(r"(?:\S{0,80})?[$❯] (\S.*)")
_FRAMES = 4
_LONGEST_LINE = 2000


def _read(document: Document, reading: Reading) -> None:
    text = _LOG_PREFIX.sub("", document.text).replace(f"{reading.project.path}/", "")
    lines = [line for line in text.replace(f"{Path.home()}/", "~/").split("\n")]
    lines = [line if len(line) <= _LONGEST_LINE else "" for line in lines]
    spans = list(_failures(lines))
    command, previous = "", 0
    for (start, end, message), following in zip(spans, [*spans[1:], None], strict=False):
        commands = [found[1] for line in lines[previous:start] if (found := _COMMAND.fullmatch(line))]
        command, previous = commands[-1] if commands else command, end
        after = "\n".join(lines[end : following[0] if following else None][:40])
        notes = base.labelled(re.split(r"\n[$❯] ", after)[0])[1]
        if following and not notes and _is_heading_of(lines, end, following[0]):
            continue
        reading.add(_observation(f"{document.name}:{start + 1}", message, lines[start:end], command, notes))


def _is_heading_of(lines: Sequence[str], end: int, next_start: int) -> bool:
    """A log line directly above a traceback, or the first link of a chain, is part of that failure."""
    between = [line for line in lines[end:next_start] if line.strip()]
    return _TRACEBACK in lines[next_start] and (
        (end == next_start and not lines[end - 2].startswith(" "))
        or (len(between) == 1 and between[0].startswith(_CHAINED))
    )


def _failures(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Where each starts and ends, and its message."""
    number = 0
    while number < len(lines):
        start, line = number, lines[number]
        number += 1
        if _TRACEBACK in line:
            depth = len(line) - len(line.lstrip())
            while number < len(lines) and lines[number][depth : depth + 1] in (" ", "\t", ""):
                number += 1
            if number < len(lines):
                number += 1
                yield start, number, lines[number - 1].strip()
        elif found := _ERROR.match(line):
            message = found["named"] or line
            if "panicked at" in line and line.endswith(":") and number < len(lines):
                message, number = f"panic: {lines[number]}", number + 1
            while number < len(lines) and _continues(lines, number):
                number += 1
            causes = [line for line in lines[start:number] if line.startswith("Caused by: ")]
            yield start, number, "\n".join([message.strip(), *causes[-1:]])


def _continues(lines: Sequence[str], number: int) -> bool:
    if not lines[number].strip():
        return lines[number + 1 : number + 2] != [] and lines[number + 1].startswith("goroutine ")
    return bool(_CONTINUES.match(lines[number]))


def _observation(
    origin: str, message: str, lines: Sequence[str], command: str, notes: dict[Part, str]
) -> Observation:
    frames = _own_frames(lines)
    places = [found[1] or found[2] for line in (lines[0], *frames) if (found := _PLACE.search(line))]
    files = [place for place in places if language_of(place) and not _FOREIGN.search(place)]
    files = list(dict.fromkeys(reversed(files) if _TRACEBACK in lines[0] else files))
    named = re.match(_EXCEPTION, message)
    title = re.sub(r"^(?:[\w$]++\.){1,10}(?=[A-Z]\w*+(?::|$))", "", message.partition("\n")[0])
    if files and len(title.split()) < 5 and files[0] not in title:
        title += f" in {files[0].rpartition('/')[2]}"  # "KeyError: 'id'" could be anywhere.
    observation = base.observed(
        origin,
        notes,
        title=title,
        category="technical-fix",
        excerpt="\n".join(frames),
        language="text",
        files=files[:3],
        tags=[*([re.split(r"\W", named[0])[-1]] if named else []), *map(language_of, files[:1])],
    )
    observation.type, observation.error, observation.command = Type.ERROR, message, command
    return observation


def _own_frames(lines: Sequence[str]) -> list[str]:
    """The frames nearest to the failure, in the project's own code if there are any."""
    if _TRACEBACK in lines[0]:
        starts = [n for n, line in enumerate(lines) if line.lstrip().startswith('File "')]
        frames = [
            "\n".join(lines[n : n + 1 if n + 1 in (*starts[:200], len(lines) - 1) else n + 2]) for n in starts
        ]
        return ([frame for frame in frames if not _FOREIGN.search(frame)] or frames)[-_FRAMES:]
    frames = [line for line in lines[1:] if line.strip() and not line.startswith("Caused by: ")]
    return ([frame for frame in frames if not _FOREIGN.search(frame)] or frames)[: 2 * _FRAMES]


READER = Reader(
    _read,
    takes=lambda name: name.lower().endswith((".log", ".txt", ".out", ".err", ".trace")),
    wanted="stack traces or error messages",
    folders=("logs", "log"),
)

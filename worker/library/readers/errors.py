"""Stack traces and error messages, with the command before them and the fix noted after them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from engrain.core.text import without_controls
from engrain.worker.formats.pwrl.passage import Document, Genre, MaterialReader, Passage, labelled
from engrain.worker.library.readers.code import language_of

_LOG_PREFIX = re.compile(r"^\[?\d{4}-\d\d-\d\d[T ][\d:.,]{5,20}(?:Z|[+-][\d:]{4,5})?\]? ", re.MULTILINE)
_TRACEBACK = "Traceback (most recent call last)"
_CHAINED = ("During handling of the above", "The above exception was")
_EXCEPTION = r"(?:[\w$]++(?:\.|::|\\)){0,10}[\w$]{0,60}(?:Error|Exception)\b"
_ERROR = re.compile(
    r'(?:Uncaught |Exception in thread "[^"]*+" |Unhandled exception\. |E {3,12})?'
    rf"(?P<named>{_EXCEPTION}(?: \[\w++\])?(?::.*|$))"
    r"|(?:\S{1,200}+ ){0,2}\[?(?i:(?:fatal )?error|fatal|panic|critical|ERR!)"
    r"(?:\[\w++\]| [A-Z]{1,4}\d++)?(?:\]?: |\] |(?<=[RL!]) |(?<=npm error) ).++"
    r"|thread '[^']*+'.{0,20} panicked at .++|\S{1,200}:\d++:in .{1,300}\([A-Z][\w:]++\)$"
    r"|\S.{0,200}: (?:command not found|Permission denied|No such file or directory|Connection refused).*"
)
_SUMMARY = re.compile(r"could not compile|aborting due to|complete log of this run|exit (?:code|status) \d")
_PLACE = re.compile(r'File "([^"]{1,300})", line \d|(?<![\w./@~-])([\w./@~-]{1,300}+)(?::\d|\(\d++,)')
_LEADING_PLACE = re.compile(r"^[\w./@~-]{1,300}+(?:(?::\d++){1,2}|\(\d++,\d++\)):? ")
_FOREIGN = re.compile(
    r"-packages/|node_modules/|node:|/usr/|/lib/python|<frozen|/rustc/|\.cargo/|/gems/"
    r"|\bat (?:javax?|jdk|sun|org\.(?:springframework|junit|apache))\."
)
_CONTINUES = re.compile(
    r"\s++\S|Caused by: |goroutine \d|\[signal |[\w./]++\(.*\)$|\d++ ++\||stack backtrace"
)
_COMMAND = re.compile(r"\S{0,80}[$❯] (\S.*)")
_FRAMES = 4
_LONGEST_LINE = 2000


@dataclass
class _Failure:
    start: int
    end: int
    message: str


def _read(document: Document) -> Iterator[Passage]:
    text = _LOG_PREFIX.sub("", without_controls(document.text))
    lines = [line if len(line) <= _LONGEST_LINE else "" for line in text.split("\n")]
    failures = _joined(lines, _failures(lines))
    command, previous = "", 0
    for failure, following in zip_longest(failures, failures[1:]):
        commands = [
            found[1] for line in lines[previous : failure.start] if (found := _COMMAND.fullmatch(line))
        ]
        if previous and not commands and _SUMMARY.search(failure.message):
            continue
        command, previous = commands[-1] if commands else command, failure.end
        after = "\n".join(lines[failure.end : following.start if following else len(lines)][:40])
        own = lines[failure.start : failure.end]
        yield _passage(f"{document.name}:{failure.start + 1}", failure.message, own, command, after)


def _joined(lines: Sequence[str], failures: Iterable[_Failure]) -> list[_Failure]:
    """One failure for a chain of exceptions, a log line above its exception, or a tool's run of lines."""
    joined: list[_Failure] = []
    for failure in failures:
        last = joined[-1] if joined else _Failure(-2, -1, "")
        between = [line for line in lines[max(last.end, failure.start - 4) : failure.start] if line.strip()]
        adjacent = last.end == failure.start
        if joined and between and between[-1].startswith(_CHAINED):
            cause = last.message.rpartition("\n")[2].removeprefix("Caused by: ")
            joined[-1] = _Failure(failure.start, failure.end, f"{failure.message}\nCaused by: {cause}")
        elif adjacent and last.message.startswith("npm ") and failure.message.startswith("npm "):
            if last.message.split()[2:3] == ["code"]:
                last.message = failure.message
            last.end = failure.end
        elif adjacent and last.end - last.start == 1 and _is_named(failure) and not _is_named(last):
            joined[-1] = failure
        else:
            joined.append(failure)
    return joined


def _is_named(failure: _Failure) -> bool:
    return bool(re.match(_EXCEPTION, failure.message))


def _failures(lines: Sequence[str]) -> Iterator[_Failure]:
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
                yield _Failure(start, number, lines[number - 1].strip())
        elif found := _ERROR.match(line):
            message = found["named"] or line
            if "panicked at" in line and line.endswith(":") and number < len(lines):
                message, number = f"panic: {lines[number]}", number + 1
            while number < len(lines) and _continues(lines, number):
                number += 1
            causes = [line for line in lines[start:number] if line.startswith("Caused by: ")]
            yield _Failure(start, number, "\n".join([message.strip(), *causes[-1:]]))


def _continues(lines: Sequence[str], number: int) -> bool:
    if not lines[number].strip():
        return lines[number + 1 : number + 2] != [] and lines[number + 1].startswith("goroutine ")
    return bool(_CONTINUES.match(lines[number]))


def _passage(origin: str, message: str, lines: Sequence[str], command: str, after: str) -> Passage:
    frames = _own_frames(lines)
    places = [found[1] or found[2] for line in (lines[0], *frames) if (found := _PLACE.search(line))]
    files = [place for place in places if language_of(place) and not _FOREIGN.search(place)]
    files = list(dict.fromkeys(reversed(files) if _TRACEBACK in lines[0] else files))
    named = re.match(_EXCEPTION, message)
    title = re.sub(
        r"^(?:[\w$]++\.){1,10}(?=[A-Z]\w*+(?::|$))", "", _LEADING_PLACE.sub("", message.partition("\n")[0])
    )
    if files and len(title.split()) < 5 and files[0] not in title:
        title += f" in {files[0].rpartition('/')[2]}"  # "KeyError: 'id'" could be anywhere.
    return Passage(
        origin,
        form=Genre.REMARK,
        title=title,
        parts=labelled(re.split(r"(?:^|\n)[$❯] ", after)[0])[1],
        category="technical-fix",
        error=message,
        code="\n".join([f"$ {command}", *frames] if command else frames),
        language="text",
        files=files[:3],
        tags=[*([re.split(r"\W", named[0])[-1]] if named else []), *map(language_of, files[:1])],
        sequel=after.strip(),
    )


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


READER = MaterialReader(
    _read,
    takes=lambda name: name.lower().endswith((".log", ".txt", ".out", ".err", ".trace")),
    wanted="errors and the output around them",
    folders=("logs", "log"),
)

"""Whether a command's output shows an environment error, and which line says so.

An environment error is about how the command was called or what the machine has, not about the code being
worked on. Nothing here is redacted.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from engrain.core.faults import (
    MISSING_PROGRAM_CUES,
    may_hide_failure,
    missing_program,
    names_a_fault,
    without_colours,
)
from engrain.core.shell import Step, steps
from engrain.core.text import regex

# Characters read at each end of long output.
_ENDS_OF_FAILURE = 2000
_ENDS_OF_SUCCESS = 400
_LONGEST_LINE = 1000


class FailureKind(StrEnum):
    PROGRAM = "program"  # Not installed, or not reachable under that name.
    USAGE = "usage"  # A subcommand, option or script that does not exist, or one that is required.
    PLACE = "place"  # Run in the wrong folder.
    SETUP = "setup"  # A dependency, version, variable, service or permission is lacking.
    HINT = "hint"  # Unfamiliar. It counts if a set-up command, or the option or variable it names, cures it.


class Failure(NamedTuple):
    kind: FailureKind
    line: str
    subject: str  # The program, option or module that the line names, if any.
    # False if the same words also come from unfinished code or a passing state. Then only a fix shows
    # that the environment was at fault.
    certain: bool


class _Signature(NamedTuple):
    kind: FailureKind
    certain: bool
    cues: tuple[str, ...]  # Lower case. The pattern is tried only on lines that hold one.
    pattern: str  # Its first group that matched is the subject.


_NAME = r"""['"`‘]?([\w./@+:-]{1,100}+)"""
_OPTION = r"(--?[A-Za-z][\w-]{0,60}+)"
_VARIABLE = r"(?-i:\b([A-Z][A-Z0-9]{0,30}+_[A-Z0-9_]{1,60}+))"
_SIGNATURES = (
    _Signature(FailureKind.PROGRAM, True, ("bad interpreter",), r": bad interpreter"),
    _Signature(
        FailureKind.USAGE,
        True,
        ("unknown", "recognized", "recognised", "invalid", "illegal", "unexpected", "no such", "bad option"),
        r"\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such|bad) (?:global |shorthand )?"
        rf"(?:(?:sub)?command|option|flag|switch|arguments?|primary or operator)\b"
        rf"(?: code)?:? ?(?:-- )?(?:{_NAME})?"
        rf"|\binvalid choice: {_NAME}|^unknown json field: {_NAME}",
    ),
    _Signature(
        FailureKind.USAGE,
        True,
        ("' is not a", "but not defined", "no matches found"),
        r"'([\w-]{1,60}+)' is not a \w+ command|flag provided but not defined: -(\S{1,60}+)"
        # zsh expands what bash passes on. A pattern for files that are not there is only a wrong guess.
        r"|no matches found: (-[\w-]{1,40}+(?==)|\S{0,80}(?:\[[a-z,]{2,40}\]|\?\w{1,30}=))",
    ),
    _Signature(
        FailureKind.USAGE,
        True,
        ("missing", "required", "must provide", "must specify"),
        r"\b(?:missing(?: required)?(?: option| flag| argument)?|(?:are|is) required|required (?:option|flag)"
        rf"|must (?:provide|specify)):? ['\"`]?{_OPTION}|(?<!\S){_OPTION}['\"`]? is required",
    ),
    _Signature(
        FailureKind.PLACE,
        True,
        ("missing script", "not found", "no rule to make", "does not contain recipe"),
        rf"missing script: {_NAME}|script not found {_NAME}|\btask {_NAME}['\"`]? not found"
        r"|no rule to make target [`']([\w-]{1,60}+)'\.|does not contain recipe `([\w-]{1,60}+)",
    ),
    _Signature(
        FailureKind.PLACE,
        False,
        ("not a git repo", "not find", "not found", "no makefile", "package.json", "no configuration file"),
        r"not a git repository|could not find [`'\"]?(?:cargo\.toml|a? ?pyproject|gemfile|a mix\.project)"
        r"|go\.mod file not found|no makefile found|(?:enoent|no|find a) .{0,200}package\.json"
        r"|no configuration file provided",
    ),
    _Signature(
        FailureKind.SETUP,
        True,
        ("externally-managed", "docker daemon", "not a tty", "unsupported", "requires ", "configured to use"),
        r"externally-managed-environment|cannot connect to the docker daemon|input device is not a tty"
        r"|^(?:\W{0,4}|npm \S+ )(?:err\w*+\W.{0,40})?unsupported[ _](?:engine|url type|class file)"
        r"|\brequires (?:a different python"
        r"|(?:go|node(?:\.js)?|python|rustc|ruby|java) (?:version )?[>=v ]{0,4}\d)"
        r"|project is configured to use \w+",
    ),
    _Signature(
        FailureKind.SETUP,
        True,
        ("not set", "must be set", "environment variable"),
        rf"{_VARIABLE}['\"`]?(?: environment variable| env var)?:? "
        r"(?:is not set|not set|must be set|is required)"
        rf"|(?:missing|not found|required|set the).{{0,30}}environment variable.{{0,15}}?{_VARIABLE}"
        rf"|environment variable not found: {_VARIABLE}",
    ),
    _Signature(
        FailureKind.SETUP,
        False,
        ("no module named", "cannot find", "cannot load such", "not find", "go.sum", "shared librar"),
        rf"no module named {_NAME}"
        rf"|cannot find (?:module|package) ['\"](\w[\w./@-]{{0,100}}+|@[\w./-]{{1,100}}+)"
        rf"|cannot load such file -- {_NAME}|could not find (?:gem|\S+ in (?:locally|any of the))"
        r"|missing go\.sum entry|error while loading shared libraries",
    ),
    _Signature(
        FailureKind.SETUP,
        False,
        ("permission denied", "not permitted", "read-only", "eacces", "refused", "already in use"),
        r"permission denied|operation not permitted|read-only (?:file system|variable)|\beacces\b"
        r"|connection refused|econnrefused|address already in use",
    ),
    _Signature(
        FailureKind.USAGE,
        False,
        ("repository", "no upstream branch"),
        rf"could not resolve to a repository with the name {_NAME}|repository (?:\S+ )?not found"
        r"|has no upstream branch",
    ),
    _Signature(
        FailureKind.HINT,
        False,
        ("error:", "error]", "fatal:"),
        rf"^(?:[\w.-]{{1,40}}: |\W{{1,3}}|E +)?[\w.]{{0,60}}(?:error|fatal)\b"
        rf"(?:.{{0,200}}?(?:(?<![\w-])(--[a-z][\w-]{{1,60}}+)|{_VARIABLE}))?",
    ),
)
_CUES = dict.fromkeys([*MISSING_PROGRAM_CUES, *(cue for each in _SIGNATURES for cue in each.cues)])

_TEST_REPORT = (
    r"(?m)^\W{0,4}(?:FAIL\b|FAILED\b|not ok\b|fail\))|AssertionError"
    r"|\b[1-9]\d{0,5} (?:failed|failing|fail|failures?)\b"
)
_PLAIN_FAILURE = (
    rf"{_TEST_REPORT}|^(?:[\w.-]{{1,40}}:? )?(?:\w{{0,40}}Error|error|ERROR|fatal)(?:\[\w+\])?:"
    r"|^g?make\S{0,5}: \*\*\* |\b[1-9]\d{0,5} errors?\b"
)
# Source code, search hits, diffs and warnings can hold the words of an error.
_QUOTATION = (
    r"(?i)^(?:\S{1,200}\.(?!sh\b)\w{1,5}[:-]\d+[:-](?!\d+: missing go)"
    r"|\d+[:\t→-]|[+>#*]|- |//|[0-9a-f]{7,40} |[\"'])"
    r"|^.{0,30}\b(?:warn(?:ing)?|assert\w*|expect(?:ed)?|return|raise|throw|echo|print\w*)\b"
)
_FROM_SHELL = r"(?:\S{0,40}sh|\(eval\)):"
_EXIT_STATUS = r"(?i)^exit code \d+$|\b(?:exited with|exit) (?:code|status):? \d+\W*$"
# A line of code, as compilers, linters and tracebacks quote it.
_SOURCE = r"[>+-]? *\d+ *\||.{0,80}│|[>+|] |(?:return|raise|throw|if|const|let|assert|import|from|except)\b"
_MOST_COMPLAINTS = 3


def diagnose(command: str, output: str, failed: bool) -> Failure | None:
    """The environment error in `output`, if any. `failed` is the exit status, which a pipe may hide."""
    found = suspects(command, output, failed)
    parts = steps(command) if found else []
    if len(parts) < (1 if failed else 2):
        return None
    tests_ran = bool(regex(_TEST_REPORT).search(_ends(output, _ENDS_OF_FAILURE)))
    weighed = filter(None, (_weighed(failure, command, parts, failed, tests_ran) for failure in found))
    return max(weighed, key=_clarity, default=None)


def seems_to_fail(command: str, output: str) -> bool:
    """For a command whose exit status was not recorded."""
    if diagnose(f"{command}\ntrue", output, False):  # As when a later step hides the status.
        return True
    shows_files = any(step.shows_files for step in steps(command))
    return not shows_files and bool(regex(_PLAIN_FAILURE).search(_ends(output, _ENDS_OF_SUCCESS)))


def hides_failure(command: str, output: str) -> bool:
    """For a command that ended with status 0, as `make check | tail` always does."""
    return may_hide_failure(command) and seems_to_fail(command, output)


def complaints(command: str, output: str, failed: bool) -> list[str]:
    """The few lines that say what went wrong, and none that a file or a successful step may have given."""
    failure = diagnose(command, output, failed)
    if not failed:
        return [failure.line] if failure else []
    text, parts = without_colours(_ends(output, 10 * _ENDS_OF_FAILURE)), steps(command)
    stripped = (line.strip() for line in text.split("\n") if len(line) <= _LONGEST_LINE)
    lines = [line for line in stripped if line and not regex(_EXIT_STATUS).search(line)]
    if any(part.shows_files for part in parts):
        speakers = ("error:", "fatal:", *(f"{part.program}:" for part in parts))
        found = [line for line in lines if line.startswith(speakers) or regex(_FROM_SHELL).match(line)]
    else:
        lines = [line for line in lines if not regex(_SOURCE).match(line)]
        faults = list(filter(names_a_fault, lines))
        found = [*faults[: _MOST_COMPLAINTS - 1], *(faults or lines[:1])[-1:], *lines[-1:]]
    return list(dict.fromkeys([failure.line, *found] if failure else found))[: _MOST_COMPLAINTS + 1]


def suspects(command: str, output: str, failed: bool) -> list[Failure]:
    """The lines that read like an environment error. Most output has none, which this finds out quickly."""
    if not failed and not may_hide_failure(command):
        return []
    text = without_colours(_ends(output, _ENDS_OF_FAILURE if failed else _ENDS_OF_SUCCESS))
    lower = text.replace("İ", "i").lower()  # Every character stays where it was.
    places = {place for cue in filter(lower.__contains__, _CUES) for place in _lines_holding(cue, lower)}
    return [failure for start, end in sorted(places) for failure in sorted(_read(text[start:end].strip()))]


def culprit(failure: Failure, parts: list[Step]) -> Step:
    """The step of a command line that most likely printed the error."""
    return max(
        parts,
        key=lambda step: (
            failure.kind == FailureKind.PROGRAM and step.program == failure.subject,
            failure.line.startswith(f"{step.program}:"),
            _names(step, failure.subject),
            not step.only_looks and not step.piped,
            bool(step.program) and step.program in failure.line,
            not is_setup(step),
        ),
    )


def is_setup(step: Step) -> bool:
    """Whether a step prepares the environment for later ones."""
    return bool(
        regex(
            r"(?:export|source|\.|eval|unset|chmod|mkdir|corepack|direnv|ulimit|colima|systemctl|service) "
            r"|(?:\S+ ){1,3}?(?:install|i|ci|sync|add|use|activate|venv|tidy|download|get|restore|generate"
            r"|up|start|setup|bootstrap|deps|deps\.get|trust|build)(?: |$)|(?:yarn|bundle)$"
        ).match(" ".join(step.call))
        and step.program != "git"
        and not step.only_looks
    )


def _ends(output: str, size: int) -> str:
    """The first and last lines. Only whole ones, so that no secret is cut in two."""
    if len(output) <= 2 * size:
        return output
    return output[:size].rpartition("\n")[0] + "\n" + output[-size:].partition("\n")[2]


def _lines_holding(cue: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (at := text.find(cue, end)) >= 0:
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) % (len(text) + 1)
        if end - start <= _LONGEST_LINE:
            yield start, end


def _read(line: str) -> Iterator[Failure]:
    if (program := missing_program(line)) and not _is_quoted(line, line.find(program)):
        yield Failure(FailureKind.PROGRAM, line, program, certain=True)
    for signature in _SIGNATURES:
        cued = any(map(line.lower().__contains__, signature.cues))
        match = regex(signature.pattern, re.IGNORECASE).search(line) if cued else None
        if match and not _is_quoted(line, match.start()):
            subject = next(filter(None, match.groups()), "").rstrip(".:")
            yield Failure(signature.kind, line, subject, signature.certain)


def _is_quoted(line: str, at: int) -> bool:
    return bool(regex(_QUOTATION).search(line[: at + 3]))


def _weighed(
    failure: Failure, command: str, parts: list[Step], failed: bool, tests_ran: bool
) -> Failure | None:
    """The failure with its certainty in this context, or None if this command cannot have caused it."""
    if failure.subject and f"`{failure.subject}" in command:  # Backticks in a pattern ran by accident.
        return None
    step = culprit(failure, parts)
    named = _names(step, failure.subject)
    if failure.kind == FailureKind.HINT and not failure.subject and (tests_ran or not failed):
        return None
    if step.only_looks:
        reported = regex(_FROM_SHELL).match(failure.line) or failure.line.startswith(f"{step.program}:")
        about_its_call = failure.kind == FailureKind.USAGE or step.program == failure.subject
        if not (about_its_call and (reported or (failed and named))):
            return None
    # Unless the line names a word of the command, it may come from a program under test or a displayed log.
    displays = any(
        part.only_looks and not part.piped and part.program not in ("cd", "echo") for part in parts
    )
    second_hand = not named and (tests_ran or (displays and not failed))
    guessed_path = failure.kind == FailureKind.PROGRAM and "/" in failure.subject
    certain = failure.certain or (named and "No module named" in failure.line)
    return failure._replace(certain=certain and not (second_hand or guessed_path or step.asks_about_itself))


def _clarity(failure: Failure) -> tuple[bool, ...]:
    return (
        failure.certain,
        failure.kind != FailureKind.HINT,
        failure.kind == FailureKind.HINT and bool(failure.subject),
    )


def _names(step: Step, subject: str) -> bool:
    return bool(subject) and any(step.mentions(dashes + subject) for dashes in ("", "-", "--"))

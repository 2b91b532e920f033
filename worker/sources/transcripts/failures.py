"""Whether a command's output shows an environment error, and which line says so.

An environment error is about how the command was called or what the machine has, not about the code being
worked on. This module imports nothing heavy, so that the hook can use it. It does not redact.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from engrain.worker.sources.transcripts.shell import Step, steps

_regex = cache(re.compile)

_ENDS = 2000  # Characters read at each end of long output.
_LONGEST_LINE = 1000


class Kind(StrEnum):
    PROGRAM = "program"  # Not installed, or not reachable under that name.
    USAGE = "usage"  # A subcommand, option or script that does not exist, or one that is required.
    PLACE = "place"  # Run in the wrong folder.
    SETUP = "setup"  # A dependency, version, variable, service or permission is lacking.
    HINT = "hint"  # An unfamiliar error that names an option or a variable.


class Failure(NamedTuple):
    kind: Kind
    line: str
    subject: str  # The program, option or module that the line names, if any.
    # False if the same words also come from unfinished code or a passing state. Then only a fix shows
    # that the environment was at fault.
    certain: bool


class _Signature(NamedTuple):
    kind: Kind
    certain: bool
    cues: tuple[str, ...]  # Lower case. The pattern is tried only on lines that hold one.
    pattern: str  # Its first group that matched is the subject.


_NAME = r"""['"`‘]?([\w./@+:-]{1,100}+)"""
_OPTION = r"(--?[A-Za-z][\w-]{0,60}+)"
_VARIABLE = r"(?-i:\b([A-Z][A-Z0-9]{0,30}+_[A-Z0-9_]{1,60}+))"
_SIGNATURES = (
    _Signature(
        Kind.PROGRAM,
        True,
        ("not found",),
        rf"command not found: {_NAME}|(?<![^\s:])([\w./+-]{{1,100}}+): command not found"
        r"|^(?:\S{0,40}sh: (?:line )?(?:\d+: )?|\S{1,80}: \d+: )(?:exec: )?([\w./+-]{1,100}+): not found"
        r"""|\bcommand ['"`]([\w.:+-]{1,60}+)['"`] not found|"([\w.+-]{1,60}+)": executable file not found""",
    ),
    _Signature(
        Kind.PROGRAM,
        True,
        ("no such file", "failed to spawn", "recognized", "no version is set"),
        r"^(?:/usr/bin/)?env: ['‘]?([a-z][\w.+-]{0,60}+)['’]?: no such file|: bad interpreter"
        rf"|failed to spawn: {_NAME}|'([\w.+-]{{1,60}}+)' is not recognized as|no version is set for \w+:? {_NAME}",
    ),
    _Signature(
        Kind.USAGE,
        True,
        ("unknown", "recognized", "recognised", "invalid", "illegal", "unexpected", "no such", "bad option"),
        r"\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such|bad) (?:global |shorthand )?"
        rf"(?:(?:sub)?command|option|flag|switch|arguments?|primary or operator)\b(?: code)?:? ?(?:-- )?(?:{_NAME})?"
        rf"|\binvalid choice: {_NAME}|^unknown json field: {_NAME}",
    ),
    _Signature(
        Kind.USAGE,
        True,
        ("' is not a", "but not defined", "no matches found"),
        r"'([\w-]{1,60}+)' is not a \w+ command|flag provided but not defined: -(\S{1,60}+)"
        # zsh expands what bash passes on. A pattern for files that are not there is only a wrong guess.
        r"|no matches found: (-[\w-]{1,40}+(?==)|\S{0,80}(?:\[[a-z,]{2,40}\]|\?\w{1,30}=))",
    ),
    _Signature(
        Kind.USAGE,
        True,
        ("missing", "required", "must "),
        r"\b(?:missing(?: required)?(?: option| flag| argument)?|(?:are|is) required|required (?:option|flag)"
        rf"|must (?:provide|specify|pass|supply)):? ['\"`]?{_OPTION}|(?<!\S){_OPTION}['\"`]? is required",
    ),
    _Signature(
        Kind.PLACE,
        True,
        ("missing script", "not found", "no rule to make", "does not contain recipe"),
        rf"missing script: {_NAME}|script not found {_NAME}|\btask {_NAME}['\"`]? not found"
        r"|no rule to make target [`']([\w-]{1,60}+)'\.|does not contain recipe `([\w-]{1,60}+)",
    ),
    _Signature(
        Kind.PLACE,
        False,
        ("not a git repo", "not find", "not found", "no makefile", "package.json", "no configuration file"),
        r"not a git repository|could not find [`'\"]?(?:cargo\.toml|a? ?pyproject|gemfile|a mix\.project)"
        r"|go\.mod file not found|no makefile found|(?:enoent|no|find a) .{0,200}package\.json"
        r"|no configuration file provided",
    ),
    _Signature(
        Kind.SETUP,
        True,
        ("externally-managed", "docker daemon", "not a tty", "unsupported", "requires ", "configured to use"),
        r"externally-managed-environment|cannot connect to the docker daemon|input device is not a tty"
        r"|^(?:\W{0,4}|npm \S+ )(?:err\w*+\W.{0,40})?unsupported[ _](?:engine|url type|class file)"
        r"|\brequires (?:a different python|(?:go|node(?:\.js)?|python|rustc|ruby|java) (?:version )?[>=v ]{0,4}\d)"
        r"|project is configured to use \w+",
    ),
    _Signature(
        Kind.SETUP,
        True,
        ("not set", "must be set", "environment variable", "unbound variable"),
        rf"{_VARIABLE}['\"`]?(?: environment variable| env var)?:? (?:is not set|not set|must be set|is required)"
        rf"|(?:missing|not found|required|set the).{{0,30}}environment variable.{{0,15}}?{_VARIABLE}"
        rf"|environment variable not found: {_VARIABLE}",
    ),
    _Signature(
        Kind.SETUP,
        False,
        ("no module named", "cannot find", "cannot load such", "not find", "go.sum", "shared librar"),
        rf"no module named {_NAME}|cannot find (?:module|package) ['\"](\w[\w./@-]{{0,100}}+|@[\w./-]{{1,100}}+)"
        rf"|cannot load such file -- {_NAME}|could not find (?:gem|\S+ in (?:locally|any of the))"
        r"|missing go\.sum entry|error while loading shared libraries",
    ),
    _Signature(
        Kind.SETUP,
        False,
        ("permission denied", "not permitted", "read-only", "eacces", "refused", "already in use"),
        r"permission denied|operation not permitted|read-only (?:file system|variable)|\beacces\b"
        r"|connection refused|econnrefused|address already in use",
    ),
    _Signature(
        Kind.USAGE,
        False,
        ("repository", "no upstream branch"),
        rf"could not resolve to a repository with the name {_NAME}|repository (?:\S+ )?not found"
        r"|has no upstream branch",
    ),
    _Signature(
        Kind.HINT,
        False,
        ("error", "fatal"),
        rf"^(?:[\w.-]{{1,40}}: |\W{{1,3}}|E +)?[\w.]{{0,60}}(?:error|fatal)\b.{{0,200}}?(?:(?<![\w-])(--[a-z][\w-]{{1,60}}+)|{_VARIABLE})",
    ),
)
_CUES = tuple(dict.fromkeys(cue for signature in _SIGNATURES for cue in signature.cues))

_ESCAPES = r"\x1b\[[0-9;?]{0,30}[A-Za-z]"
_TEST_REPORT = r"(?m)^\W{0,4}(?:FAIL|FAILED|not ok|fail\))\b|\b[1-9]\d{0,5} (?:failed|failing|fail|failures?)\b|AssertionError"
# Source code, search hits, diffs and warnings can hold the words of an error.
_QUOTATION = (
    r"(?i)^(?:\S{1,200}\.(?!sh\b)\w{1,5}[:-]\d+[:-](?!\d+: missing go)|\d+[:\t→-]|[+>#*]|- |//|[0-9a-f]{7,40} |[\"'])"
    r"|^.{0,30}\b(?:warn(?:ing)?|assert\w*|expect(?:ed)?|return|raise|throw|echo|print\w*)\b"
)
_FROM_SHELL = r"(?:\S{0,40}sh|\(eval\)):"


def diagnose(command: str, output: str, failed: bool) -> Failure | None:
    """The environment error in `output`, if any. `failed` is the exit status, which a pipe or chain may hide."""
    suspects = suspect_lines(output)
    if not suspects:
        return None
    parts = steps(command)
    if not failed and len(parts) < 2:
        return None
    tests_ran = bool(_regex(_TEST_REPORT).search(_ends(output)))
    found = [
        failure
        for line in suspects
        for match in _matches(line)
        if (failure := _weighed(match, command, parts, failed, tests_ran))
    ]
    return max(found, key=lambda failure: (failure.certain, failure.kind != Kind.HINT), default=None)


def suspect_lines(output: str) -> list[str]:
    """The lines that could be an environment error. Most output has none, and this finds that out quickly."""
    text = _ends(output)
    lower = text.lower()
    cues = [cue for cue in _CUES if cue in lower]
    if not cues:
        return []
    lines = (_regex(_ESCAPES).sub("", text) if "\x1b" in text else text).splitlines()
    holds_cue = (
        line.strip()
        for line, folded in zip(lines, map(str.lower, lines), strict=True)
        if any(map(folded.__contains__, cues))
    )
    return [line for line in holds_cue if len(line) <= _LONGEST_LINE and any(_matches(line))]


def culprit(failure: Failure, parts: list[Step]) -> Step:
    """The step of a command line that most likely printed the error."""
    return max(
        parts,
        key=lambda step: (
            failure.kind == Kind.PROGRAM and step.program == failure.subject,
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
        _regex(
            r"(?:export|source|\.|eval|unset|chmod|mkdir|corepack|direnv|ulimit|colima|systemctl|service) "
            r"|(?:\S+ ){1,3}?(?:install|i|ci|sync|add|use|activate|venv|tidy|download|get|restore|generate"
            r"|up|start|setup|bootstrap|deps|deps\.get|trust|build)(?: |$)|(?:yarn|bundle)$"
        ).match(" ".join(step.call))
        and step.program != "git"
        and not step.only_looks
    )


def _ends(output: str) -> str:
    """The first and last lines. Only whole ones, so that no secret is cut in two."""
    if len(output) <= 2 * _ENDS:
        return output
    return output[:_ENDS].rpartition("\n")[0] + "\n" + output[-_ENDS:].partition("\n")[2]


def _matches(line: str) -> Iterator[Failure]:
    lower = line.lower()
    for kind, certain, cues, pattern in _SIGNATURES:
        if any(map(lower.__contains__, cues)) and (match := _regex(pattern, re.IGNORECASE).search(line)):
            if _regex(_QUOTATION).search(line[: match.start() + 3]):
                return
            yield Failure(kind, line, next(filter(None, match.groups()), "").rstrip(".:"), certain)


def _weighed(
    failure: Failure, command: str, parts: list[Step], failed: bool, tests_ran: bool
) -> Failure | None:
    """The failure with its certainty in this context, or None if this command cannot have caused it."""
    if not parts or f"`{failure.subject}" in command:  # Backticks in a search pattern ran by accident.
        return None
    step = culprit(failure, parts)
    reported = _regex(_FROM_SHELL).match(failure.line) or failure.line.startswith(f"{step.program}:")
    named = _names(step, failure.subject)
    if step.only_looks and not (reported or (failed and named)):
        return None
    if step.only_looks and failure.kind in (Kind.PROGRAM, Kind.SETUP) and step.program != failure.subject:
        return None
    if failure.kind == Kind.PROGRAM and "/" in failure.subject:  # A guessed path.
        return failure._replace(certain=False)
    certain = failure.certain or (named and "No module named" in failure.line)
    # Unless the line names a word of the command, it may come from a program under test or a displayed log.
    doubtful = not named and (
        tests_ran
        or (
            not failed
            and any(p.only_looks and not p.piped and p.program not in ("cd", "echo") for p in parts)
        )
    )
    return failure._replace(certain=certain and not doubtful and not step.asks_about_itself)


def _names(step: Step, subject: str) -> bool:
    return bool(subject) and any(step.mentions(dashes + subject) for dashes in ("", "-", "--"))

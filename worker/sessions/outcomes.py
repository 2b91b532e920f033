"""Whether a shell command failed, and which lines of its output say why."""

_HEAD, _TAIL = 3000, 3000
_MOST_LINES = 8
_LONGEST_LINE = 300
_CUES = (
    *("error", "err!", "fatal", "fail", "not found", "no such", "denied", "cannot", "can't", "could not"),
    *(
        "couldn't",
        "unable",
        "unknown",
        "unrecognized",
        "invalid",
        "illegal",
        "missing",
        "refused",
        "required",
    ),
    *("no module", "not set", "not permitted", "unsupported", "exception", "panic", "usage:", "is not a"),
    *(
        "already in use",
        "timed out",
        "no rule to",
        "no matches found",
        "must ",
        "错误",
        "失败",
        "エラー",
        "오류",
    ),
)
# What these print is a file or a log, which may hold the words of an error.
_VIEWERS = frozenset(
    (
        *("cat", "head", "tail", "less", "bat", "nl", "grep", "egrep", "rg", "ag", "sed", "awk", "jq", "ls"),
        *("find", "tree", "echo", "printf", "diff", "wc", "sort", "uniq", "cut", "tr", "tee", "journalctl"),
    )
)
_VIEWING_VERBS = frozenset(("log", "logs", "show", "diff", "blame", "grep", "view"))
_NOT_PROGRAMS = frozenset(("sudo", "env", "time", "timeout", "command", "exec", "nice", "then", "do", "if"))
_SHELL_ONLY = frozenset(("cd", "export", "true", "set", "fi", "done", "pwd"))
_SEPARATORS = str.maketrans(dict.fromkeys(";&()", "\n") | {"|": "\n|"})


def error_lines(command: str, output: str, failed: bool | None) -> str:
    """Empty if the command worked. `failed` is its exit status, if known, which a pipe may hide."""
    if failed is False and not any(mark in command for mark in "|;\n"):
        return ""
    if len(output) > _HEAD + _TAIL:
        output = f"{output[:_HEAD]}\n{output[-_TAIL:]}"
    lower = output.lower()
    cues = [cue for cue in _CUES if cue in lower]
    if not cues and not failed:
        return ""
    lines = [line.strip()[:_LONGEST_LINE] for line in _without_colours(output).splitlines() if line.strip()]
    chosen = [line for line in lines if any(map(line.lower().__contains__, cues))]
    if failed:
        chosen += lines[:2] + lines[-2:]
    elif _shows_files(command):
        speakers = tuple(f"{name}: " for name in (*programs(command), "bash", "/bin/bash", "zsh", "sh"))
        chosen = [line for line in chosen if line.startswith(speakers)]
    chosen = list(dict.fromkeys(chosen))
    return "\n".join(
        chosen if len(chosen) <= 2 * _MOST_LINES else chosen[:_MOST_LINES] + chosen[-_MOST_LINES:]
    )


def programs(command: str) -> list[str]:
    """The programs that a command line runs, leaving out those that only read a pipe."""
    return ["".join(filter(str.isalnum, step[0].lower())) for step in _steps(command)]


def _shows_files(command: str) -> bool:
    return any(
        step[0] != "echo" and (step[0] in _VIEWERS or not _VIEWING_VERBS.isdisjoint(step[1:3]))
        for step in _steps(command)
    )


def _steps(command: str) -> list[list[str]]:
    found = []
    for step in command[:2000].replace("||", ";").replace(">&", ">").translate(_SEPARATORS).splitlines():
        call = [
            w for w in step.lstrip("|").split() if w not in _NOT_PROGRAMS and "=" not in w and not w.isdigit()
        ]
        program = call[0].rpartition("/")[2] if call else ""
        if program and program not in _SHELL_ONLY and not (step[0] == "|" and program in _VIEWERS):
            found.append([program, *call[1:]])
    return found


def _without_colours(output: str) -> str:
    first, *others = output.split("\x1b[")
    return first + "".join(part.lstrip("0123456789;?")[1:] for part in others)

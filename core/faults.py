"""What every reader of error messages needs to know. The hook is one, so this module imports nothing."""

FAULT_WORDS = (
    "error", "exception", "fatal", "fail", "denied", "refused", "not found", "no such", "cannot", "can't",
    "unable", "unknown", "invalid", "missing", "rejected", "timed out", "✖", "✗", "×",
)  # fmt: skip

# How shells and launchers say that a program is not there: what stands before its name, and what after.
_NOT_THERE = (
    ("command not found: ", ""),
    ("", ": command not found"),
    ("", ": executable file not found"),
    ("", " is not recognized as"),
    ("command ", " not found"),
    ("env: ", ": no such file"),
    ("failed to spawn: ", ""),
    ("no version is set for command ", ""),
    ("no version is set for shim: ", ""),
)
MISSING_PROGRAM_CUES = ("not found", "recognized", "no such file", "failed to spawn", "no version is set")
_QUOTES = "'\"`‘’“”"


def fault_at(line: str) -> int:
    """Where a line first says that something went wrong, or -1."""
    lower = line.lower()
    return min((lower.find(word) for word in FAULT_WORDS if word in lower), default=-1)


def names_a_fault(line: str) -> bool:
    return any(map(line.lower().__contains__, FAULT_WORDS))


def missing_program(error: str) -> str:
    """The program that an error says is not installed, or not reachable under that name."""
    if not any(map(error.lower().__contains__, MISSING_PROGRAM_CUES)):
        return ""
    return next(filter(None, map(_missing_in, error.replace("İ", "I").splitlines())), "")


def without_colours(output: str) -> str:
    first, *others = output.split("\x1b[")
    return first + "".join(part.lstrip("0123456789;?")[1:] for part in others)


def _missing_in(line: str) -> str:
    lower = line.lower()
    for before, after in _NOT_THERE:
        if after and after in lower:
            start, _, word = line[: lower.index(after)].rpartition(" ")
            found = f"{start} ".lower().endswith(before)
        elif found := not after and before in lower:
            word = line[lower.index(before) + len(before) :].partition(" ")[0]
        if found and (name := _name(word)):
            return name
    # The terse form, as in "sh: 1: tsc: not found", is about a program only right after a shell's name or a
    # line number. In "bash: line 3: alias: ll: not found", a builtin speaks of something else.
    *speaker, word, verdict = ("", *line.rstrip().split(": "))
    last = [part for part in speaker if part not in ("exec", "eval")][-1:]
    by_shell = any(part.endswith("sh") or part.removeprefix("line ").isdigit() for part in last)
    return _name(word) if verdict == "not found" and by_shell else ""


def _name(word: str) -> str:
    name = word.rstrip(".:,").strip(_QUOTES)
    return name if len(name) <= 100 and all(char.isalnum() or char in "_./@+:-" for char in name) else ""

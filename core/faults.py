"""What every reader of error messages needs to know. The hook is one, so this imports next to nothing."""

from itertools import pairwise

from engrain.core.shell import base_name, steps

NOT_FOUND = "command not found"
UNMATCHED_GLOB = "no matches found"  # Only zsh says it.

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
    ("fish: unknown command: ", ""),
    ("fish: unknown command ", ""),
    ("failed to run command ", ": no such file"),
    ("xargs: ", ": no such file"),
    # Git hooks.
    ("executable ", " not found"),
    ("but ", " was not found on your path"),
    ("", " not found.  did you forget"),
)
# What bash puts after the name in other languages. A pipe or a git hook hides the exit status.
_TRANSLATED = (
    "kommando nicht gefunden", "commande introuvable", "orden no encontrada", "no se encontró la orden",
    "comando não encontrado", "comando non trovato", "opdracht niet gevonden", "nie znaleziono polecenia",
    "příkaz nenalezen", "kommandot finns inte", "kommando ikke fundet", "komentoa ei löydy", "komut yok",
    "parancs nem található", "perintah tidak ditemukan", "không tìm thấy lệnh", "команда не найдена",
    "команду не знайдено", "未找到命令", "指令找不到", "コマンドが見つかりません", "명령어를 찾을 수 없",
    "명령을 찾을 수 없",
)  # fmt: skip
MISSING_PROGRAM_CUES = (
    "not found", "recognized", "no such file", "failed to spawn", "no version is set", "unknown command",
)  # fmt: skip
_NO_SUCH_PROGRAM = 127  # The exit status.
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "(eval)")
_QUOTES = "'\"`‘’“”«»„「」『』"
_MOST_LINES = 40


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


def may_hide_failure(command: str) -> bool:
    """Whether it can end with status 0 though a part of it failed."""
    return "|" in command or ";" in command or "\n" in command


def with_missing_named(command: str, output: str, status: int | None) -> str:
    """The output, and a line in bash's English if it says in other words that a program is missing."""
    if status == 0 and not may_hide_failure(command):
        return output
    ends = output if len(output) <= 4000 else f"{output[:2000]}\n{output[-2000:]}"
    if status == _NO_SUCH_PROGRAM:
        lines = without_colours(ends).splitlines()[-_MOST_LINES:]
        called = (call[0] for step in steps(command[:2000]) for call in step.calls)
        programs = [name for name in called if name not in ("source", ".")]  # These miss a file instead.
        names = (_one_named(programs, line) or _blamed_by_shell(line) for line in reversed(lines))
        name = "" if missing_program(ends) else next(filter(None, names), "")
    elif cues := list(filter(ends.lower().__contains__, _TRANSLATED)):
        said = (line for line in ends.splitlines() if any(map(line.lower().__contains__, cues)))
        name = next(filter(None, map(_blamed_by_shell, said)), "")
    else:
        name = _blamed_by_make(ends) if f" {_NO_SUCH_PROGRAM}" in ends and not missing_program(ends) else ""
    return f"{output.rstrip()}\n{name}: {NOT_FOUND}" if name else output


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


def _blamed_by_shell(line: str) -> str:
    """The name in "bash: Zeile 1: tsc: …", or in the same from a script, whatever the language."""
    fields = [field.strip() for field in line.replace("：", ":").split(":")]
    if len(fields) < 3:
        return ""
    speaker, *place, word, _ = fields
    where = " ".join(place).split()
    is_line_number = len(where) <= 2 and any(map(str.isdigit, where))
    by_shell = is_line_number if place else base_name(speaker).lstrip("-") in _SHELLS
    return _name(word) if by_shell and " " not in speaker and word.isascii() and not word.isdigit() else ""


def _blamed_by_make(output: str) -> str:
    """The name in "make: tsc: …", in any language, if make goes on to say that this ended with 127."""
    lines = without_colours(output).splitlines()
    for line, following in pairwise(lines):
        speaker, *said = line.split(": ")
        is_verdict = following.startswith(f"{speaker}: *** ") and following.endswith(f" {_NO_SUCH_PROGRAM}")
        if is_verdict and len(said) == 2:
            return _name(said[0])
    return ""


def _one_named(programs: list[str], line: str) -> str:
    """Which of a command's programs the line is about: a shell or a wrapper names it, or it is quoted."""
    speaker, _, rest = line.replace("：", ":").partition(":")
    speaker = base_name(speaker)
    if speaker in _SHELLS or speaker in programs:
        words = "".join(" " if char in f"{_QUOTES}:" else char for char in rest).split()
        others = programs[programs.index(speaker) + 1 :] if speaker in programs else programs
        return next((_name(program) for program in others if program in words), "")
    marked = "".join("\0" if char in _QUOTES else char for char in line).split("\0")[1:2]
    is_exit_report = str(_NO_SUCH_PROGRAM) in line
    return next(
        (_name(word) for word in map(str.strip, marked) if word in programs and not is_exit_report), ""
    )


def _name(word: str) -> str:
    name = word.rstrip(".:,").strip(_QUOTES)
    return name if len(name) <= 100 and all(char.isalnum() or char in "_./@+:-" for char in name) else ""

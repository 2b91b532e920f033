"""For the hook: whether a command has just failed, and which lines of its output may say why."""

from engrain.core.faults import FAULT_WORDS, may_hide_failure, with_missing_named, without_colours
from engrain.core.shell import Step, base_name, steps

_HEAD, _TAIL = 3000, 3000
_MOST_LINES = 8
_LONGEST_LINE = 300
_LONGEST_COMMAND = 2000
# Wider than what is mined, since a line counts only if it also fits an approved rule.
_CUES = (
    *FAULT_WORDS, "err!", "could not", "couldn't", "unrecognized", "illegal", "required", "no module",
    "not set", "not permitted", "unsupported", "panic", "usage:", "is not a", "already in use", "no rule to",
    "no matches found", "must ", "错误", "失败", "エラー", "오류",
)  # fmt: skip
_SHELL_ONLY = ("cd", "export", "true", "set", "pwd")


def error_lines(command: str, output: str, status: int | None) -> str:
    """Empty if the command worked. A pipe may hide a failure from `status`, which is None if unknown."""
    if status == 0 and not may_hide_failure(command):
        return ""
    output, failed = with_missing_named(command, output, status), bool(status)
    if len(output) > _HEAD + _TAIL:
        output = f"{output[:_HEAD]}\n{output[-_TAIL:]}"
    lower = output.lower()
    cues = [cue for cue in _CUES if cue in lower]
    if not cues and not failed:
        return ""
    lines = [line.strip()[:_LONGEST_LINE] for line in without_colours(output).splitlines() if line.strip()]
    chosen = [line for line in lines if any(map(line.lower().__contains__, cues))]
    if failed:
        chosen += lines[:2] + lines[-2:]
    elif any(step.shows_files for step in _steps(command)):
        speakers = tuple(f"{name}: " for name in (*programs(command), "bash", "/bin/bash", "zsh", "sh"))
        chosen = [line for line in chosen if line.startswith(speakers)]
    chosen = list(dict.fromkeys(chosen))
    return "\n".join(
        chosen if len(chosen) <= 2 * _MOST_LINES else chosen[:_MOST_LINES] + chosen[-_MOST_LINES:]
    )


def programs(command: str) -> list[str]:
    """The programs that a command line runs, leaving out wrappers and those that only read a pipe."""
    names = (base_name(step.calls[-1][0]) for step in _steps(command))
    return ["".join(filter(str.isalnum, name.lower())) for name in names if name not in _SHELL_ONLY]


def _steps(command: str) -> list[Step]:
    return [s for s in steps(command[:_LONGEST_COMMAND]) if s.call and not (s.piped and s.only_looks)]

"""What identifies a failure once its paths, numbers and ids are masked."""

import re
from functools import lru_cache
from typing import NamedTuple

from engrain.core.faults import missing_program
from engrain.core.words import word_set, words

LONGEST = 1000

_NAME = r"[`'\"‘“]?([\w@./+\\-]{1,120})[`'\"’”]?"
_REFUSAL = (
    r"illegal option --|(?:unknown|unrecognized|unexpected|invalid|no such) "
    r"(?:(?:sub)?command|option|flag|argument|choice|switch|(?:\w+ )?field)s?:?"
)
_MISSING_THING = re.compile(
    r"(?:no module named|cannot find (?:module|package|crate)(?: for)?|no package called|missing script:|"
    r"no such (?:module|table|column|service)|no such file or directory[:,](?: open)?|cannot access|"
    r"(?:can't|cannot|could not|unable to) (?:resolve|locate package|open file)|cannot load such file --|"
    r"script not found|set for command|no rule to make target|"
    rf"{_REFUSAL}):? {_NAME}|"
    rf"(?<![\w./+-]){_NAME}(?:: no such file|: permission denied| is not (?:defined|set|installed))",
    re.IGNORECASE,
)
_MAY_NAME_A_THING = re.compile(r"no |not |n't |unable|missing|unknown|unrec|unexp|invalid|illegal|denied")
# Stack frames, the exit status and the shell's name.
_NOISE = re.compile(
    r"^[ \t]*+(?:at \S.*|File \".*|Traceback .*|(?:error: )?exit (?:code|status):? \d+\.?)$|"
    r"^(?:/[\w/]{1,20}/)?(?:ba|z|da)?sh:(?: line)?(?: ?\d+:)?|^\(eval\):\d+:",
    re.IGNORECASE | re.MULTILINE,
)
_CHUNK = re.compile(r"[^\s'\"`()\[\]<>,=]+")
_VARIES = re.compile(
    r"[/\\]|\.\w{1,5}:\d|^\W*+(?:v?\d|0x)|^(?=[a-f-]*+\d)[0-9a-f-]{6,}\W*$|\d{5}|\w@\w",
    re.IGNORECASE,
)
_VAGUE = word_set(
    "a an code command e err error errors exit exited fail failed failure fatal found non occurred process "
    "returned status test tests unknown with zero"
)
_LAUNCHERS = word_set("make npm npx pnpm yarn bun sudo env cd bash sh python python3 node")


class Failure(NamedTuple):
    signature: str = ""  # Equal for the same failure. Empty if the message only says that something failed.
    message: str = ""  # With what varies from run to run left out.
    culprit: str = ""  # The command, module, option or file that is said to be missing or refused.
    lacks_command: bool = False
    is_refusal: bool = False  # The culprit is a word of the command that its program does not know.


def read_failure(error: str, command: str = "") -> Failure:
    if len(error) > LONGEST:  # Some tools say what went wrong first, and some last.
        error = f"{error[: LONGEST // 2]}\n{error[-LONGEST // 2 :]}"
    return _read(error, command.lstrip().partition(" ")[0].lower()) if error else Failure()


@lru_cache(maxsize=1 << 12)
def _read(error: str, program: str) -> Failure:
    if absent := _plain(missing_program(error)):
        message = f"{absent}: command not found"
        return Failure(message, message, absent, lacks_command=True)
    message = masked(_NOISE.sub("", error))
    said = words(message)
    if _MAY_NAME_A_THING.search(error.lower()) and (missing := _MISSING_THING.search(error)):
        thing = _plain(missing[missing.lastindex or 0])
        is_refusal = bool(re.match(_REFUSAL, missing[0], re.IGNORECASE))
        return Failure(f"{thing}: {' '.join(said)}", message, thing, is_refusal=is_refusal)
    if _VAGUE.issuperset(said):
        return Failure()
    # One complaint from two programs, each naming itself, is two failures.
    names_itself = program not in _LAUNCHERS and program in message.lower().replace(":", " ").split()
    return Failure(" ".join(said), message, program if names_itself else "")


def masked(text: str) -> str:
    """Without paths, positions, numbers, addresses and ids."""
    return _CHUNK.sub(lambda chunk: "" if _VARIES.search(chunk[0]) else chunk[0], text)


def _plain(name: str) -> str:
    name = name.rstrip("./").lower()
    return name.rpartition("/")[2] if name.startswith(("/", ".")) else name

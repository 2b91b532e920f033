"""Every way of asking the person something at the terminal. Enter alone never decides."""

import os
import select
import shlex
import subprocess
import sys
import tempfile
import termios
import tty
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from engrain.cli import render
from engrain.cli.output import console
from engrain.core.errors import DeclinedError, EngrainError
from engrain.core.files import read_text
from engrain.core.text import visible

QUIT = "q"
_END_OF_INPUT = "\x04"
_ESCAPE = "\x1b"
_MENU_KEYS = "123456789abcdefghijklmnoprstuvwxyz"


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and (sys.stdout.isatty() or sys.stderr.isatty())


def ask(question: str) -> bool:
    """A yes-or-no question at the terminal. Anything but a yes is a no."""
    print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def ask_which(question: str, count: int, *, enter_is_all: bool = False) -> list[int]:
    """Positions in a numbered list, typed like "1 3-5". A yes is all of them, and a no is none."""
    while True:
        print(f"{visible(question)} ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        answer = line.strip().lower()
        if answer in ("y", "yes", "a", "all") or (enter_is_all and line and not answer):
            return list(range(count))
        if answer in ("", "n", "no", "none", QUIT):
            return []
        if chosen := _positions(answer, count):
            return chosen
        print(f"Give numbers from 1 to {count}, y for all, or n for none.", file=sys.stderr)


def _positions(typed: str, count: int) -> list[int]:
    """Empty if any part is wrong."""
    chosen: list[int] = []
    for word in typed.replace(",", " ").split():
        first, _, last = word.partition("-")
        if not (first.isdecimal() and (last := last or first).isdecimal() and len(word) < 20):
            return []
        if not 1 <= int(first) <= int(last) <= count:
            return []
        chosen += range(int(first) - 1, int(last))
    return list(dict.fromkeys(chosen))


def confirm(question: str, yes: bool) -> None:
    """Return only if the person agrees, or --yes was given."""
    if yes:
        return
    if not is_interactive():
        raise EngrainError(
            "There is no terminal to ask in, so nothing was changed.", "Pass --yes to confirm."
        )
    if not ask(question):
        raise DeclinedError("Nothing was changed.")


def choose(keys: Mapping[str, str], *, on_end: str = QUIT, out: Console | None = None) -> str:
    """Offer these keys and wait for one. The end of input counts as `on_end`."""
    out, lines = out or console(), [Text()]
    for choice in (Text.assemble((key, "bold cyan"), " ", word) for key, word in keys.items()):
        if len(lines[-1]) + len(choice) + 2 > out.width:  # No line breaks between a key and its word.
            lines.append(Text())
        lines[-1] += Text("  ") + choice if lines[-1] else choice
    out.print(*lines, sep="\n")
    while (key := _read_key().lower()) not in keys:
        if key == _END_OF_INPUT:
            return on_end
    return key


def agree(question: str) -> bool:
    """Only `y` is a yes, so a key pressed twice by accident confirms nothing."""
    console().print(
        Text.assemble(render.text(question, "bold"), " ", ("y", "bold cyan"), " yes, any other key no")
    )
    return _read_key() == "y"


def pick(options: Sequence[tuple[str, str]]) -> int | None:
    """One of a list of (name, description). None for any other key."""
    keys = _MENU_KEYS[: len(options)]
    rows = (
        (
            Text(f"  {key}", "bold cyan"),
            Text.assemble(render.line(name), "  ", render.line(about, "dim", 120)),
        )
        for key, (name, about) in zip(keys, options, strict=False)
    )
    console().print(render.labelled(rows, 3), Text("Any other key changes nothing.", "dim"))
    key = _read_key()
    return keys.index(key) if key and key in keys else None


def pick_numbers(question: str, count: int) -> list[int]:
    """Positions in a numbered list, typed like "2 5"."""
    return _positions(read_line(question) or "", count)


def _read_key() -> str:
    """One key, with no need for Enter. _END_OF_INPUT when the terminal has no more."""
    descriptor = sys.stdin.fileno()
    try:
        saved = termios.tcgetattr(descriptor)
        tty.setcbreak(descriptor, termios.TCSANOW)
        try:
            key = os.read(descriptor, 1)
            # An arrow key sends a sequence whose last letter must not pass for a command.
            if key == _ESCAPE.encode() and select.select([descriptor], [], [], 0.05)[0]:
                _skip_sequence(descriptor)
                return ""
        finally:
            termios.tcsetattr(descriptor, termios.TCSANOW, saved)
    except (OSError, termios.error):
        return _END_OF_INPUT
    # Ctrl-D that was typed just before the terminal changed mode arrives as a zero byte.
    return _END_OF_INPUT if key in (b"", b"\0") else key.decode(errors="ignore")


def _skip_sequence(descriptor: int) -> None:
    if os.read(descriptor, 1) in (b"[", b"O"):
        while select.select([descriptor], [], [], 0.05)[0] and b" " <= os.read(descriptor, 1) < b"@":
            pass


def read_line(prompt: str, initial: str = "") -> str | None:
    """A line that starts as `initial`, with the usual editing keys. None if abandoned."""
    import readline

    readline.set_startup_hook(lambda: readline.insert_text(initial))
    try:
        return input(prompt).strip()
    except (EOFError, KeyboardInterrupt):
        print()
        return None
    finally:
        readline.set_startup_hook()


def edit_text(text: str, hint: str = "") -> str | None:
    """Let the person change `text`, in their editor if they have named one. None if they leave nothing."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor:
        return read_line("Rule: ", text) or None
    help_lines = [*hint.splitlines(), "Lines that start with '# ' are ignored. Leave no text to cancel."]
    with tempfile.TemporaryDirectory(prefix="engrain-") as folder:
        path = Path(folder, "rule.txt")
        path.write_text(f"{text}\n\n" + "".join(f"# {line}\n" for line in help_lines), encoding="utf-8")
        if subprocess.run(f"{editor} {shlex.quote(str(path))}", shell=True).returncode:
            raise EngrainError(f"The editor ({editor}) failed, so the text is unchanged.", "Check $EDITOR.")
        lines = (read_text(path) or "").split("\n")
    return "\n".join(line for line in lines if not line.startswith("# ")).strip() or None

"""Single keys and edited text from the terminal."""

import os
import select
import shlex
import subprocess
import sys
import tempfile
import termios
import tty
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.files import read_text

END_OF_INPUT = "\x04"
ESCAPE = "\x1b"


def read_key() -> str:
    """One key, with no need for Enter. END_OF_INPUT when the terminal has no more."""
    descriptor = sys.stdin.fileno()
    try:
        saved = termios.tcgetattr(descriptor)
        tty.setcbreak(descriptor, termios.TCSANOW)
        try:
            key = os.read(descriptor, 1)
            # An arrow key sends a sequence whose last letter must not pass for a command.
            if key == ESCAPE.encode() and select.select([descriptor], [], [], 0.05)[0]:
                _skip_sequence(descriptor)
                return ""
        finally:
            termios.tcsetattr(descriptor, termios.TCSANOW, saved)
    except (OSError, termios.error):
        return END_OF_INPUT
    # Ctrl-D that was typed just before the terminal changed mode arrives as a zero byte.
    return END_OF_INPUT if key in (b"", b"\0") else key.decode(errors="ignore")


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

"""Opening the person's terminal on `engrain review`."""

import os
import shlex
import shutil
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.files import private_dir, write_atomically
from engrain.core.text import digest, one_line
from engrain.daemon.installation import engrain_command, passed_environment

# In the order tried, each with what goes between its name and the command. Any other terminal gets -e.
_TERMINALS = {
    "xdg-terminal-exec": [],
    "x-terminal-emulator": ["-e"],
    "ptyxis": ["--"],
    "gnome-terminal": ["--"],
    "kgx": ["--"],
    "konsole": ["-e"],
    "xfce4-terminal": ["-x"],
    "mate-terminal": ["-x"],
    "terminator": ["-x"],
    "ghostty": ["-e"],
    "kitty": [],
    "alacritty": ["-e"],
    "wezterm": ["start", "--"],
    "foot": [],
    "urxvt": ["-e"],
    "xterm": ["-e"],
}
# The window would close before the summary, or an error, could be read.
_THEN_WAIT = 'printf "\\nPress Enter to close. "; read -r _'


def open_review(project: Path | None, chosen_terminal: str) -> None:
    """Open a Linux terminal on one project's review, or on every project's."""
    command = [*_terminal(chosen_terminal), *_script_command(project)]
    if "NOTIFY_SOCKET" in os.environ:
        _start_outside_service(command)
        return
    quiet = subprocess.DEVNULL
    window = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    threading.Thread(target=window.wait, daemon=True).start()


def macos_click_command(project: Path | None, chosen_terminal: str) -> str:
    """A shell command that opens the review. It needs no Automation permission, as AppleScript would."""
    script = _write_script(Path(paths.data_dir(), "review"), project, ".command")
    return shlex.join(["/usr/bin/open", "-a", chosen_terminal or "Terminal", str(script)])


def _script_command(project: Path | None) -> list[str]:
    """One plain word if at all possible: after -e, some terminals join the words and split them again."""
    folders = [Path(paths.data_dir(), "review")]
    if os.path.isabs(runtime := os.environ.get("XDG_RUNTIME_DIR", "")) and os.path.isdir(runtime):
        folders.append(Path(runtime, "engrain"))
    for folder in folders:
        if shlex.quote(str(folder)) == str(folder):
            with suppress(OSError):  # A full disk.
                script = _write_script(folder, project, ".sh", _THEN_WAIT)
                if os.access(script, os.X_OK):  # Not where the disk is mounted noexec.
                    return [str(script)]
    return ["/bin/sh", "-c", _script(project, _THEN_WAIT)]


def _write_script(folder: Path, project: Path | None, suffix: str, ending: str = "") -> Path:
    script = private_dir(folder) / f"{digest(str(project), 12)}{suffix}"
    write_atomically(script, os.fsencode(f"#!/bin/sh\n{_script(project, ending)}\n"), new_mode=0o700)
    return script


def _script(project: Path | None, ending: str) -> str:
    """It starts outside any project."""
    return f"cd /; {shlex.join(_review_command(project))}; {ending}"


def _review_command(project: Path | None) -> list[str]:
    # Many terminals start their windows from a server process, which has none of our variables.
    variables = [f"{name}={value}" for name, value in passed_environment().items()]
    where = ["--project", str(project)] if project else []
    return ["/usr/bin/env", *variables, *engrain_command(), "review", *where]


def _terminal(chosen: str) -> list[str]:
    """The start of a command line that runs whatever follows it in a new window."""
    for name in (chosen, os.environ.get("TERMINAL", ""), *_TERMINALS):
        try:
            words = [name] if shutil.which(name) else shlex.split(name)
        except ValueError:
            continue
        if words and (program := shutil.which(os.path.expanduser(words[0]))):
            options = words[1:]
            usual = _TERMINALS.get(os.path.basename(program), ["-e"])
            ends_itself = options and options[-1] in ("-e", "-x", "--", "--command", "--execute")
            return [program, *options, *([] if ends_itself else usual)]
    raise EngrainError("No terminal was found.", "Name yours as notify.terminal in config.toml.")


def _start_outside_service(command: Sequence[str]) -> None:
    """As a unit of its own, the window outlives the service and gets the desktop's current DISPLAY."""
    program, *arguments = command
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    # ExitType is for terminals that fork. systemd before 250 refuses it, but can leave their children alone.
    for lifetime in ("ExitType=cgroup", "KillMode=process"):
        run = ["systemd-run", "--user", "--quiet", "--collect", "-p", "Type=exec", "-p", lifetime]
        done = subprocess.run([*run, "--", *words], capture_output=True, timeout=30)
        if done.returncode == 0:
            return
    raise EngrainError(f"systemd-run could not start {program}: {one_line(os.fsdecode(done.stderr))}")

"""systemd and launchd, behind the same few verbs."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from importlib import resources
from pathlib import Path
from string import Template

from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.text import one_line


class Systemd:
    name = "systemd"
    _UNIT = "engrain.service"

    def path(self) -> Path:
        base = os.environ.get("XDG_CONFIG_HOME", "")
        return (Path(base) if os.path.isabs(base) else Path.home() / ".config") / "systemd/user" / self._UNIT

    def render(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        # systemd refuses a program whose path holds a quote or a backslash, but accepts it as an argument.
        program, *arguments = ["/usr/bin/env", *command] if re.search(r"""["'\\]""", command[0]) else command
        # It expands variables in arguments, though not in the program's path or in Environment.
        words = [program, *(argument.replace("$", "$$") for argument in arguments)]
        settings = (f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items())
        template = Template(resources.files("engrain.systemd").joinpath(self._UNIT).read_text())
        unit = template.substitute(command=" ".join(map(_quoted, words)), environment="\n".join(settings))
        return os.fsencode(unit)

    def is_active(self) -> bool:
        return _call("systemctl", "--user", "is-active", self._UNIT, accept=(0, 3, 4)) == 0

    def register(self) -> None:
        _call("systemctl", "--user", "daemon-reload")
        # By path, because the manager may not share this shell's XDG_CONFIG_HOME.
        _call("systemctl", "--user", "enable", str(self.path()))

    def unregister(self) -> None:
        _call("systemctl", "--user", "disable", self._UNIT)

    def forget(self) -> None:
        _call("systemctl", "--user", "daemon-reload")
        self._clear_failure()

    def start(self) -> None:
        self._clear_failure()
        _call("systemctl", "--user", "start", self._UNIT)

    def stop(self) -> None:
        _call("systemctl", "--user", "stop", self._UNIT, accept=(0, 5))  # 5: not loaded

    def _clear_failure(self) -> None:
        _call("systemctl", "--user", "reset-failed", self._UNIT, accept=(0, 1))  # 1: it had not failed


class Launchd:
    name = "launchd"
    _LABEL = "engrain.daemon"
    _NOT_LOADED = (3, 113)

    def __init__(self) -> None:
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self._LABEL}"

    def path(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / f"{self._LABEL}.plist"

    def render(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        import plistlib

        agent = plistlib.loads(resources.files("engrain.launchd").joinpath("engrain.plist").read_bytes())
        agent["ProgramArguments"] = list(command)
        agent["EnvironmentVariables"] = dict(environment)
        agent["StandardErrorPath"] = os.path.join(paths.log_dir(), "launchd.log")
        return plistlib.dumps(agent)

    def is_active(self) -> bool:
        return _call("launchctl", "print", self._target, accept=(0, *self._NOT_LOADED)) == 0

    def register(self) -> None:
        _call("launchctl", "enable", self._target)

    def unregister(self) -> None:
        """launchd loads whatever is in its folder, so removing the file is enough."""

    def forget(self) -> None:
        """launchd keeps nothing about an agent that is unloaded."""

    def start(self) -> None:
        if _call("launchctl", "kickstart", self._target, accept=range(256)) == 0:
            return
        # For a few seconds after an agent is unloaded, loading it again fails with 5.
        bootstrap = ("launchctl", "bootstrap", self._domain, str(self.path()))
        deadline = time.monotonic() + 15
        while _call(*bootstrap, accept=(0, 5) if time.monotonic() < deadline else (0,)):
            time.sleep(0.25)

    def stop(self) -> None:
        _call("launchctl", "bootout", self._target, accept=(0, 36, *self._NOT_LOADED))  # 36: under way


def manager() -> Systemd | Launchd:
    return Launchd() if sys.platform == "darwin" else Systemd()


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return '"' + re.sub(r"[\x00-\x1f\x7f]", lambda found: f"\\x{ord(found[0]):02x}", escaped) + '"'


def _call(*command: str, accept: Collection[int] = (0,)) -> int:
    without_manager = "Without a user service manager, run `engrain daemon` instead."
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=120
        )
    except FileNotFoundError:
        raise EngrainError(f"{command[0]} was not found.", without_manager) from None
    except subprocess.TimeoutExpired:
        raise EngrainError(f"`{' '.join(command)}` did not finish.", "Try again.") from None
    if done.returncode in accept:
        return done.returncode
    said = one_line(done.stderr or done.stdout).rstrip(".") or f"exit status {done.returncode}"
    unreachable = re.search("connect to .{0,20}bus|not been booted|find domain", said, re.IGNORECASE)
    fix = without_manager if unreachable else "`engrain service logs` may say why."
    raise EngrainError(f"`{' '.join(command)}` failed: {said}.", fix)

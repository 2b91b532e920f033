"""The installed engrain: how to run it, and whether its code has changed."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from engrain.core.agents import AGENTS
from engrain.core.text import digest
from engrain.worker.agents import module_of

_PACKAGES = ("core", "db", "worker", "daemon")
# What decides where engrain and the agents keep their files, and which programs it can start.
_VARIABLES = ("PATH", "TERMINAL", "VISUAL", "EDITOR")
_FOLDER_VARIABLES = (
    "ENGRAIN_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    *(module_of(name).VARIABLE for name in AGENTS),
)


def engrain_command() -> list[str]:
    """This install's `engrain`, by its absolute path, because a service manager's PATH does not have it."""
    for script in (Path(sys.argv[0]), Path(sys.executable).with_name("engrain")):
        if script.name == "engrain" and script.is_file() and os.access(script, os.X_OK):
            return [os.path.abspath(script)]
    return [sys.executable, "-P", "-m", "engrain.cli"]


def become_daemon() -> NoReturn:
    """Replace this process with a fresh daemon. The process id stays, so a service manager sees no change."""
    os.execv(sys.executable, [sys.executable, "-P", "-m", "engrain.daemon"])


def passed_environment() -> dict[str, str]:
    """The variables that a service or a new terminal needs in order to see what this process sees."""
    chosen = {name: os.environ[name] for name in (*_VARIABLES, *_FOLDER_VARIABLES) if os.environ.get(name)}
    if "PATH" in chosen:
        folders = filter(os.path.isabs, chosen["PATH"].split(os.pathsep))
        chosen["PATH"] = os.pathsep.join(map(_lasting, folders))
    return {
        name: os.path.abspath(os.path.expanduser(value)) if name in _FOLDER_VARIABLES else value
        for name, value in chosen.items()
    }


def _lasting(folder: str) -> str:
    """fnm gives each shell a link that a reboot removes. Other links stay, as upgrades repoint them."""
    link = Path(folder).parent
    if link.parent.name == "fnm_multishells" and os.path.islink(link):
        return str(link.parent / link.readlink() / Path(folder).name)
    return folder


def installed_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("engrain")
    except metadata.PackageNotFoundError:
        return "unknown"


def code_folder() -> str:
    return os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def code_stamp(folder: str) -> str:
    """Changes whenever the code that the daemon runs is upgraded, reinstalled or edited."""
    return digest(repr(sorted(line for name in _PACKAGES for line in _modules(f"{folder}/{name}"))))


def _modules(folder: str) -> Iterable[tuple[str, int, int]]:
    try:
        for entry in list(os.scandir(folder)):
            if entry.name.endswith(".py"):
                yield entry.path, entry.stat().st_size, entry.stat().st_mtime_ns
            elif entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
                yield from _modules(entry.path)
    except OSError:  # An upgrade is under way.
        return

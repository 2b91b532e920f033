"""Running git in a project, whose configuration may be a stranger's."""

import os
import subprocess
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.repository import checkout_root

_TIMEOUT_SECONDS = 120
# Settings that would start a program, or change what a command covers or prints.
_SETTINGS = (
    "core.fsmonitor=",
    "core.quotePath=false",
    "color.ui=false",
    "log.abbrevCommit=false",
    "log.showSignature=false",
    "submodule.recurse=false",
)
_NO_DRIVERS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
_OPTIONS = {
    "blame": ("--no-textconv",),
    "diff": _NO_DRIVERS,
    "diff-tree": _NO_DRIVERS,
    "log": _NO_DRIVERS,
    "show": _NO_DRIVERS,
    "status": ("--ignore-submodules=all",),
}
_READS_THROUGH_FILTERS = ("blame", "diff", "status")


def git(root: Path, command: str, *arguments: str, ok: Collection[int] = (0,)) -> str:
    """What git prints in `root`, with no hook, filter or helper run. Raises EngrainError in git's words."""
    # With no protocol allowed, a partial clone cannot start ssh or a helper to fetch what it lacks.
    environment = {"GIT_ALLOW_PROTOCOL": ""}
    settings = {"core.hooksPath": os.devnull}
    if command in _READS_THROUGH_FILTERS:
        names = git(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.", ok=(0, 1))
        settings |= dict.fromkeys(names.split("\0")[:-1], "")
    for number, (name, value) in enumerate(settings.items()):  # Not by -c: a filter's name may hold "=".
        environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    environment["GIT_CONFIG_COUNT"] = str(len(settings))
    return _run(root, command, [*_OPTIONS.get(command, ()), *arguments], "", ok, environment)


def git_as_person(root: Path, command: str, *arguments: str, stdin: str = "") -> str:
    """For a commit or push that the person asked for: their hooks, signing and encrypting filters apply."""
    return _run(root, command, list(arguments), stdin, (0,), {})


def is_tracked(path: Path) -> bool:
    """Whether git, if it can be asked, tracks this file."""
    if root := checkout_root(str(path.parent)):
        with suppress(EngrainError):
            return bool(git(Path(root), "ls-files", "--", f":(literal){os.path.realpath(path)}"))
    return False


def _run(
    root: Path, command: str, arguments: list[str], stdin: str, ok: Collection[int], variables: dict[str, str]
) -> str:
    settings = (part for setting in _SETTINGS for part in ("-c", setting))
    try:
        done = subprocess.run(
            ["git", "-C", str(root), "--no-optional-locks", *settings, command, *arguments],
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            env=os.environ | variables,
        )
    except FileNotFoundError:
        raise EngrainError("git is not installed.", "Install it and try again.") from None
    except subprocess.TimeoutExpired:
        raise EngrainError(f"git {command} did not finish within {_TIMEOUT_SECONDS} seconds.") from None
    if done.returncode not in ok:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise EngrainError(f"git {command} failed: {said[-400:]}")
    return done.stdout.decode(errors="replace")

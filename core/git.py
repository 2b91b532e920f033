"""Running git in a project."""

import subprocess
from pathlib import Path

from engrain.core.errors import EngrainError

_TIMEOUT_SECONDS = 120


def git(root: Path, *arguments: str, stdin: str = "") -> str:
    """Run git in `root` and return what it printed. Any failure is an EngrainError in git's words."""
    command = ["git", "-C", str(root), "--no-optional-locks", "-c", "core.quotePath=false", *arguments]
    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, timeout=_TIMEOUT_SECONDS)
    except FileNotFoundError:
        raise EngrainError("git is not installed.", "Install it and try again.") from None
    except subprocess.TimeoutExpired:
        raise EngrainError(f"git {arguments[0]} did not finish within {_TIMEOUT_SECONDS} seconds.") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise EngrainError(f"git {arguments[0]} failed: {said[-400:]}")
    return done.stdout.decode(errors="replace")

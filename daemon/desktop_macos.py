"""Notifications on macOS. desktop-notifier drops everything outside a signed app bundle."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Sequence

from engrain.core.errors import EngrainError, explain
from engrain.core.text import one_line
from engrain.daemon.notices import Notice
from engrain.daemon.standing import Shown, Standing
from engrain.daemon.terminal import macos_click_command

_TIMEOUT_SECONDS = 8
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_FIRST_WITH_CLICKS = 3
_SETTINGS = "System Settings > Notifications > terminal-notifier"


class MacScreen:
    """macOS keeps the click's command with the notification, so it works with no daemon."""

    def __init__(self, standing: Standing) -> None:
        self._standing = standing

    def unheard(self) -> list[Shown]:
        return []

    async def show(self, notice: Notice | None) -> None:
        if notice:
            await asyncio.to_thread(_show, notice)
            if notice.reviews:
                self._standing.add(Shown(notice))

    async def withdraw(self, shown: Shown) -> None:
        self._standing.remove(shown)
        if program := _notifier():
            await asyncio.to_thread(_run, [program, "-remove", _group(shown.notice)])

    async def renew(self, shown: Shown) -> None:
        pass

    async def close(self) -> None:
        pass


def click_advice() -> tuple[str, str] | None:
    """What keeps a notification from waiting for a click, and the fix. It shows none."""
    needs = f"A click on a notification needs terminal-notifier {_FIRST_WITH_CLICKS} or newer"
    if not (program := _notifier()):
        return f"{needs}.", "Run `brew install terminal-notifier`, then `engrain doctor`."
    version = re.search(r"terminal-notifier (\d+)(?:\.\d+)*", _run([program, "-version"]).stdout)
    if not version or int(version[1]) < _FIRST_WITH_CLICKS:
        found = f"you have {version[0]}" if version else f"{program} does not give its version"
        return f"{needs}; {found}.", "Run `brew upgrade terminal-notifier`, then `engrain doctor`."
    diagnosis = _run([program, "-diagnose"])
    if diagnosis.returncode:
        return (
            "A click on a notification needs terminal-notifier, which macOS does not let notify yet.",
            f"Run `terminal-notifier -message Hello` and allow it, or switch it on in {_SETTINGS}.",
        )
    if re.search(r"alert style +(banners|none)", diagnosis.stdout):
        return (
            "Notifications do not stay on the screen; they wait in the Notification Center.",
            f"Choose the style Alerts, or Persistent, in {_SETTINGS}.",
        )
    return None


def _show(notice: Notice) -> None:
    """osascript is always there, but takes no clicks."""
    if program := _notifier():
        options = {"-title": _as_text(notice.title), "-message": _as_text(notice.body)}
        if notice.reviews:
            options["-group"] = _group(notice)
            options["-execute"] = macos_click_command(notice.project, notice.terminal)
        if not _run([program, *(word for pair in options.items() for word in pair)]).returncode:
            return
    script = [word for line in _APPLESCRIPT for word in ("-e", line)]
    done = _run(["osascript", *script, "--", notice.title, notice.body])
    if done.returncode:
        raise EngrainError(f"osascript failed ({one_line(done.stderr) or f'exit status {done.returncode}'})")


def _notifier() -> str | None:
    homebrew = f"{os.environ.get('PATH', '')}:/opt/homebrew/bin:/usr/local/bin"
    return shutil.which("terminal-notifier", path=homebrew)


def _group(notice: Notice) -> str:
    return f"engrain {notice.project or 'all'}"


def _as_text(value: str) -> str:
    """terminal-notifier reads a value that starts with a bracket, a quote or a dash as something else."""
    return value if value[:1].isalnum() else f"\\{value}"


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "it did not answer")
    except OSError as error:
        return subprocess.CompletedProcess(command, 1, "", explain(error))

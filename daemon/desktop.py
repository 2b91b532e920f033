"""Showing notifications. This has a thread of its own, so a frozen desktop holds nothing else up."""

import asyncio
import html
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from engrain.core.errors import EngrainError, explain
from engrain.core.text import clip, one_line
from engrain.daemon.logs import log
from engrain.daemon.terminal import macos_click_command, open_review

if TYPE_CHECKING:
    from desktop_notifier.backends.dbus import DBusDesktopNotifier

_TIMEOUT_SECONDS = 8
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


@dataclass(frozen=True)
class Notice:
    title: str
    body: str
    project: Path | None  # What a click reviews; None is every project. It replaces its like on screen.
    terminal: str = ""
    reviews: bool = True  # False if there is nothing for a click to open.


class Desktop:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._dbus = _DBus()

    def show(self, notice: Notice | None) -> Future[str]:
        """Resolves to "" once it is shown, or else to the reason. None only asks whether one could be."""
        if not self._loop:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return asyncio.run_coroutine_threadsafe(self._show(notice), self._loop)

    async def _show(self, notice: Notice | None) -> str:
        try:
            if sys.platform != "darwin":
                await self._dbus.show(notice)
            elif notice:
                await asyncio.to_thread(show_on_macos, notice)
        except Exception as error:
            return explain(error)
        return ""


class _DBus:
    """desktop-notifier's Linux backend, used directly because we must close its connection ourselves."""

    def __init__(self) -> None:
        self._backend: DBusDesktopNotifier | None = None
        self._on_screen: dict[Path | None, str] = {}

    async def show(self, notice: Notice | None) -> None:
        if self._backend:
            with suppress(EngrainError):  # The bus may have restarted, which takes a new connection.
                return await self._attempt(notice)
        return await self._attempt(notice)

    async def _attempt(self, notice: Notice | None) -> None:
        self._backend = self._backend or _new_backend()
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await self._backend.get_capabilities()  # Unlike `send`, this raises.
                if notice:
                    await self._send(self._backend, notice)
        except Exception as error:
            # Left connected, each failure would keep a descriptor for good.
            with suppress(Exception):
                self._backend.bus.disconnect()
            self._backend, self._on_screen = None, {}
            reason = (
                "it did not answer" if isinstance(error, TimeoutError) else clip(one_line(str(error)), 120)
            )
            raise EngrainError(f"no notification server could be reached ({reason})") from None

    async def _send(self, backend: "DBusDesktopNotifier", notice: Notice) -> None:
        from desktop_notifier import Button, Notification

        def review() -> None:
            threading.Thread(target=_open_review, args=[notice], daemon=True).start()

        shown = asyncio.Event()
        notification = Notification(
            notice.title,
            html.escape(notice.body, quote=False),  # The body is markup; the title is not.
            buttons=(Button("Review", on_pressed=review),) if notice.reviews else (),
            on_clicked=review if notice.reviews else None,
            on_dispatched=shown.set,
        )
        earlier = self._on_screen.pop(notice.project, None) if notice.reviews else None
        if earlier in await backend.get_current_notifications():
            await backend.clear(earlier)
        await backend.send(notification)
        if not shown.is_set():
            raise EngrainError("it refused the notification")
        if notice.reviews:
            self._on_screen[notice.project] = notification.identifier


def _new_backend() -> "DBusDesktopNotifier":
    if not os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        usual = os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), "bus")
        if os.path.isabs(usual) and os.path.exists(usual):
            os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={usual}"
        elif not os.environ.get("DISPLAY"):
            raise EngrainError("there is no desktop session")
    from desktop_notifier.backends.dbus import DBusDesktopNotifier

    return DBusDesktopNotifier("engrain")


def _open_review(notice: Notice) -> None:
    try:
        open_review(notice.project, notice.terminal)
    except (EngrainError, OSError, subprocess.SubprocessError) as error:
        log.error("terminal failed", error=explain(error))
    else:
        log.info("review opened", project=notice.project)


def show_on_macos(notice: Notice) -> None:
    """desktop-notifier drops everything outside a signed app bundle. osascript works, but takes no clicks."""
    homebrew = f"{os.environ.get('PATH', '')}:/opt/homebrew/bin:/usr/local/bin"
    if program := shutil.which("terminal-notifier", path=homebrew):
        options = {
            "-title": _as_text(notice.title),
            "-message": _as_text(notice.body),
        }
        if notice.reviews:
            options["-group"] = f"engrain {notice.project or 'all'}"
            options["-execute"] = macos_click_command(notice.project, notice.terminal)
        if not _failure_of([program, *(word for pair in options.items() for word in pair)]):
            return
    script = [word for line in _APPLESCRIPT for word in ("-e", line)]
    if failure := _failure_of(["osascript", *script, "--", notice.title, notice.body]):
        raise EngrainError(f"osascript failed ({failure})")


def _as_text(value: str) -> str:
    """terminal-notifier reads a value that starts with a bracket, a quote or a dash as something else."""
    return value if value[:1].isalnum() else f"\\{value}"


def _failure_of(command: Sequence[str]) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return "it did not answer"
    except OSError as error:
        return explain(error)
    return (one_line(os.fsdecode(done.stderr)) or f"exit status {done.returncode}") if done.returncode else ""

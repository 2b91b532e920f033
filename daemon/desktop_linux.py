"""Notifications on Linux. A click is told only to the connection that sent the notification."""

import asyncio
import html
import os
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from engrain.core.errors import EngrainError, explain
from engrain.core.text import clip, one_line
from engrain.daemon.logs import log
from engrain.daemon.notices import Notice
from engrain.daemon.standing import Shown, Standing
from engrain.daemon.terminal import open_review

_TIMEOUT_SECONDS = 8
_NEVER_EXPIRES = 0


class LinuxScreen:
    """desktop-notifier's backend is used directly, because we must close its connection ourselves."""

    def __init__(self, standing: Standing) -> None:
        self._standing = standing
        self._backend: Any = None
        self._server = ""
        self._heard: dict[int, Shown] = {}  # What this connection sent, by number.
        self._clicks: set[asyncio.Task[None]] = set()  # The event loop holds its tasks weakly.

    def unheard(self) -> list[Shown]:
        """Those that an earlier daemon, or an earlier connection, sent."""
        return [shown for shown in self._standing.all() if self._heard.get(shown.number) != shown]

    async def show(self, notice: Notice | None) -> None:
        async with self._connected():
            if notice:
                await self._send(notice)

    async def withdraw(self, shown: Shown) -> None:
        self._standing.remove(shown)
        async with self._connected():
            await self._take_down(shown)

    async def renew(self, shown: Shown) -> None:
        """Only on the desktop that it was shown on. After a new login it would be a second reminder."""
        try:
            async with self._connected():
                if shown.server == self._server:
                    await self._send(shown.notice)
        finally:
            self._standing.remove(shown)

    async def close(self) -> None:
        if self._heard:
            async with self._connected():
                for shown in list(self._heard.values()):
                    await self._take_down(shown)

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                if not await self._has_same_server():
                    await self._connect()
                yield
        except Exception as error:
            if not self._backend:
                raise
            self._disconnect()
            reason = (
                "it did not answer" if isinstance(error, TimeoutError) else clip(one_line(str(error)), 120)
            )
            raise EngrainError(f"no notification server could be reached ({reason})") from None

    async def _has_same_server(self) -> bool:
        """Another has other abilities, and gives our numbers to other programs' notifications."""
        try:
            return bool(self._backend) and await _server_on(self._backend.bus) == self._server
        except Exception:  # The bus has restarted, or the server is gone.
            return False

    async def _connect(self) -> None:
        self._disconnect()
        self._backend = _new_backend()
        await self._backend.get_capabilities()  # This connects and, unlike `send`, raises.
        self._server = await _server_on(self._backend.bus)
        with suppress(AttributeError):  # Some old servers lack the signal.
            self._backend.interface.on_notification_closed(self._closed)

    def _disconnect(self) -> None:
        # Left connected, each failure would keep a descriptor for good.
        with suppress(Exception):
            self._backend.bus.disconnect()
        self._backend, self._heard = None, {}

    async def _send(self, notice: Notice) -> None:
        from desktop_notifier import Button, Notification

        def clicked() -> None:
            self._clicks.add(click := asyncio.create_task(self._review(notice)))
            click.add_done_callback(self._clicks.discard)

        takes_markup = "body-markup" in await self._backend.interface.call_get_capabilities()
        notification = Notification(
            notice.title,  # Never markup.
            html.escape(notice.body, quote=False) if takes_markup else notice.body,
            buttons=(Button("Review", on_pressed=clicked),) if notice.reviews else (),
            on_clicked=clicked if notice.reviews else None,
            timeout=_NEVER_EXPIRES,
        )
        if notice.reviews and (earlier := self._standing.get(notice.project)):
            await self._take_down(earlier)
        await self._backend.send(notification)
        # The library has no public way to the server's number, which the next daemon needs.
        numbers = self._backend._platform_to_interface_notification_identifier.inverse
        if notification.identifier not in numbers:
            raise EngrainError("it refused the notification")
        if notice.reviews:
            shown = Shown(notice, self._server, numbers[notification.identifier])
            self._heard[shown.number] = shown
            self._standing.add(shown)

    async def _take_down(self, shown: Shown) -> None:
        from dbus_fast import DBusError

        if shown.server == self._server:
            self._heard.pop(shown.number, None)
            with suppress(DBusError):  # It is closed already.
                await self._backend.interface.call_close_notification(shown.number)

    def _closed(self, number: int, _reason: int) -> None:
        if shown := self._heard.pop(number, None):
            self._standing.remove(shown)

    async def _review(self, notice: Notice) -> None:
        # Some servers leave it on the screen, where the library would ignore a second click.
        shown = self._standing.get(notice.project)
        with suppress(EngrainError):
            try:
                await asyncio.to_thread(open_review, notice.project, notice.terminal)
            except (EngrainError, OSError, subprocess.SubprocessError) as error:
                log.error("terminal failed", error=explain(error))
                await self.show(replace(notice, body=f"{explain(error)}\n{notice.body}", reviews=False))
            else:
                log.info("review opened", project=notice.project)
            if shown:
                await self.withdraw(shown)


def _new_backend() -> Any:
    if not os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        usual = os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), "bus")
        if os.path.isabs(usual) and os.path.exists(usual):
            os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={usual}"
        elif not os.environ.get("DISPLAY"):
            raise EngrainError("there is no desktop session")
    from desktop_notifier.backends.dbus import DBusDesktopNotifier

    return DBusDesktopNotifier("engrain")


async def _server_on(bus: Any) -> str:
    """Names one run of the notification server: no two buses, and no two connections to one, share a name."""
    from dbus_fast import Message

    async def ask(question: str, *about: str) -> str:
        to_the_bus = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
        reply = await bus.call(Message(*to_the_bus, question, signature="s" * len(about), body=list(about)))
        if reply.error_name:
            raise EngrainError(reply.body[0])
        return str(reply.body[0])

    return await ask("GetId") + await ask("GetNameOwner", "org.freedesktop.Notifications")

"""Showing notifications. This has a thread of its own, so a frozen desktop holds nothing else up."""

import asyncio
import sys
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path

from engrain.core.errors import explain
from engrain.daemon.desktop_linux import LinuxScreen
from engrain.daemon.desktop_macos import MacScreen
from engrain.daemon.notices import Notice
from engrain.daemon.standing import Shown, Standing

_CLOSING_SECONDS = 2


class Desktop:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._turn = asyncio.Lock()
        self._standing = Standing()
        self._screen = (MacScreen if sys.platform == "darwin" else LinuxScreen)(self._standing)
        self._tending: Future[str] | None = None

    def show(self, notice: Notice | None) -> Future[str]:
        """Resolves to "" once it is shown, or else to the reason. None only asks whether one could be."""
        return self._start(partial(self._screen.show, notice))

    def tend(self, awaits_review: Callable[[Path | None], bool], may_show: Callable[[], bool]) -> None:
        """Withdraw what leads to an empty review, and renew what can no longer be clicked."""
        if self._tending and not self._tending.done():
            return
        outdated = [shown for shown in self._standing.all() if not awaits_review(shown.notice.project)]
        renew = bool(self._screen.unheard()) and may_show()
        if outdated or renew:
            self._tending = self._start(partial(self._tend, outdated, renew))

    def close(self) -> None:
        """Take down what nobody would answer a click on. The next daemon shows it again."""
        if self._loop:
            wait([self._start(self._screen.close)], _CLOSING_SECONDS)

    async def _tend(self, outdated: Sequence[Shown], renew: bool) -> None:
        for shown in outdated:
            await self._screen.withdraw(shown)
        for shown in self._screen.unheard() if renew else ():
            await self._screen.renew(shown)

    def _start(self, work: Callable[[], Awaitable[None]]) -> Future[str]:
        async def in_turn() -> str:
            try:
                async with self._turn:
                    await work()
            except Exception as error:
                return explain(error)
            return ""

        if not self._loop:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return asyncio.run_coroutine_threadsafe(in_turn(), self._loop)

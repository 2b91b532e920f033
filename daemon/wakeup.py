"""How threads and signals wake the daemon's one working thread."""

import os
import select
import signal
from contextlib import suppress


class Wakeup:
    """A pipe, because unlike a threading.Event it is safe to use from a signal handler."""

    def __init__(self) -> None:
        self.stopping = False
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._writer, False)

    def stop_on_signals(self) -> None:
        # A signal may land on any thread; this makes it end the wait all the same.
        signal.set_wakeup_fd(self._writer, warn_on_full_buffer=False)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
                signal.signal(number, self._stop)

    def ring(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, b".")

    def wait(self, seconds: float) -> None:
        if select.select([self._reader], [], [], max(seconds, 0))[0]:
            os.read(self._reader, 1 << 16)

    def _stop(self, *_: object) -> None:
        self.stopping = True
        self.ring()

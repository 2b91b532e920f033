"""Waiting longer each time."""

import time
from dataclasses import dataclass


@dataclass
class Backoff:
    first: float  # Seconds.
    longest: float
    until: float = 0  # On the monotonic clock.
    _last: float = 0

    @property
    def waiting(self) -> bool:
        return time.monotonic() < self.until

    def lengthen(self) -> None:
        self._last = min(self._last * 2 or self.first, self.longest)
        self.until = time.monotonic() + self._last

    def reset(self) -> None:
        self.until = self._last = 0

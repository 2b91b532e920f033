"""What a check found, for `doctor`."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "note", "problem"]


@dataclass(frozen=True)
class Finding:
    area: str
    level: Level  # Only a problem makes the install unhealthy.
    message: str
    fix: str = ""

    @property
    def is_problem(self) -> bool:
        return self.level == "problem"

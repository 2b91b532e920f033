"""What a check found, for `doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    area: str
    level: Literal["ok", "note", "problem"]  # Only a problem makes the install unhealthy.
    message: str
    fix: str = ""

    @property
    def is_problem(self) -> bool:
        return self.level == "problem"

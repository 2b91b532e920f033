"""The notifications that still wait for the person. They are kept in a file, as they outlast the daemon."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.files import read_bytes, write_atomically
from engrain.daemon.notices import Notice


@dataclass(frozen=True)
class Shown:
    notice: Notice
    # On Linux, the run of the notification server that has it, and its number there.
    server: str = ""
    number: int = 0


class Standing:
    """One for each project, and one for all of them."""

    def __init__(self) -> None:
        self._file = Path(paths.data_dir(), "notifications.json")
        self._shown: dict[Path | None, Shown] = {}
        # Without the file, a notification only goes unrenewed. That is no reason to stop.
        with suppress(EngrainError, OSError, ValueError, TypeError, KeyError):
            stored = map(_shown, json.loads(read_bytes(self._file) or "[]"))
            self._shown = {shown.notice.project: shown for shown in stored}

    def all(self) -> list[Shown]:
        return list(self._shown.values())

    def get(self, project: Path | None) -> Shown | None:
        return self._shown.get(project)

    def add(self, shown: Shown) -> None:
        self._shown[shown.notice.project] = shown
        self._save()

    def remove(self, shown: Shown) -> None:
        if self.get(shown.notice.project) == shown:
            del self._shown[shown.notice.project]
            self._save()

    def _save(self) -> None:
        with suppress(OSError):
            if not self._shown:
                self._file.unlink()
            elif self._file.parent.is_dir():
                content = json.dumps(list(map(asdict, self.all())), default=str)
                write_atomically(self._file, content.encode(), new_mode=0o600)


def _shown(stored: dict[str, Any]) -> Shown:
    project = stored["notice"]["project"]
    notice = Notice(**stored["notice"] | {"project": None if project is None else Path(project)})
    return Shown(notice, stored["server"], stored["number"])

"""What is going wrong in the daemon: logged once, and kept where `status` finds it."""

from collections.abc import Iterable

from engrain.core.scrub import safe
from engrain.daemon.logs import log
from engrain.daemon.state import PROBLEMS
from engrain.db import facts
from engrain.db.engine import Database

NO_PROJECT = 0


class Problems:
    def __init__(self) -> None:
        self._current: dict[tuple[int, str], list[str]] = {}
        self.unpublished = True  # At first, so that what an earlier daemon left is cleared.

    def set(self, project_id: int, activity: str, messages: Iterable[str] = ()) -> None:
        """Replace what is known about one activity. No messages means that it works."""
        before = self._current.pop((project_id, activity), [])
        if current := [safe(message) for message in messages]:
            self._current[project_id, activity] = current
        self.unpublished |= current != before
        for message in current:
            if message not in before:
                log.warning("problem", activity=activity, message=message)

    def has(self, project_id: int, activity: str) -> bool:
        return (project_id, activity) in self._current

    def forget(self, project_id: int) -> None:
        for key in [key for key in self._current if key[0] == project_id]:
            self.set(*key)

    def publish(self, db: Database) -> None:
        if self.unpublished:
            pairs = [[key[0], message] for key, messages in self._current.items() for message in messages]
            with db.write() as connection:
                facts.put(connection, PROBLEMS, pairs or None)
            self.unpublished = False

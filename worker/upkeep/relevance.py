"""Whether the files that an observation is about are still what they were."""

import os
import re
from datetime import datetime
from pathlib import Path

from engrain.core.clock import iso
from engrain.core.errors import EngrainError
from engrain.core.git import git
from engrain.core.model import Observation

_MOSTLY = 0.5
_LINE_NUMBER = re.compile(r"(?::\d{1,7}){1,2}$|#L\d{1,7}$")


class FileHistory:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._commits: dict[datetime, str] = {}
        self._rewritten: dict[tuple[str, str], bool] = {}

    def why_irrelevant(self, observation: Observation) -> str | None:
        """A reason, if every file that it names is gone or mostly rewritten."""
        paths = [
            Path(os.path.normpath(self._root / _LINE_NUMBER.sub("", name))) for name in observation.files
        ]
        # Of a file elsewhere, or of a pattern, nothing can be said.
        if not paths or any(not path.is_relative_to(self._root) or "*" in str(path) for path in paths):
            return None
        present = [path for path in paths if os.path.lexists(path)]
        if not present:
            return "its files are gone"
        if all(self._was_rewritten(str(path.relative_to(self._root)), observation.time) for path in present):
            return "its files were mostly rewritten since"
        return None

    def _was_rewritten(self, name: str, since: datetime) -> bool:
        try:
            if since not in self._commits:
                self._commits[since] = git(
                    self._root, "rev-list", "-1", f"--before={iso(since)}", "HEAD"
                ).strip()
            key = (self._commits[since], name)
            if key not in self._rewritten:
                self._rewritten[key] = bool(key[0]) and self._share_removed(*key) > _MOSTLY
        except EngrainError:  # No repository, no commit yet, or the file was not in it.
            return False
        return self._rewritten[key]

    def _share_removed(self, commit: str, name: str) -> float:
        change = git(self._root, "diff", "--numstat", "-w", commit, "HEAD", "--", f":(literal){name}").split(
            "\t"
        )
        if len(change) != 3 or not change[1].isdigit():
            return 0
        return int(change[1]) / max(git(self._root, "show", f"{commit}:./{name}").count("\n"), 1)

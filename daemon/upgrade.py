"""Noticing that engrain was upgraded under a running daemon."""

import subprocess
import sys

from engrain.daemon.backoff import Backoff
from engrain.daemon.installation import code_folder, code_stamp, installed_version
from engrain.daemon.logs import log


class RunningCode:
    def __init__(self) -> None:
        self.folder = code_folder()
        self.version, self.stamp = self._installed()
        self._retry = Backoff(first=1, longest=900)

    def has_successor(self) -> bool:
        """Whether other code is installed, and whole. Halfway through an upgrade, the old is safer."""
        installed = self._installed()
        if installed == (self.version, self.stamp) or self._retry.waiting:
            return False
        try:
            trial = [sys.executable, "-P", "-c", "import engrain.daemon.main"]
            subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=60)
        except (OSError, subprocess.SubprocessError):
            log.warning("the installed version does not start; carrying on with the old one")
            self._retry.lengthen()
            return False
        return self._installed() == installed

    def _installed(self) -> tuple[str, str]:
        return installed_version(), code_stamp(self.folder)

"""What the daemon costs while an agent works, with a long history behind it. Linux only.

Each case runs for a minute at the default settings, so one sweep is in it. The daemon's workers count too.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from harness import CHECKOUT, installed, report, sandbox
from running import enable, footprint, settle

sys.path.append(str(CHECKOUT / "tests"))

from engrain.core import clock
from support.reading import reader
from support.transcripts import TIME, Claude, Codex, Copilot, Cursor, Gemini, OpenCode, open_opencode

SECONDS = 60


def main() -> None:
    for client in (Claude, Codex, Gemini, Copilot, Cursor, OpenCode):
        report(f"Following {client.__name__}, 3,000 old sessions", _percent(client, 3000), "%", 1)
    report("Following Claude, 30 old sessions", _percent(Claude, 30), "%", 1)
    for client in (Claude, Codex):
        report(
            f"Following {client.__name__}, 50 projects, 4,000 sessions", _percent(client, 4000, 50), "%", 2
        )
    report("Following Claude, 3,000 old sessions, eventful", _percent(Claude, 3000, eventful=True), "%", 1)


def _percent(
    client: Callable[[Path], Any], sessions: int, projects: int = 1, eventful: bool = False
) -> float:
    """An `eventful` minute has deep reading on, and six new sessions that each store an observation."""
    with sandbox() as shop, closing(open_opencode()), reader() as model:
        folders = [shop, *(shop.with_name(f"shop{number}") for number in range(1, projects))]
        for folder in folders:
            subprocess.run(["git", "init", "-q", folder], check=True)
        for number in range(sessions):
            # A model would read finished sessions. As these are, they stay unread, which costs most to count.
            old = client(folders[number % projects]).at(clock.iso(clock.now()) if eventful else TIME)
            old.typed("fix the cart")
            for path in (old.path, old.path.parent) if old.path.is_file() else ():
                os.utime(path, (0, time.time() - 86_400))
        enable(folders)
        if eventful:
            model.configure()
            subprocess.run(["engrain", "enable", "--deep"], check=True, capture_output=True)
        live = client(shop).at(clock.iso(clock.now())).typed("fix the totals")
        with subprocess.Popen([installed() / "engrain", "daemon"]) as daemon:
            try:
                settle(daemon.pid)
                before, started = _cpu(daemon.pid), time.monotonic()
                for number in count():
                    if eventful and number % 40 == 0:
                        live = client(shop).at(clock.iso(clock.now()))
                        live.ran(f"tool{number} run", f"bash: tool{number}: command not found", 127)
                    live.said(
                        "The totals are rounded twice, once for each line and once for the order. " * 20
                    )
                    time.sleep(max(0, started + (number + 1) / 4 - time.monotonic()))
                    if (passed := time.monotonic() - started) >= SECONDS:
                        break
                return 100 * (_cpu(daemon.pid) - before) / passed
            finally:
                daemon.terminate()


def _cpu(pid: int) -> float:
    of_workers = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    return footprint(pid).cpu + sum(map(int, of_workers)) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    main()

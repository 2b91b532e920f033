"""What the benchmarks of a running daemon share. Linux only."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import installed

_ENABLE = """
import sys
from pathlib import Path
from engrain.core import clock
from engrain.core.model import Project
from engrain.db.engine import open_database
from engrain.worker.projects import enable
db = open_database()
for path in sys.argv[1:]:
    enable(db, Project(Path(path)), clock.now(), transcripts=True)
"""


@dataclass(frozen=True)
class Footprint:
    mb: float
    descriptors: int
    threads: int
    cpu: float  # Seconds so far.


def enable(projects: list[Path]) -> None:
    subprocess.run([installed() / "python", "-c", _ENABLE, *projects], check=True)


def settle(pid: int) -> None:
    """Wait until the daemon has had no worker, and next to no work, for three seconds."""

    def is_at_rest() -> bool:
        before = footprint(pid).cpu
        time.sleep(3)
        workers = Path(f"/proc/{pid}/task/{pid}/children").read_text()
        return not workers and footprint(pid).cpu - before < 0.01

    wait(is_at_rest)


def wait(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The daemon did not catch up.")
        time.sleep(0.002)


def footprint(pid: int) -> Footprint:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    process_clock = (~pid << 3) | 2  # What clock_getcpuclockid gives; /proc counts only whole 10 ms ticks.
    return Footprint(
        mb=int(status["VmRSS"].split()[0]) / 1024,
        descriptors=len(os.listdir(f"/proc/{pid}/fd")),
        threads=int(status["Threads"]),
        cpu=time.clock_gettime(process_clock),
    )

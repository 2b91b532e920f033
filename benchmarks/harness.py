"""What the benchmarks share: a throwaway home, timing, and one way to print a result."""

import atexit
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Cost:
    cpu: float  # Seconds.
    wall: float
    peak_mb: float


@contextmanager
def sandbox() -> Iterator[Path]:
    """Switch to an environment built from nothing, and yield an empty git repository."""
    bin_dir = installed()
    outside, folder = dict(os.environ), Path.cwd()
    with tempfile.TemporaryDirectory(prefix="engrain-bench-") as temporary:
        top = Path(temporary).resolve()
        (top / "home").mkdir()
        (top / "home/.gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
        os.environ.clear()
        os.environ.update(
            HOME=str(top / "home"),
            ENGRAIN_HOME=str(top / "state"),
            PATH=f"{bin_dir}:/usr/bin:/bin",
            LANG="C.UTF-8",
        )
        try:
            subprocess.run(["git", "init", "-q", top / "shop"], check=True)
            os.chdir(top / "shop")
            yield top / "shop"
        finally:
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(outside)


@cache
def installed() -> Path:
    """The `bin` folder of a real install of the checkout. An editable one starts three times slower."""
    top = Path(tempfile.mkdtemp(prefix="engrain-install-"))
    atexit.register(shutil.rmtree, top, ignore_errors=True)
    unwanted = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "tests", "__pycache__")
    shutil.copytree(CHECKOUT, top / "source", ignore=unwanted)
    uv = CHECKOUT / ".tools/bin/uv"
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, top / "venv"], check=True)
    install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", top / "venv", top / "source"]
    subprocess.run(install, check=True)
    return top / "venv/bin"


def run(command: Sequence[str | Path], stdin: bytes = b"") -> Cost:
    """Run a command that must succeed."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
        source.write(stdin)
        source.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"{command} exited {process.returncode}: {errors.read().decode()}")
    peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Cost(usage.ru_utime + usage.ru_stime, wall, peak_mb)


def startup_ratio(command: Sequence[str | Path], stdin: bytes = b"", times: int = 21) -> float:
    """Median CPU time of `command` over that of `python -I -S -c pass`, run in turns."""
    bare: list[str | Path] = [installed() / "python", "-I", "-S", "-c", "pass"]
    pairs = [(run(command, stdin).cpu, run(bare).cpu) for _ in range(times)]
    return statistics.median(own for own, _ in pairs) / statistics.median(base for _, base in pairs)


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def report(name: str, value: float, unit: str, at_most: float) -> None:
    verdict = "ok" if value <= at_most else "MISSED"
    print(f"{name:<58} {value:>8.2f} {unit:<3} goal {at_most:g} {unit:<3} {verdict}", flush=True)

"""The daemon's footprint when idle and under load, and how soon an append is stored. Linux only."""

import json
import os
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness import installed, report, sandbox
from running import enable, footprint, settle, wait

IDLE_SECONDS = 120  # Two sweeps, at the default setting.
EVENTS = 100_000


def main() -> None:
    with sandbox() as shop, _daemon([shop]) as pid:
        _report_idle(pid, "1 project", most_mb=54)
        _report_first_candidate(shop)
        _report_latency(shop, "1 project")
        _report_growth(pid, shop)
    with sandbox() as shop:
        others = [shop.with_name(f"shop{number}") for number in range(199)]
        for path in others:
            subprocess.run(["git", "init", "-q", path], check=True)
        with _daemon([shop, *others]) as pid:
            _report_idle(pid, "200 projects", most_mb=80)
            _report_latency(shop, "200 projects")


def _report_idle(pid: int, name: str, most_mb: int) -> None:
    before = footprint(pid)
    time.sleep(IDLE_SECONDS)
    after = footprint(pid)
    report(f"Idle daemon, {name}: memory ({after.threads} threads)", after.mb, "MB", most_mb)
    report(f"Idle daemon, {name}: CPU", 100 * (after.cpu - before.cpu) / IDLE_SECONDS, "%", 0.1)


def _report_latency(shop: Path, name: str) -> None:
    waits = []
    for number in range(200):
        time.sleep(number % 10 / 100)
        wanted, started = _last_row() + 1, time.perf_counter()
        _append(shop, number)
        _wait_for_row(wanted)
        waits.append(1000 * (time.perf_counter() - started))
    report(f"Append to stored row, {name}: 95%", statistics.quantiles(waits, n=20)[-1], "ms", 250)


def _report_first_candidate(shop: Path) -> None:
    ready = "SELECT count(*) FROM candidates WHERE state = 'ready'"
    before = _query(ready)
    for number in range(10):
        _append(shop, number, missing="pip")
    started = time.perf_counter()
    wait(lambda: _query(ready) > before)
    report("Tenth entry to ready candidate", time.perf_counter() - started, "s", 5)


def _report_growth(pid: int, shop: Path) -> None:
    """The first events fill caches of a fixed size, so growth is counted from after those."""
    footprints = []
    for count in (EVENTS // 2, EVENTS):
        wanted = _last_row() + count
        for number in range(count):
            _append(shop, number)
            if number % 20 == 0:
                time.sleep(0.01)  # Slowly enough for the daemon, not a worker, to do the reading.
        _wait_for_row(wanted)
        settle(pid)
        footprints.append(footprint(pid))
    before, after = footprints
    report(f"After {EVENTS:,} events: memory", after.mb, "MB", 60)
    report(f"Growth over {EVENTS:,} events: memory", after.mb - before.mb, "MB", 1)
    report(f"Growth over {EVENTS:,} events: descriptors", after.descriptors - before.descriptors, "", 0)
    report(f"Growth over {EVENTS:,} events: threads", after.threads - before.threads, "", 0)


@contextmanager
def _daemon(projects: list[Path]) -> Iterator[int]:
    """A daemon with default settings that has read, consolidated and tried to notify, and is now at rest."""
    enable(projects)
    for project in projects:
        (project / ".claude").mkdir()
    for number in range(10):
        _append(projects[0], number)
    # No bus listens there, but trying it loads the notification libraries.
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={Path.home()}/no-bus"
    with subprocess.Popen([installed() / "engrain", "daemon"]) as process:
        try:
            _wait_for_row(10)
            settle(process.pid)
            yield process.pid
        finally:
            process.terminate()


def _append(shop: Path, number: int, missing: str = "python") -> None:
    entry = {
        "command": f"{missing} job{number}.py",
        "error": f"bash: {missing}: command not found",
        "resolution": f"{missing}3 job{number}.py",
        "session": f"s{number % 500}",
    }
    with (shop / ".engrain/queue.jsonl").open("a") as queue:
        queue.write(json.dumps(entry) + "\n")


def _last_row() -> int:
    return _query("SELECT coalesce(max(id), 0) FROM observations")


def _query(sql: str) -> int:
    with closing(sqlite3.connect(Path(os.environ["ENGRAIN_HOME"], "engrain.db"), timeout=60)) as connection:
        return int(connection.execute(sql).fetchone()[0])


def _wait_for_row(number: int) -> None:
    wait(lambda: _last_row() >= number)


if __name__ == "__main__":
    main()

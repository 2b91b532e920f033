"""Starting worker processes, one at a time. A job that fails waits longer each time; the others go on."""

import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from engrain.daemon.backoff import Backoff
from engrain.daemon.logs import log
from engrain.daemon.problems import NO_PROJECT, Problems
from engrain.daemon.worker import GRACE_SECONDS, Work

_LONGEST_JOB_SECONDS = 3600
_DOING = {
    Work.MIGRATE: "Migrating the database",
    Work.COLLECT: "Reading",
    Work.CONSOLIDATE: "Consolidating",
    Work.DAILY: "The daily backup and pruning",
    Work.MODEL: "Asking the model about",
}


@dataclass(frozen=True)
class Job:
    work: Work
    project_id: int = NO_PROJECT
    project_path: str = field(default="", compare=False)


class WorkerProcess:
    def __init__(self, job: Job, on_exit: Callable[[], None] = lambda: None) -> None:
        self.job, self.started, self.done = job, time.monotonic(), False
        self._output: deque[bytes] = deque(maxlen=40)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "engrain.daemon.worker", job.work, str(job.project_id)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C reaches the daemon alone, and the whole group can be ended.
        )
        self._reader = threading.Thread(target=self._read, args=[on_exit], daemon=True)
        self._reader.start()

    def kill(self) -> None:
        """A worker that is asking an agent's CLI needs a moment to end that too."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self._process.returncode is None:
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(self._process.pid, number)
                    self._process.wait(GRACE_SECONDS)

    def report(self) -> dict[str, Any]:
        """Wait for the end. The report has an "error" if the job was not done."""
        status = self._process.wait()
        self._reader.join(timeout=1)
        assert self._process.stdin
        self._process.stdin.close()
        lines = list(self._output)
        for line in reversed(lines) if status >= 0 else ():
            with suppress(ValueError):
                if isinstance(report := json.loads(line), dict):
                    return report
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return {"error": f"The worker {how}.", "exception": b"".join(lines).decode(errors="replace")}

    def _read(self, on_exit: Callable[[], None]) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            self._output.extend(output)
        self.done = True
        on_exit()


class Runner:
    def __init__(
        self, problems: Problems, wake: Callable[[], None], longest_seconds: float = _LONGEST_JOB_SECONDS
    ) -> None:
        self._problems, self._wake, self._longest_seconds = problems, wake, longest_seconds
        self._wanted: dict[Job, bool] = {}  # In order of arrival.
        self._backoffs: dict[Job, Backoff] = {}
        self._rests: dict[Job, Backoff] = {}  # For jobs that are needed again as soon as they are done.
        self._worker: WorkerProcess | None = None

    def want(self, job: Job) -> None:
        if not self._is_running(job):
            self._wanted[job] = True

    def withdraw(self, job: Job) -> None:
        """The job is not needed, so its earlier failures no longer matter."""
        self._wanted.pop(job, None)
        if not self._is_running(job):
            self._rests.pop(job, None)
            if self._backoffs.pop(job, None):
                self._problems.set(job.project_id, job.work)

    def request(self, job: Job, due: bool) -> None:
        (self.want if due else self.withdraw)(job)

    def cancel(self, project_id: int) -> None:
        if self.is_working_on(project_id):
            self.close()
        for work in Work:
            self.withdraw(Job(work, project_id))

    def is_working_on(self, project_id: int) -> bool:
        return self._worker is not None and self._worker.job.project_id == project_id

    def retry_now(self) -> None:
        for backoff in self._backoffs.values():
            backoff.reset()

    def finished(self) -> Job | None:
        """The job that has just ended, well or badly, if one has."""
        worker = self._worker
        if worker and time.monotonic() - worker.started > self._longest_seconds:
            worker.kill()
        if not worker or not worker.done:
            return None
        self._worker = None
        self._record(worker.job, worker.report(), time.monotonic() - worker.started)
        return worker.job

    def start_next(self) -> float:
        """Start a worker if one is needed. Returns when to call again, on the monotonic clock."""
        if self._worker:
            return math.inf
        pauses = self._rests | self._backoffs
        waits = {job: pauses[job].until if job in pauses else 0 for job in self._wanted}
        ready = [job for job, until in waits.items() if until <= time.monotonic()]
        if not ready:
            return min(waits.values(), default=math.inf)
        job = min(ready, key=lambda job: job.work is Work.DAILY)
        del self._wanted[job]
        try:
            self._worker = WorkerProcess(job, self._wake)
        except OSError as error:
            self._record(job, {"error": f"The worker did not start: {error}."}, 0)
            self.want(job)
            return 0
        return math.inf

    def close(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker.report()
            self._worker = None

    def _is_running(self, job: Job) -> bool:
        return self._worker is not None and self._worker.job == job

    def _record(self, job: Job, report: dict[str, Any], seconds: float) -> None:
        about = {"job": job.work, "project": job.project_path, "seconds": round(seconds, 2), **report}
        about = {name: value for name, value in about.items() if value != ""}
        if "error" not in report:
            log.info("job done", **about)
            self._backoffs.pop(job, None)
            self._rests.setdefault(job, Backoff(first=0.25, longest=10)).lengthen()
            self._problems.set(job.project_id, job.work)
            return
        log.error("job failed", **about)
        self._backoffs.setdefault(job, Backoff(first=2, longest=900)).lengthen()
        doing = f"{_DOING[job.work]} {job.project_path}".strip()
        self._problems.set(job.project_id, job.work, [f"{doing} failed: {report['error']}"])

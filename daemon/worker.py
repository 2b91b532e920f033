"""The short-lived process that does one heavy job for the daemon: `python -m engrain.daemon.worker JOB ID`.

It prints a JSON report as its last line, and ends as soon as its standard input closes.
"""

import json
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import closing
from enum import StrEnum
from typing import Any

from engrain.core import clock
from engrain.core.errors import EngrainError, explain
from engrain.core.model import Project
from engrain.core.settings import Settings, load_settings
from engrain.db import observations
from engrain.db.engine import Database, open_database
from engrain.worker import jobs
from engrain.worker.model_work import model_work_is_due, run_model_work
from engrain.worker.projects import as_stored

GRACE_SECONDS = 2  # Between SIGTERM and SIGKILL.
_NICENESS = 5


class Work(StrEnum):
    MIGRATE = "migrate"
    COLLECT = "collect"
    CONSOLIDATE = "consolidate"
    DAILY = "daily"
    MODEL = "model"


def main() -> int:
    threading.Thread(target=_end_with_daemon, daemon=True).start()
    os.nice(_NICENESS)
    try:
        report = _do(Work(sys.argv[1]), int(sys.argv[2]))
    except (EngrainError, OSError) as error:
        report = {"error": explain(error)}
    except Exception as error:
        report = {"error": explain(error), "exception": traceback.format_exc()}
    print(f"\n{json.dumps(report)}")
    return 1 if "error" in report else 0


def _do(work: Work, project_id: int) -> dict[str, Any]:
    with closing(open_database()) as db:
        if work is Work.MIGRATE:
            return {}
        settings = load_settings()
        if work is Work.DAILY:
            jobs.run_daily(db, settings, clock.now())
            return {}
        project = as_stored(db, project_id)
        if not project.enabled:
            return {}
        if work is Work.CONSOLIDATE:
            jobs.run_project(db, project, settings)
            return {}
        if work is Work.MODEL:
            return _ask_model(db, project, settings)
        read = jobs.collect(db, project, settings)
        # A large file that cannot be read stays unread; as a failure, it is tried less and less often.
        return {"error": read.problems[0]} if read.problems and not read.stored else {"stored": read.stored}


def _ask_model(db: Database, project: Project, settings: Settings) -> dict[str, Any]:
    # An agent's CLI runs in a process group of its own, which only unwinding the call ends.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    if project.reads_deeply(settings.assist):
        jobs.collect(db, project, settings)
        with db.read() as connection:
            has_news = project.id in observations.new_by_project(connection)
        if has_news:
            jobs.run_consolidation(db, project, settings)
    work = run_model_work(db, project, settings)
    if not work.failure:
        return {"sessions": work.sessions}
    # A cap or a failed call brings its own pause. What failed before any call has to back off as a fault.
    is_fault = model_work_is_due(db, project, settings, clock.now())
    return {"sessions": work.sessions, "error" if is_fault else "stopped": str(work.failure)}


def _end_with_daemon() -> None:
    """The pipe closes however the daemon dies. Programs that the job started end with it."""
    while os.read(0, 1024):
        pass
    for number in (signal.SIGTERM, signal.SIGKILL):
        os.kill(0 if os.getpgrp() == os.getpid() else os.getpid(), number)
        time.sleep(GRACE_SECONDS)


if __name__ == "__main__":
    sys.exit(main())

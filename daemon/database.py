"""Opening the database without bringing Alembic into the daemon's memory."""

from contextlib import closing
from pathlib import Path

from engrain.core import paths
from engrain.core.errors import DamagedError
from engrain.daemon.logs import log
from engrain.daemon.runner import Job, WorkerProcess
from engrain.daemon.worker import Work
from engrain.db.engine import Database, head_revision, open_database


def open_migrated() -> Database:
    if not _is_current(Path(paths.database_file())):
        WorkerProcess(Job(Work.MIGRATE)).report()
    return open_database()  # If the worker failed, this says why.


def _is_current(path: Path) -> bool:
    try:
        with closing(Database(path)) as db:
            return db.revision() == head_revision()
    except FileNotFoundError:
        return False
    except DamagedError as error:
        log.error("database damaged", error=str(error))
        return False

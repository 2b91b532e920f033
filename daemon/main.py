"""Starting and stopping the daemon: one instance, in the foreground."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from engrain.core import clock, paths
from engrain.core.errors import BusyError, EngrainError, explain
from engrain.core.files import private_dir
from engrain.core.locks import file_lock
from engrain.core.settings import Settings, load_settings
from engrain.daemon.database import open_migrated
from engrain.daemon.desktop import Desktop
from engrain.daemon.installation import become_daemon, passed_environment
from engrain.daemon.logs import log, start_logging
from engrain.daemon.loop import Daemon, Ending
from engrain.daemon.state import daemon_state, lock_file
from engrain.daemon.supervisor import tell_systemd
from engrain.daemon.upgrade import RunningCode
from engrain.daemon.wakeup import Wakeup

_REOPEN_SECONDS = 1


def run() -> None:
    """Run until SIGTERM or SIGINT."""
    start_logging()
    try:
        with closing(Desktop()) as desktop:
            ending = _serve(load_settings(), desktop)
    except (EngrainError, OSError) as error:
        log.error("cannot run", error=explain(error))
        raise
    if ending is Ending.UPGRADED:
        log.info("restarting after an upgrade")
        become_daemon()
    log.info("stopped")


def _serve(settings: Settings, desktop: Desktop) -> Ending:
    wakeup, code = Wakeup(), RunningCode()
    wakeup.stop_on_signals()
    os.environ.update(passed_environment())  # Makes relative folders absolute.
    os.chdir("/")  # So that the folder that it was started in can be deleted or unmounted.
    while not wakeup.stopping:
        # The lock is taken anew each time: it may have been deleted along with the database.
        with _only_instance(code), closing(open_migrated()) as db:
            daemon = Daemon(db, settings, wakeup, desktop, code)
            log.info("started", version=code.version, pid=os.getpid())
            tell_systemd("READY=1")
            ending, settings = daemon.run(), daemon.settings
            if ending is Ending.UPGRADED and not wakeup.stopping:
                return ending
            if ending is Ending.DATABASE_CHANGED:
                log.warning("the database was replaced; opening it again")
                time.sleep(_REOPEN_SECONDS)  # Let whoever is deleting or restoring it finish.
    return Ending.STOPPED


@contextmanager
def _only_instance(code: RunningCode) -> Iterator[None]:
    private_dir(Path(paths.data_dir()))
    with ExitStack() as held:
        try:
            # It waits a moment, because `status` takes the lock too, to see whether it is free.
            descriptor = held.enter_context(file_lock(lock_file(), timeout=0.5))
        except BusyError:
            raise EngrainError(
                f"The daemon is already running (pid {daemon_state().pid}).",
                "Stop that one first; if it is the service, with `engrain service stop`.",
            ) from None
        about = {"pid": os.getpid(), "version": code.version, "code": code.folder, "stamp": code.stamp}
        os.ftruncate(descriptor, 0)
        os.write(descriptor, json.dumps(about | {"started_at": clock.iso(clock.now())}).encode())
        yield

"""The daemon as a service of the user's session: installed, started and stopped."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.files import private_dir, read_bytes, write_atomically
from engrain.core.settings import load_settings
from engrain.daemon.installation import engrain_command, passed_environment
from engrain.daemon.managers import manager
from engrain.daemon.state import daemon_state


@dataclass(frozen=True)
class ServiceState:
    installed: bool
    path: Path  # The unit or the plist, whether it exists or not.
    manager: str
    active: bool | None = None  # What the manager says, if it was asked.


def service_state(*, ask_manager: bool = False) -> ServiceState:
    system = manager()
    installed = system.path().is_file()
    active = system.is_active() if installed and ask_manager else None
    return ServiceState(installed, system.path(), system.name, active)


def planned_files() -> list[Path]:
    """What `install` writes outside engrain's own folders."""
    return [manager().path()]


def install() -> ServiceState:
    """Write the service and start it. Repeating this renews it; a failure leaves things as they were."""
    system = manager()
    _require_startable()
    before = read_bytes(system.path())
    if before is not None:
        system.stop()
    write_atomically(system.path(), system.render([*engrain_command(), "daemon"], passed_environment()))
    try:
        system.register()
        system.start()
    except EngrainError:
        if before is None:
            with suppress(EngrainError):
                uninstall()
        else:
            write_atomically(system.path(), before)
        raise
    _await_daemon(running=True)
    return service_state()


def uninstall() -> bool:
    """Stop the service and remove it. The data stays. False if there was none."""
    system = manager()
    if not system.path().is_file():
        return False
    try:
        system.stop()
        system.unregister()
    except EngrainError:
        # With no manager to reach and nothing running, the file is all that there is to remove.
        if daemon_state().running:
            raise
    system.path().unlink()
    with suppress(EngrainError):
        system.forget()
    return True


def start() -> None:
    _require_installed()
    _require_startable()
    manager().start()
    _await_daemon(running=True)


def stop() -> None:
    """Stop the service until the next `start` or login."""
    _require_installed()
    system = manager()
    was_active = system.is_active()
    system.stop()
    if was_active:
        _await_daemon(running=False)


def restart() -> None:
    _require_installed()
    _require_startable()
    stop()
    start()


def _require_installed() -> None:
    if not service_state().installed:
        raise EngrainError("The service is not installed.", "Run `engrain service install`.")


def _require_startable() -> None:
    """Say here, in the terminal, what would otherwise only make the service fail in the background."""
    load_settings()
    private_dir(Path(paths.log_dir()))
    daemon = daemon_state()
    if daemon.running and not service_state(ask_manager=True).active:
        raise EngrainError(
            f"A daemon is already running outside the service (pid {daemon.pid}).", "Stop it first."
        )


def _await_daemon(running: bool) -> None:
    """systemctl returns once the daemon is ready or gone. launchctl does not wait, so give it a moment."""
    deadline = time.monotonic() + (0 if manager().name == "systemd" else 5)
    while daemon_state().running != running and time.monotonic() < deadline:
        time.sleep(0.05)

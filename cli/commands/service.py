"""`daemon`, `service` and `snooze`."""

import json
from contextlib import closing, suppress
from typing import Annotated

import typer

from engrain.cli.options import JsonOption
from engrain.cli.output import note, print_json, say, short_path
from engrain.core import clock, paths


def register(app: typer.Typer) -> None:
    service = typer.Typer(help="Install and control the background service.", no_args_is_help=True)
    for command in (install, uninstall, start, stop, restart, logs):
        service.command()(command)
    app.command()(daemon)
    app.add_typer(service, name="service")
    app.command()(snooze)


def daemon() -> None:
    """Run the daemon in the foreground, until Ctrl-C."""
    from engrain.core.settings import load_settings
    from engrain.daemon.installation import become_daemon

    load_settings()
    become_daemon()  # Staying in this process would keep 10 MB of command-line libraries for good.


def install(as_json: JsonOption = False) -> None:
    """Start the daemon now and at every login."""
    from engrain.daemon import service

    written = service.install().path
    _report(as_json, f"Wrote {short_path(written)}.\nThe service is started, and starts at every login.")


def uninstall(as_json: JsonOption = False) -> None:
    """Stop the service and remove it. Your data stays."""
    from engrain.daemon import service

    removed = service.uninstall()
    done = f"Removed the service. Your data stays in {paths.data_dir()}."
    _report(as_json, done if removed else "The service is not installed.")


def start(as_json: JsonOption = False) -> None:
    """Start the installed service."""
    from engrain.daemon import service

    service.start()
    _report(as_json, "The service is started.")


def stop(as_json: JsonOption = False) -> None:
    """Stop the service until it is started or you next log in."""
    from engrain.daemon import service

    service.stop()
    _report(as_json, "The service is stopped until `engrain service start` or your next login.")


def restart(as_json: JsonOption = False) -> None:
    """Stop the service and start it again."""
    from engrain.daemon import service

    service.restart()
    _report(as_json, "The service is restarted.")


def logs(
    lines: Annotated[
        int, typer.Option("--lines", "-n", min=0, max=1_000_000, metavar="N", help="How many events to show.")
    ] = 50,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep showing new events.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show the daemon's log."""
    from engrain.daemon import logfile

    if follow:
        with suppress(KeyboardInterrupt):
            for event in logfile.follow(lines):
                print(json.dumps(event) if as_json else logfile.readable(event), flush=True)
    elif as_json:
        print_json(logfile.last_events(lines))
    elif not logfile.log_file().exists():
        note(f"There is no log at {logfile.log_file()}: the daemon has not run yet.")
    else:
        for event in logfile.last_events(lines):
            say(logfile.readable(event))


def snooze(
    duration: Annotated[
        str, typer.Argument(metavar="DURATION", help="Such as 30m, 2h, 1d or 1w. `off` ends the snooze.")
    ] = "1h",
    as_json: JsonOption = False,
) -> None:
    """Pause notifications. Collecting goes on."""
    from engrain.daemon.snooze import parse_duration, snooze_until
    from engrain.db.engine import open_database

    try:
        span = parse_duration(duration)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="DURATION") from None
    until = clock.now() + span if span else None
    with closing(open_database()) as db:
        snooze_until(db, until)
    if as_json:
        print_json({"snoozed": until is not None, "until": until})
    elif until:
        say(f"No notifications until {until.astimezone():%Y-%m-%d %H:%M}. `engrain snooze off` ends this.")
    else:
        say("The snooze is over.")


def _report(as_json: bool, text: str) -> None:
    from engrain.daemon.service import service_state
    from engrain.daemon.state import daemon_state

    if not as_json:
        say(text)
        return
    service, running = service_state(), daemon_state()
    about = {"installed": service.installed, "path": service.path, "manager": service.manager}
    print_json(about | {"running": running.running, "pid": running.pid})

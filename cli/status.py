"""`engrain status`: a few aligned rows, and problems only when there are some. It changes nothing."""

from datetime import datetime
from pathlib import Path

from engrain.cli.context import Context, open_context
from engrain.cli.output import print_json, relative_time, say, short_path, wrapped
from engrain.core import paths
from engrain.core.errors import DamagedError
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.daemon.service import service_state
from engrain.daemon.state import DaemonState, daemon_problems, daemon_state, notification_state
from engrain.db import backups
from engrain.worker.health import Health, project_health
from engrain.worker.model import ledger
from engrain.worker.rulebook import current_rules


def show_status(folder: Path | None, as_json: bool) -> bool:
    """Returns whether all is well."""
    daemon, installed = daemon_state(), service_state().installed
    database = Path(paths.database_file())
    problems = []
    if installed and not daemon.running:
        problems.append("The service is installed but not running. Run `engrain service start`.")
    if backups.damaged_files(database):
        problems.append(f"A damaged database was set aside. {backups.restore_advice(database)}")
    try:
        context = open_context(folder, read_only=True, gone_is_fine=True)
        rows = [(p, project_health(context.db, p, context.settings, context.now)) for p in context.watched]
    except DamagedError as error:
        if as_json:
            print_json(
                {"daemon": vars(daemon), "notifications": None, "projects": [], "problems": [str(error)]}
            )
        else:
            say(f"Problem: {error}")
        return False
    notifications = notification_state(context.db, context.settings, context.now)
    problems += [problem for _, health in rows for problem in health.problems]
    problems += [problem for problem in daemon_problems(context.db) if problem not in problems]
    warnings = [warning for _, health in rows for warning in health.warnings]
    assist, spent = context.settings.assist, ledger.spent_today(context.db, context.now)
    if failure := ledger.last_failure(context.db, assist):
        when = relative_time(failure.at, context.now)
        warnings.append(f"The last model call failed {when}. {failure.cause} {failure.fix}".strip())
    size = database.stat().st_size if database.exists() else 0
    if as_json:
        print_json(
            {
                "daemon": vars(daemon) | {"installed": installed},
                "notifications": vars(notifications),
                "database": {"path": database, "bytes": size},
                "model": {"provider": assist.provider, "calls": spent.calls, "tokens": spent.tokens}
                | {"daily_calls": assist.daily_calls, "daily_tokens": assist.daily_tokens},
                "projects": [_project_json(context, project, health) for project, health in rows],
                "problems": problems,
                "warnings": warnings,
            }
        )
        return not problems
    _row("Service", _service_line(context, daemon, installed))
    _row(
        "Notifications", notifications.state + (f" ({notifications.detail})" if notifications.detail else "")
    )
    _row("Database", f"{short_path(database)} ({f'{size / 1e6:.1f} MB' if size else 'not created yet'})")
    if assist.recipient:
        tokens = f"{spent.tokens:,} of {assist.daily_tokens:,} tokens"
        _row("Model", f"{assist.recipient}; today {spent.calls} of {assist.daily_calls} calls, {tokens}")
    for project, health in rows:
        _print_project(context, project, health, daemon.running)
    if not rows:
        say("\nNo project is enabled yet. `engrain setup` finds your projects.")
    notes = [f"Problem: {text}" for text in problems] + [f"Warning: {text}" for text in warnings]
    if notes:
        say("\n" + "\n".join(wrapped(line, 2) for line in notes))
    return not problems


def _project_json(context: Context, project: Project, health: Health) -> dict[str, object]:
    return {
        "path": project.path,
        "enabled": project.enabled,
        "transcripts": project.transcripts,
        "deep": project.reads_deeply(context.settings.assist),
        "unread_sessions": health.unread_sessions,
        "unreadable_files": health.unreadable_files,
        "drain": project.drain,
        **vars(health.counts),
        "rules": len(current_rules(context.db, project)),
        "last_run": project.last_run,
        "next_run": health.next_run,
        "ignored": health.ignored,
        "problems": health.problems,
        "warnings": health.warnings,
    }


def _service_line(context: Context, daemon: DaemonState, installed: bool) -> str:
    if not daemon.running:
        return "stopped" if installed else "not installed; run `engrain service install`"
    if daemon.outdated:
        return f"running an older version (pid {daemon.pid}); run `engrain service restart`"
    since = f", started {relative_time(daemon.started_at, context.now)}" if daemon.started_at else ""
    return f"running (pid {daemon.pid}{since})"


def _print_project(context: Context, project: Project, health: Health, running: bool) -> None:
    counts, now = health.counts, context.now
    reads = "queues and transcripts" if project.transcripts else "queues"
    say(f"\n{short_path(project.path)}")
    _row("  Reading", reads if project.enabled else "nothing; run `engrain enable`")
    if project.transcripts:
        _row("  Deep reading", _deep_line(context, project, health.unread_sessions, running))
    malformed = f", {counts.malformed:,} malformed" if counts.malformed else ""
    _row(
        "  Observations",
        f"{counts.observations:,} stored, {counts.pending:,} pending, {counts.new:,} new{malformed}",
    )
    _row(
        "  Candidates",
        f"{counts.ready} ready, {counts.watching} watching" + "; run `engrain review`" * bool(counts.ready),
    )
    _row("  Rules", str(len(current_rules(context.db, project))))
    _row("  Last run", relative_time(project.last_run, now) if project.last_run else "never")
    if health.next_run and running:
        _row("  Next run", _next_run_line(context, counts.new, health.next_run))
    elif health.next_run:
        _row("  Next run", "when the service starts, or at `engrain consolidate`")


def _deep_line(context: Context, project: Project, unread: int, running: bool) -> str:
    assist, waiting = context.settings.assist, f"{plural(unread, 'session')} unread"
    if not project.reads_deeply(assist):
        return f"off, {waiting}; run `engrain setup`" if unread else "off"
    if not unread:
        return "on, nothing unread"
    if ledger.cap_met(context.db, assist, context.now):
        return f"on, {waiting}; today's cap is reached"
    return f"on, {waiting}" + "; run `engrain consolidate --force`" * (not running)


def _next_run_line(context: Context, new: int, timer: datetime) -> str:
    missing, now = context.settings.consolidate.threshold - new, context.now
    if missing <= 0 or timer <= now:
        return "now" if new else "at the next observation"
    by_count = f"after {plural(missing, 'more observation')}"
    return f"{by_count}, or {relative_time(timer, now)}" if new else by_count


def _row(label: str, value: str) -> None:
    say(f"{label:<15} {value}")

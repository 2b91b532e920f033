"""`engrain doctor`: what works, what does not, and the command that fixes it. It changes nothing."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Literal

from engrain.cli import render
from engrain.cli.output import console, print_json, say, short_path, wrapped
from engrain.core import clock, paths
from engrain.core.errors import EngrainError, explain
from engrain.core.files import real_path
from engrain.core.model import Project
from engrain.core.scrub import safe
from engrain.core.settings import AssistSettings, Settings, load_settings
from engrain.core.text import plural
from engrain.daemon.desktop_macos import click_advice
from engrain.daemon.installation import installed_version
from engrain.daemon.service import service_state
from engrain.daemon.state import daemon_problems, daemon_state, notification_state
from engrain.db import backups, projects
from engrain.db.engine import Database, open_for_reading, open_in_memory
from engrain.worker.agents.catalog import choose
from engrain.worker.agents.findings import Finding
from engrain.worker.agents.hook_checks import check_hooks
from engrain.worker.agents.loading import check_loading
from engrain.worker.health import project_health
from engrain.worker.model import ledger, providers
from engrain.worker.moves import moved_here
from engrain.worker.projects import find_project

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}


def examine(named: Path | None) -> list[Finding]:
    """Every check runs, whichever others fail."""
    clock.now()  # A bad ENGRAIN_NOW is reported once, not by each check.
    settings, settings_finding = _settings()
    db, database_findings = _database()
    findings = [settings_finding, *database_findings, *_checked("service", _service)]
    with closing(db or open_in_memory()) as usable:
        chosen = _projects(usable, named)
        if db:
            findings += _checked("notifications", partial(_notifications, db, settings))
            findings += _checked("sources", partial(_sources, db, settings, chosen))
            findings += _checked("model assist", partial(_assist, db, settings.assist))
    roots = [project.path for project in chosen]
    findings += [finding for agent in choose() for finding in check_hooks(agent, roots)] or [
        Finding("agents", "note", "No agent was found in your home.", "Run `engrain agents connect NAME`.")
    ]
    return findings + [finding for project in chosen for finding in check_loading(project)]


def show(findings: Sequence[Finding], as_json: bool) -> None:
    problems = [finding for finding in findings if finding.is_problem]
    if as_json:
        checks = [vars(finding) | {"fix": finding.fix or None} for finding in findings]
        listed = [f"{finding.message} {finding.fix}".strip() for finding in problems]
        print_json(
            {"healthy": not problems, "version": installed_version(), "problems": listed, "checks": checks}
        )
        return
    screen = console()
    for finding in findings:
        line = render.text(wrapped(f"{finding.level:<7} {finding.area:<14} {finding.message}", 23))
        line.stylize(_STYLES[finding.level], 0, len(finding.level))
        screen.print(line, soft_wrap=True)
        if finding.fix:  # Unwrapped, so that its command can be copied whole.
            fix = render.text(finding.fix, "bold" if finding.is_problem else "dim")
            screen.print(" " * 22, fix, soft_wrap=True)
    say(f"\n{plural(len(problems), 'problem')} found." if problems else "\nNo problems found.")


def _checked(area: str, check: Callable[[], Iterable[Finding]]) -> list[Finding]:
    try:
        return list(check())
    except (EngrainError, OSError) as error:
        return [_failed(area, error)]


def _failed(area: str, error: EngrainError | OSError) -> Finding:
    if isinstance(error, EngrainError):
        return Finding(area, "problem", safe(error.cause), error.fix)
    return Finding(area, "problem", explain(error), "Check the path and its permissions.")


def _settings() -> tuple[Settings, Finding]:
    path = Path(paths.config_file())
    try:
        settings = load_settings()
    except (EngrainError, OSError) as error:
        return Settings(), _failed("settings", error)
    said = f"{short_path(path)} is valid." if path.exists() else f"Defaults; there is no {short_path(path)}."
    return settings, Finding("settings", "ok", said)


def _database() -> tuple[Database | None, list[Finding]]:
    path = Path(paths.database_file())
    findings = [
        Finding(
            "database",
            "problem",
            f"A damaged database was set aside as {file}.",
            backups.restore_advice(path),
        )
        for file in backups.damaged_files(path)
    ]
    try:
        if path.exists() and not backups.is_intact(path):
            raise EngrainError(f"The database {path} is damaged.", backups.restore_advice(path))
        db = open_for_reading()
    except (EngrainError, OSError) as error:
        return None, [*findings, _failed("database", error)]
    if not path.exists():
        return db, findings or [Finding("database", "ok", f"{short_path(path)} is not created yet.")]
    folder = shlex.quote(str(path.parent))
    if not all(os.access(needed, os.W_OK) for needed in (path, path.parent)):
        findings.append(
            Finding("database", "problem", f"{path} is read-only.", f"Run `chmod -R u+w {folder}`.")
        )
    if path.parent.stat().st_mode & 0o077:
        findings.append(
            Finding("database", "note", f"Others can open {path.parent}.", f"Run `chmod 700 {folder}`.")
        )
    about = f"{path.stat().st_size / 1e6:.1f} MB, {plural(len(backups.available(path)), 'backup')}"
    return db, findings or [Finding("database", "ok", f"{short_path(path)} is intact ({about}).")]


def _service() -> Iterator[Finding]:
    daemon, installed = daemon_state(), service_state().installed
    if daemon.outdated:
        fix = "Run `engrain service restart`." if installed else "Stop it, and run `engrain daemon` again."
        said = f"The daemon (version {daemon.version}) runs code that has since been replaced."
        yield Finding("service", "problem", said, fix)
    elif daemon.running:
        yield Finding("service", "ok", f"The daemon is running (version {daemon.version}, pid {daemon.pid}).")
    elif installed:
        fix = "Run `engrain service start`. If it stops again, `engrain service logs` says why."
        yield Finding("service", "problem", "The service is installed but not running.", fix)
    else:
        said = "The service is not installed, so nothing is collected in the background."
        yield Finding("service", "note", said, "Run `engrain service install`.")


def _notifications(db: Database, settings: Settings) -> Iterator[Finding]:
    found = notification_state(db, settings, clock.now())
    fixes = {
        "unavailable": "Without a desktop, `engrain status` and your agents say when candidates wait.",
        "snoozed": "Run `engrain snooze off` to end it.",
    }
    level: Literal["ok", "note"] = "ok" if found.state in ("ok", "untried") else "note"
    said = (
        f"{found.state.capitalize()}: {found.detail.rstrip('.')}." if found.detail else "They can be shown."
    )
    yield Finding("notifications", level, said, fixes.get(found.state, ""))
    if sys.platform == "darwin" and settings.notify.enabled and (advice := click_advice()):
        yield Finding("notifications", "note", *advice)


def _projects(db: Database, named: Path | None) -> list[Project]:
    """The current project or, outside one, all that are enabled."""
    try:
        folder = real_path(os.path.expanduser(named or "."))
    except FileNotFoundError:  # The current folder was deleted.
        folder = Path("/")
    if project := find_project(db, folder):
        return [project]
    if named and not folder.is_dir():
        raise EngrainError(f"{folder} is not a folder.", "Give --project the path of a project.")
    with db.read() as connection:
        return [Project(folder)] if named else projects.enabled(connection)


def _sources(db: Database, settings: Settings, chosen: Sequence[Project]) -> Iterator[Finding]:
    if not chosen:
        yield Finding("sources", "note", "No project is enabled.", "Run `engrain setup` in one.")
    reported = set()
    for project in chosen:
        option = f"--project {shlex.quote(str(project.path))}"
        if moved := moved_here(db, project.path):
            was = f"{project.name} was at {moved[0].path}."
            yield Finding("sources", "note", was, f"Run `engrain enable {option}` to bring its rules along.")
            continue
        if not project.enabled:
            yield Finding(
                "sources", "note", f"{project.name} is not enabled.", f"Run `engrain setup {option}`."
            )
            continue
        health = project_health(db, project, settings, clock.now())
        reported.update(health.problems)
        again = f"Once it can be read, run `engrain consolidate {option}`." if project.path.is_dir() else ""
        yield from (Finding("sources", "problem", problem, again) for problem in health.problems)
        yield from (Finding("sources", "note", warning) for warning in health.warnings)
        if not project.transcripts:
            fix = f"Run `engrain enable --transcripts {option}`."
            yield Finding("sources", "note", f"{project.name}: transcripts are not read.", fix)
        if not health.problems:
            stored = plural(health.counts.observations, "observation")
            yield Finding("sources", "ok", f"{project.name}: {stored} stored.")
    for problem in daemon_problems(db):
        if problem not in reported:
            yield Finding("sources", "problem", problem, "`engrain service logs` says more.")


def _assist(db: Database, assist: AssistSettings) -> Iterator[Finding]:
    """It calls no model."""
    finding, now = partial(Finding, "model assist"), clock.now()
    if assist.provider == "off":
        yield finding("ok", "Off: nothing is sent to a model.")
        return
    spent = ledger.spent_today(db, now)
    usage = (
        f"{providers.model_label(assist)}: {spent.calls:,} of {assist.daily_calls:,} calls"
        f" and {spent.tokens:,} of {assist.daily_tokens:,} tokens used today."
    )
    if error := providers.obstacle(assist):
        yield finding("problem", f"{error.cause} The offline drafts stand.", error.fix)
    elif failure := ledger.last_failure(db, assist):
        until = failure.at + failure.rest
        waiting = f" No call is made before {clock.iso(until)}." if until > now else ""
        said = f"{usage} At {clock.iso(failure.at)}: {failure.cause}{waiting} The offline drafts stand."
        yield finding("problem", said, failure.fix)
    elif cap := ledger.cap_met(db, assist, now):
        yield finding("note", usage, cap.fix)
    else:
        yield finding("ok", usage)

"""`engrain setup`: from nothing to a first review of the person's own history."""

from collections.abc import Sequence
from pathlib import Path

from engrain.cli import connections
from engrain.cli.connections import CONNECT
from engrain.cli.context import Context
from engrain.cli.keyboard import confirm, is_interactive
from engrain.cli.offer import offer_deep_reading
from engrain.cli.options import Mode
from engrain.cli.output import note, say, short_path, wrapped
from engrain.core import paths
from engrain.core.errors import DamagedError, EngrainError, explain
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.daemon import service
from engrain.daemon.state import daemon_state
from engrain.db import sessions
from engrain.worker.agents.catalog import Agent, choose
from engrain.worker.health import project_counts
from engrain.worker.jobs import run_consolidation, run_replays
from engrain.worker.projects import enable

_FIRST_REVIEW = 5


def ask_to_set_up(context: Context, *, yes: bool, deep: bool) -> list[Agent]:
    """Say what will be touched, and return the agents that the person agreed to connect."""
    context.db.close()
    project, agents = context.project_or_folder, choose()
    if not context.in_project and Path.home().resolve().is_relative_to(project.path):
        raise EngrainError(f"{project.path} is not a project.", "Run this in one, or pass --project PATH.")
    steps = [
        f"{short_path(project.path)}: read its queues and your agents' transcripts of it, from now on",
        f"{short_path(project.path / paths.PROJECT_FOLDER)}: a folder that git ignores",
        f"{short_path(Path(paths.data_dir()))}: engrain's database, with redacted excerpts only",
    ]
    if deep and not context.settings.assist.recipient:
        steps.append(f"{short_path(Path(paths.config_file()))}: the agent whose model reads your sessions")
    if _needs_service():
        steps += [f"{short_path(path)}: a service that starts at login" for path in service.planned_files()]
    steps += connections.announcement(CONNECT, connections.attempt(CONNECT.plan, agents))
    note("\n".join(["Setup will touch:", *(wrapped(f"  {step}", 4) for step in steps)]))
    note("No rule is written unless you approve it.")
    confirm("Go ahead?", yes)
    return agents


def set_up(context: Context, agents: Sequence[Agent], *, yes: bool, deep: bool) -> bool:
    """False if an agent could not be connected, or deep reading not switched on.

    The other steps are taken all the same.
    """
    project = enable(context.db, context.project_or_folder, context.now, transcripts=True)
    say(f"Enabled {short_path(project.path)}.")
    outcomes = connections.attempt(CONNECT.apply, agents)
    connections.report(CONNECT, outcomes)
    # Before the service starts, or it would read the history in the background with nothing to show.
    _read_history(context, project)
    failed = any(outcome.error for outcome in outcomes)
    last_words = []
    try:
        if deep or not yes:
            last_words = offer_deep_reading(context, project, agreed=deep)
        elif not project.reads_deeply(context.settings.assist):
            say("Nothing was sent. To have a model read your sessions: engrain setup --deep")
    except DamagedError:
        raise
    except (EngrainError, OSError) as error:
        failed, last_words = True, [f"Deep reading is not set up. {explain(error)}"]
    _start_service()
    _lead_into_review(context, project)
    for line in last_words:  # The review would have pushed them off the screen.
        note(wrapped(line))
    return not failed


def _lead_into_review(context: Context, project: Project) -> None:
    counts = project_counts(context.db, project)
    if counts.ready + counts.watching == 0:
        say("No candidate so far. Once something keeps recurring, `engrain review` shows it.")
    elif is_interactive():
        from engrain.cli.review.session import run_review

        run_review(
            context.at(project),
            everything=not counts.ready,
            limit=None if counts.ready else _FIRST_REVIEW,
            mode=Mode.DETAILED,
            as_json=False,
        )
    else:
        say("Next: engrain review" + ("" if counts.ready else " --all"))


def _read_history(context: Context, project: Project) -> None:
    context.collect(project)
    run_consolidation(context.db, project, context.settings)
    run_replays(context.db, project, context.settings)
    counts = project_counts(context.db, project)
    with context.db.read() as connection:
        session_count = len(sessions.starts(connection, project.id))
    say(
        f"Read {plural(session_count, 'session')}: {plural(counts.observations, 'observation')}, "
        f"{plural(counts.ready, 'candidate')} ready, {counts.watching} watching."
    )


def _needs_service() -> bool:
    daemon = daemon_state()
    return not daemon.running or (daemon.outdated and service.service_state().installed)


def _start_service() -> None:
    if not _needs_service():
        say("The daemon is already running.")
        return
    try:
        service.install()
    except (EngrainError, OSError) as error:
        note(wrapped(f"The service was not installed: {explain(error)}"))
        note("Every command works without it; only notifications need it.")
    else:
        say("The service is started, and starts at every login.")

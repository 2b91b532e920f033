"""`engrain setup`: from nothing to a first review of the person's own history."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engrain.cli import connections, listing
from engrain.cli.connections import CONNECT
from engrain.cli.consolidating import bring_up_to_date
from engrain.cli.context import Context
from engrain.cli.finding import (
    choose_projects,
    list_projects,
    mention_new_projects,
    start_watching,
)
from engrain.cli.keyboard import confirm, is_interactive
from engrain.cli.offer import offer_deep_reading
from engrain.cli.output import note, say, short_path, wrapped
from engrain.core import paths
from engrain.core.errors import DamagedError, EngrainError, explain
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.daemon import service
from engrain.daemon.desktop_macos import click_advice
from engrain.daemon.state import daemon_state
from engrain.db import sessions
from engrain.worker.agents.catalog import Agent, choose
from engrain.worker.discovery import Found, may_be_project, note_mentioned, survey
from engrain.worker.health import project_counts

_FIRST_REVIEW = 5


@dataclass(frozen=True)
class Agreed:
    projects: Sequence[Project]
    agents: Sequence[Agent]
    listed: Sequence[Found]  # Those that the person chose from.


def ask_to_set_up(context: Context, *, everywhere: bool, yes: bool, deep: bool) -> Agreed:
    """Have the projects chosen, say what will be touched, and ask."""
    listed = _to_choose_from(context, everywhere)
    chosen = [] if listed else [context.project_in_hand() or context.project_or_folder]
    context.db.close()
    if listed:
        list_projects(listed)
        asks = len(listed) > 1 and not yes and is_interactive()
        chosen = [one.project for one in (choose_projects(listed) if asks else listed)]
    agents, first = choose(), chosen[0].path
    if len(chosen) == 1:
        steps = [
            f"{short_path(first)}: read its queues and your agents' transcripts of it, from now on",
            f"{short_path(first / paths.PROJECT_FOLDER)}: a folder that git ignores",
        ]
    else:
        which = f"{'All' if len(chosen) == len(listed) else 'The chosen'} {len(chosen)} projects"
        steps = [
            f"{which}: read their queues and your agents' transcripts, from now on",
            f"{paths.PROJECT_FOLDER} in each: a folder that git ignores",
        ]
    steps.append(f"{short_path(Path(paths.data_dir()))}: engrain's database, with redacted excerpts only")
    if deep and not context.settings.assist.recipient:
        steps.append(f"{short_path(Path(paths.config_file()))}: the agent whose model reads your sessions")
    if _needs_service():
        steps += [f"{short_path(path)}: a service that starts at login" for path in service.planned_files()]
    steps += connections.announcement(CONNECT, connections.attempt(CONNECT.plan, agents))
    note("\n".join(["Setup will touch:", *(wrapped(f"  {step}", 4) for step in steps)]))
    note("No rule is written unless you approve it.")
    confirm("Go ahead?", yes)
    return Agreed(chosen, agents, listed)


def _to_choose_from(context: Context, everywhere: bool) -> list[Found]:
    """Empty if the current folder is the project."""
    if context.in_project and not everywhere:
        return []
    surveyed = survey(context.db)
    found = surveyed.found
    holds_others = any(context.folder in one.project.path.parents for one in found)
    if not (everywhere or holds_others) and may_be_project(context.folder):
        return []
    if not found:
        where = "" if everywhere else f"{context.folder} is not a project. "
        raise EngrainError(
            f"{where}Your agents' records name no project yet.",
            surveyed.advice("Run this in one, or pass --project PATH."),
        )
    return found


def set_up(context: Context, agreed: Agreed, *, yes: bool, deep: bool) -> bool:
    """False if an agent could not be connected, or deep reading not switched on.

    The other steps are taken all the same.
    """
    chosen = [start_watching(context, project, transcripts=True) for project in agreed.projects]
    context = context.outside() if agreed.listed else context.at(chosen[0])
    note_mentioned(context.db, agreed.listed)
    say(f"Enabled {short_path(chosen[0].path) if len(chosen) == 1 else plural(len(chosen), 'project')}.")
    outcomes = connections.attempt(CONNECT.apply, agreed.agents)
    connections.report(CONNECT, outcomes)
    # Before the service starts, or it would read the history in the background with nothing to show.
    chosen = _read_history(context, chosen)
    failed = any(outcome.error for outcome in outcomes)
    last_words = []
    try:
        if deep or not yes:
            last_words = offer_deep_reading(context, chosen, agreed=deep)
        elif not all(project.reads_deeply(context.settings.assist) for project in chosen):
            say("Nothing was sent. To have a model read your sessions: engrain setup --deep")
    except DamagedError:
        raise
    except (EngrainError, OSError) as error:
        failed, last_words = True, [f"Deep reading is not set up. {explain(error)}"]
    _start_service()
    if sys.platform == "darwin" and context.settings.notify.enabled and (advice := click_advice()):
        last_words = [*last_words, " ".join(advice)]
    _lead_into_review(context, chosen)
    for line in last_words:  # The review would have pushed them off the screen.
        note(wrapped(line))
    mention_new_projects(context)
    return not failed


def _lead_into_review(context: Context, chosen: Sequence[Project]) -> None:
    ready, watching = listing.count_open(context, chosen)
    if ready + watching == 0:
        say("No candidate so far. Once something keeps recurring, `engrain review` shows it.")
    elif is_interactive():
        from engrain.cli.review.session import run_review

        run_review(context, everything=not ready, limit=None if ready else _FIRST_REVIEW)
    else:
        say("Next: engrain review" + ("" if ready else " --all"))


def _read_history(context: Context, chosen: Sequence[Project]) -> list[Project]:
    read = bring_up_to_date(context, chosen, replay=True)
    with context.db.read() as connection:
        session_count = sum(len(sessions.starts(connection, project.id)) for project in read)
    stored = sum(project_counts(context.db, project).observations for project in read)
    ready, watching = listing.count_open(context, read)
    say(
        f"Read {plural(session_count, 'session')}: {plural(stored, 'observation')}, "
        f"{plural(ready, 'candidate')} ready, {watching} watching."
    )
    return read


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

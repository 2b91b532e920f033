"""`engrain enable`, for one project or for all."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engrain.cli.consent import require_provider, what_goes_where
from engrain.cli.context import Context
from engrain.cli.finding import list_projects, start_watching
from engrain.cli.keyboard import confirm
from engrain.cli.output import note, print_json, say, short_path, wrapped
from engrain.core.errors import EngrainError
from engrain.core.files import real_path
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.daemon.state import daemon_state
from engrain.db import projects
from engrain.worker.discovery import Found, survey
from engrain.worker.registry import all_sources


@dataclass(frozen=True)
class Consents:
    """One that is None stays as it was."""

    transcripts: bool | None
    deep: bool | None
    drain: bool | None
    afc: bool


def enable_here(context: Context, consents: Consents, former: Path | None, *, as_json: bool) -> None:
    if consents.deep:
        require_provider(context.settings.assist)
    former = former and real_path(os.path.expanduser(former))
    enabled = _enable(context, context.project_or_folder, consents, former)
    if as_json:
        print_json(_as_json(context, enabled))
        return
    say(f"Enabled {enabled.path}: reading its queues{' and transcripts' if enabled.transcripts else ''}.")
    if not context.project_or_folder.enabled_at:
        _name_the_unknown_lost(context)
    _advise(context, [enabled], consents)


def agree_to_all(context: Context, consents: Consents, *, yes: bool) -> list[Found]:
    """A project that the person disabled stays so."""
    if consents.deep:
        require_provider(context.settings.assist)
    surveyed = survey(context.db)
    every = surveyed.found
    context.db.close()
    found = [one for one in every if one.project.enabled or not one.project.enabled_at]
    if disabled := [short_path(one.project.path) for one in every if one not in found]:
        note(wrapped(f"Left out, as you disabled them: {', '.join(disabled)}."))
    if not found:
        advice = surveyed.advice("Run `engrain enable` in one.")
        raise EngrainError("Your agents' records name no project to enable.", advice)
    list_projects(found)
    if consents.deep and not yes:
        note(wrapped(what_goes_where(context.settings.assist)))
    confirm(f"Read their queues{' and transcripts' * bool(consents.transcripts)} from now on?", yes)
    return found


def enable_all(context: Context, found: Sequence[Found], consents: Consents, *, as_json: bool) -> None:
    enabled = [_enable(context, one.project, consents) for one in found]
    if as_json:
        counts = ({"sessions": one.sessions} for one in found)
        print_json(
            {"projects": [_as_json(context, p) | count for p, count in zip(enabled, counts, strict=True)]}
        )
        return
    say(f"Enabled {plural(len(enabled), 'project')}. Next: engrain review")
    _advise(context, enabled, consents)


def _enable(context: Context, project: Project, consents: Consents, former: Path | None = None) -> Project:
    reader = context.settings.assist.recipient if consents.deep else ""
    return start_watching(
        context,
        project,
        former,
        transcripts=consents.transcripts,
        deep_reader=None if consents.deep is None else reader,
        drain=consents.drain,
        producers=[all_sources()["afc"]] if consents.afc else [],
    )


def _as_json(context: Context, project: Project) -> dict[str, object]:
    return {
        "path": project.path,
        "enabled": True,
        "transcripts": project.transcripts,
        "deep": project.reads_deeply(context.settings.assist),
        "drain": project.drain,
    }


def _name_the_unknown_lost(context: Context) -> None:
    """An earlier version noted nothing by which a project could be known after a move."""
    with context.db.read() as connection:
        unknown = [p for p in projects.enabled(connection) if not (p.mark or p.first_commit or p.remote)]
    for project in (project for project in unknown if not project.path.exists()):
        say(wrapped(f"{project.path} is gone. If this is it: engrain enable --from {project.path}"))


def _advise(context: Context, enabled: Sequence[Project], consents: Consents) -> None:
    assist = context.settings.assist
    if all(project.reads_deeply(assist) for project in enabled):
        say(wrapped(what_goes_where(assist)))
        say("To have the sessions read now: engrain consolidate --force")
    elif consents.deep is False:
        say("Deep reading is off: no digest is sent.")
    if not any(project.transcripts for project in enabled):
        say("To learn from your agents' sessions too: engrain enable --transcripts")
    if not daemon_state().running:
        say("To be notified when something keeps recurring: engrain service install")

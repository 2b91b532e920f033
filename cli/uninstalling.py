"""`engrain uninstall`: take everything out, and say what stays."""

import os
import shutil
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from engrain.cli import connections
from engrain.cli.connections import DISCONNECT
from engrain.cli.keyboard import confirm
from engrain.cli.output import note, print_json, say, short_path, wrapped
from engrain.core import paths
from engrain.core.errors import EngrainError, explain
from engrain.core.git import is_tracked
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.daemon import service
from engrain.daemon.state import daemon_state
from engrain.db import decisions, projects
from engrain.db.engine import open_for_reading
from engrain.worker.agents.catalog import choose
from engrain.worker.projects import remove_created_files
from engrain.worker.rulebook import current_rules

# ENGRAIN_HOME may name a folder that holds other things too, so only these are deleted from it.
_IN_DATA_FOLDER = (
    "engrain.db*",
    "damaged-*.db*",
    "backups/*-*[0-9].db*",
    "locks/*",
    "review/*.command",
    "review/*.sh",
    "notifications.json",
    "daemon.lock",
)
_IN_LOG_FOLDER = ("daemon.log*", "launchd.log")
_SUBFOLDERS = ("backups", "locks", "review", "assist")
_LISTED = 8


@dataclass
class _Inventory:
    projects: list[Project] = field(default_factory=list)
    rule_files: list[Path] = field(default_factory=list)
    snapshots: list[Path] = field(default_factory=list)  # Folders of undo data.


def uninstall(*, purge: bool, yes: bool, as_json: bool) -> bool:
    """False if something could not be taken out. The rest is, all the same."""
    inventory, agents, installed = _take_inventory(), choose(), service.service_state()
    data = _own_data(inventory)
    steps = connections.announcement(DISCONNECT, connections.attempt(DISCONNECT.plan, agents))
    steps += [f"{short_path(installed.path)}: stop the service and remove it"] * installed.installed
    if purge and data:
        steps.append(f"Delete for good, with your personal rules: {_listed(data)}")
    if steps:
        note("\n".join(["This will change:", *(wrapped(f"  {step}", 4) for step in steps)]))
        if purge and data:
            note("To keep your rules first: engrain export --all > rules.jsonl")
        confirm("Uninstall?", yes)
    outcomes, problems = connections.attempt(DISCONNECT.apply, agents), []
    try:
        service.uninstall()
        if daemon_state().running:
            raise EngrainError(
                f"A daemon is running outside the service (pid {daemon_state().pid}).", "Stop it."
            )
        if purge:
            _purge(inventory)
    except (EngrainError, OSError) as error:
        problems.append(explain(error))
    removed = installed.installed and not service.service_state().installed
    left = _own_data(inventory)
    if as_json:
        print_json(
            {
                "disconnected": [one.agent.name for one in outcomes if one.changes],
                "service_removed": removed,
                "deleted": [path for path in data if path not in left],
                "stays": {"data": left, "rule_files": inventory.rule_files},
                "problems": problems + [one.error for one in outcomes if one.error],
            }
        )
    else:
        connections.report(DISCONNECT, [one for one in outcomes if one.changes or one.error] or outcomes)
        say("The service is removed." if removed else "No service was removed.")
        for problem in problems:
            note(wrapped(f"Not done: {problem}"))
        _say_what_stays(inventory, left, deleted=bool(data) and not left)
    return not problems and not any(one.error for one in outcomes)


def _take_inventory() -> _Inventory:
    """A database that cannot be read is no reason to keep the rest."""
    found = _Inventory()
    with suppress(EngrainError), closing(open_for_reading()) as db:
        with db.read() as connection:
            found.projects = projects.every(connection)
            made = [decision for p in found.projects for decision in decisions.done(connection, p.id)]
        found.snapshots = [Path(entry["snapshot"]).parent for decision in made for entry in decision.files]
        held = (
            path for p in found.projects for rule in current_rules(db, p) for path in rule.places.values()
        )
        found.rule_files = sorted(set(map(Path, held)))
    return found


def _own_data(inventory: _Inventory) -> list[Path]:
    folder = Path(paths.data_dir())
    in_projects = [root / paths.PROJECT_FOLDER for project in inventory.projects for root in project.roots]
    every = [
        *(path for pattern in _IN_DATA_FOLDER for path in sorted(folder.glob(pattern))),
        Path(paths.config_file()),
        *(path for pattern in _IN_LOG_FOLDER for path in Path(paths.log_dir()).glob(pattern)),
        *(part for path in in_projects if not folder.is_relative_to(path) for part in _ours_in(path)),
        *(path for path in inventory.snapshots if path.parent.name != paths.PROJECT_FOLDER),
    ]
    return [path for path in dict.fromkeys(every) if os.path.lexists(path)]


def _ours_in(path: Path) -> list[Path]:
    """A project's folder may have arrived by git. What git tracks is the team's, and we make no links."""
    if path.is_symlink() or not path.exists():
        return []
    if not is_tracked(path):
        return [path]
    return [part for child in sorted(path.iterdir()) for part in _ours_in(child)] if path.is_dir() else []


def _purge(inventory: _Inventory) -> None:
    for project in inventory.projects:
        remove_created_files(project)
    for path in reversed(_own_data(inventory)):  # The database last, since it says where the rest is.
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for folder in (
        *(Path(paths.data_dir(), name) for name in _SUBFOLDERS),
        Path(paths.log_dir()),
        *_own_folders(),
    ):
        with suppress(OSError):
            folder.rmdir()


def _own_folders() -> list[Path]:
    return [Path(paths.data_dir()), Path(paths.config_file()).parent, Path(paths.log_dir()).parent]


def _say_what_stays(inventory: _Inventory, left: Sequence[Path], *, deleted: bool) -> None:
    if deleted:
        say("engrain's data is deleted.")
    stays = []
    if files := inventory.rule_files:
        stays.append(
            f"The rules in {plural(len(files), 'file')}, which agents go on loading: {_listed(files)}"
        )
    if left:
        stays.append(f"Your data, which `engrain uninstall --purge` deletes: {_listed(left)}")
    stays.append("The program. Remove it as you installed it, such as with `pipx uninstall engrain`.")
    say("\n".join(["What stays:", *(wrapped(f"  {line}", 4) for line in stays)]))


def _listed(found: Sequence[Path]) -> str:
    """What lies in one of engrain's own folders goes by that folder."""
    own = _own_folders()
    places = (next((folder for folder in own if folder in path.parents), path) for path in found)
    names = list(dict.fromkeys(map(short_path, places)))
    return ", ".join(names[:_LISTED]) + f" and {len(names) - _LISTED} more" * (len(names) > _LISTED)

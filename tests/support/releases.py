"""What each release promised: its stored data, commands, flags, settings and JSON keys.

`record` adds a folder to tests/data/releases. Those that are there are never changed.
"""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import fields
from pathlib import Path

from engrain.core import paths
from engrain.core.settings import Settings
from support.cli import failures
from support.daemons import configure
from support.interface import commands, spellings
from support.samples import DATA

RELEASES = DATA / "releases"
STAND_IN = "/home/dev/shop"
_STATE_STAND_IN = "/home/dev/.engrain"
_FILES = {"engrain.md.sample": ".claude/rules/engrain.md", "queue.jsonl": ".engrain/queue.jsonl"}
_REPORTS = (
    ("status",),
    ("doctor",),
    ("candidates", "--all"),
    ("scan",),
    ("rules",),
    ("report",),
    ("export",),
    ("search",),
    ("search", "--in", "observations"),
    ("recall", "run the python script"),
    ("check", "Use npm, not pnpm.", "Use pnpm, not npm."),
    ("consolidate", "--force", "--dry-run"),
    ("review", "--dry-run"),
    ("prune", "--dry-run"),
    ("agents", "list"),
)


def populate(engrain):
    """One of everything: rules of each scope, and candidates in each state."""
    configure('[consolidate]\nthreshold = 12\ngrouping = "similar"\n[notify]\nquiet_hours = "22:00-08:00"\n')
    tools = {"python": 6, "pip": 5, "node": 4, "make": 2}
    entries = [
        entry for name, count in tools.items() for entry in failures(count, missing=name, fix=f"{name}3")
    ]
    found = engrain.consolidated(
        [*entries, {"id": "own", "type": "discovery", "text": "Maps cache tiles"}, {}]
    )
    engrain("approve", found[0]["id"], "--yes")
    engrain("dismiss", found[1]["id"], "--yes")
    engrain("remember", "Use pnpm, not npm.", "--yes")
    engrain("remember", "Always answer in British English.", "--global", "--yes")


def interface(engrain):
    """Everything that a script can rely on, as a flat set of names."""
    names = {
        f"setting {section.name}.{key.name}" for section in fields(Settings) for key in fields(section.type)
    }
    for name, command in commands().items():
        names |= {name, *(f"{name} {flag}" for parameter in command.params for flag in spellings(parameter))}
    engrain.consolidated(
        [{"text": "always use npm, not pnpm"}]
    )  # So that a candidate has a conflict to list.
    for arguments in _REPORTS:
        label = " ".join(word for word in arguments if " " not in word)
        names |= {f"json {label}: {key}" for key in _keys(engrain.json(*arguments, code=None))}
    return names


def record(engrain, version):
    folder = RELEASES / version
    folder.mkdir(parents=True)
    populate(engrain)
    with closing(sqlite3.connect(paths.database_file())) as db:
        _move_project(db, str(engrain.project), STAND_IN)
        _move_project(db, paths.data_dir(), _STATE_STAND_IN)
        db.execute("VACUUM INTO ?", (str(folder / "engrain.db"),))
        _move_project(db, _STATE_STAND_IN, paths.data_dir())
        _move_project(db, STAND_IN, str(engrain.project))
    shutil.copy(paths.config_file(), folder)
    shutil.copytree(engrain.project / ".engrain/undo", folder / "undo")
    for name, place in _FILES.items():
        shutil.copy(engrain.project / place, folder / name)
    (folder / "interface.txt").write_text("".join(f"{name}\n" for name in sorted(interface(engrain))))


def lay_out(folder, project):
    state = Path(paths.data_dir())
    state.mkdir()
    for name in ("engrain.db", "config.toml"):
        shutil.copyfile(folder / name, state / name)
    shutil.copytree(folder / "undo", project / ".engrain/undo")
    for name, place in _FILES.items():
        (project / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / name, project / place)
    with closing(sqlite3.connect(state / "engrain.db")) as db:
        _move_project(db, STAND_IN, str(project))


def _move_project(db, old, new):
    columns = db.execute(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table'"
        " AND c.type IN ('TEXT', 'JSON', 'BLOB') AND t.name NOT LIKE 'observation_terms%'"
    ).fetchall()
    db.create_function("moved", 1, lambda value: _replaced(value, old, new))
    with db:
        for table, column in columns:
            db.execute(f'UPDATE {table} SET "{column}" = moved("{column}")')


def _replaced(value, old, new):
    if isinstance(value, bytes):
        return value.replace(old.encode(), new.encode())
    return value.replace(old, new) if isinstance(value, str) else value


def _keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in _keys(item, f"{path}[]")}
    if isinstance(value, dict):
        return {
            key for name, item in value.items() for key in (f"{path}.{name}", *_keys(item, f"{path}.{name}"))
        }
    return set()

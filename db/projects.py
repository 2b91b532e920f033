"""Projects."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from engrain.core.model import Project
from engrain.db.schema import projects


def every(connection: Connection) -> list[Project]:
    return [_project(row) for row in connection.execute(select(projects).order_by(projects.c.path))]


def enabled(connection: Connection) -> list[Project]:
    return [project for project in every(connection) if project.enabled]


def get(connection: Connection, project_id: int) -> Project:
    return _project(connection.execute(select(projects).where(projects.c.id == project_id)).one())


def at(connection: Connection, path: Path) -> Project | None:
    row = connection.execute(select(projects).where(projects.c.path == str(path))).first()
    return _project(row) if row else None


def sharing(connection: Connection, git_folder: str) -> list[Project]:
    """Those that were checkouts of one repository when last seen."""
    query = select(projects).where(projects.c.git_folder == git_folder).order_by(projects.c.id)
    return [_project(row) for row in connection.execute(query)]


def register(connection: Connection, path: Path) -> Project:
    """The project at `path`, added (not enabled) if it is new."""
    if known := at(connection, path):
        return known
    values = {"enabled": False, "transcripts": False, "drain": False, "worktrees": [], "created_files": []}
    added = connection.execute(insert(projects).values(path=str(path), **values))
    return Project(path, id=added.lastrowid)


def change(connection: Connection, project: Project, **changes: Any) -> Project:
    values = {name: _stored(value) for name, value in changes.items()}
    connection.execute(update(projects).where(projects.c.id == project.id).values(values))
    return replace(project, **changes)


def _stored(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(str, value))
    return str(value) if isinstance(value, Path) else value


def _project(row: Row[Any]) -> Project:
    paths = {name: tuple(map(Path, row._mapping[name])) for name in ("worktrees", "created_files")}
    return Project(**{**row._asdict(), **paths, "path": Path(row.path)})

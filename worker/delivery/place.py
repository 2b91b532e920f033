"""Whose rules hold in a folder. The hook imports this, so it runs no git and changes nothing."""

import os

from engrain.core.repository import (
    checkout_root,
    git_folder,
    mark_in,
    repository_root,
    superproject,
    takes_in,
)
from engrain.db import recall_index as index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection as Driver


def project_at(driver: "Driver", folder: str) -> tuple[str, int, bool]:
    """The path and id of the project that `folder` is in, and whether its files may be read."""
    known, checkout = index.projects(driver), checkout_root(folder)
    if checkout in known:
        return checkout, *known[checkout]
    root = repository_root(folder)
    if root in known:
        return root, *known[root]
    # A plain folder is a project too, but a repository nested inside a project is not part of it.
    tops = [real := os.path.realpath(folder)]
    while tops[-1] not in (checkout, os.path.dirname(tops[-1])):
        tops.append(os.path.dirname(tops[-1]))
    tops = [top for top in tops if takes_in(top, real)]
    for top in tops:
        if top in known:
            return top, *known[top]
    return _by_identity(driver, [root] if root else tops) or (root or real, index.EVERY_PROJECT, False)


def enclosing_projects(driver: "Driver", folder: str) -> list[int]:
    """The ids of those that have `folder` in a submodule. Their personal rules hold there too."""
    ids, checkout = [], checkout_root(folder)
    while checkout := checkout and superproject(checkout):
        ids.append(project_at(driver, checkout)[1])
    return [project_id for project_id in ids if project_id != index.EVERY_PROJECT]


def _by_identity(driver: "Driver", tops: list[str]) -> tuple[str, int, bool] | None:
    """Another worktree of a bare repository, or a project that has moved since the last command."""
    try:
        rows = driver.execute("SELECT path, id, enabled, mark, git_folder FROM projects").fetchall()
    except driver.OperationalError:  # No command has yet migrated the database.
        return None
    for top in tops:
        own_mark, shared = mark_in(top), git_folder(top)
        for path, project_id, enabled, mark, stored in rows:
            if shared and shared == stored:
                return path, project_id, bool(enabled) and os.path.isdir(path)
            if own_mark and own_mark == mark and not os.path.isdir(path):
                return top, project_id, False
    return None

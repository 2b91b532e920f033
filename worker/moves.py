"""A project is its repository, wherever it lies: recognising one in a new folder, and following it there."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection

from engrain.core import identity
from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.core.repository import MARK_FILE, git_folder, is_checkout_of, mark_in, repository_root, worktrees
from engrain.db import imports, moves, projects
from engrain.db.engine import Database


def moved_here(db: Database, folder: Path) -> tuple[Project, Path] | None:
    """The project that surely holds `folder`, though it is known by another path, and its top now."""
    with db.read() as connection:
        known = projects.every(connection)
    root = repository_root(str(folder))
    tops = [Path(root)] if root else [folder, *folder.parents]
    # Any worktree may be the one that stands for a bare repository, and so bear its mark.
    tops += [Path(other) for other in worktrees(root) if is_checkout_of(other, root)] if root else []
    for top in tops:
        mark, shared = mark_in(str(top)), git_folder(str(top))
        for project in (project for project in known if project.path != top):
            if mark and mark == project.mark and not _is_copy(top, project):
                return project, top
            # The worktree that stood for a bare repository was removed.
            if shared and shared == project.git_folder != git_folder(str(project.path)):
                return project, top
    return None


def catch_up(db: Database, folder: Path) -> Project | None:
    """Bring the projects in line with what now lies at `folder`. Returns one that moved here, as it was."""
    if moved := moved_here(db, folder):
        follow(db, *moved)
        return moved[0]
    with db.read() as connection:
        known = projects.at(connection, Path(repository_root(str(folder)) or folder))
    if known and is_replaced(known):
        with db.write() as connection:
            _set_aside(connection, known)
    return None


def adopt(db: Database, here: Project, former: Path | None = None) -> Project | None:
    """Give `here` the past of another project. Returns that one, as it was.

    It is the one that was at `former`, or else one that had this repository and whose folder is gone.
    """
    with db.read() as connection:
        known, other_clones = projects.every(connection), imports.told_apart(connection, here.id)
    if former:
        twin: Project | None = _named(former, here, known)
    else:
        lost = [p for p in known if not p.path.exists() and p.id not in other_clones]
        twin = None if here.enabled_at else _twin(here, lost)
    if not twin or twin.id == here.id:
        return None
    follow(db, twin, here.path)
    return twin


def copied_from(db: Database, here: Project) -> Project | None:
    """The other project whose mark `here` bears."""
    mark = mark_in(str(here.path))
    with db.read() as connection:
        return next(
            (p for p in projects.every(connection) if mark and p.mark == mark and p.id != here.id), None
        )


def follow(db: Database, project: Project, path: Path) -> None:
    """Its rules, dismissals and decisions go along, and sessions in the old folder still count."""
    with _exclusive(db, [project]) as connection:
        project, there = projects.get(connection, project.id), projects.at(connection, path)
        if project == there:  # Another process was first.
            return
        if there and there.mark and there.mark != mark_in(str(path)):
            _set_aside(connection, there)
        elif there:
            moves.absorb(connection, project.id, there.id)
        # A path that it only waited under, or that another has taken, holds none of its sessions.
        former = [project.path] if project.enabled_at else []
        others = {*former, *project.worktrees, *_moved(project.worktrees, project.path, path)} - {path}
        moved = _move(connection, project, path)
        projects.change(connection, moved, worktrees=tuple(sorted(others)), git_folder=git_folder(str(path)))


def split_parts(connection: Connection, checkout: Path) -> list[Project]:
    """The projects of one repository that were enabled apart, while a move had cut its worktrees off."""
    shared = git_folder(str(checkout))
    parts = [p for p in projects.every(connection) if shared and git_folder(str(p.path)) == shared]
    return parts if len(parts) > 1 and any(p.git_folder not in ("", shared) for p in parts) else []


def reunite(db: Database, folder: Path) -> Project | None:
    """After `git worktree repair`, the eldest part takes in the others. Returns it, if it did."""
    root = Path(repository_root(str(folder)) or folder)
    with db.read() as connection:
        parts = sorted(split_parts(connection, root), key=lambda p: (not p.enabled_at, p.id))
    if not parts:
        return None
    with _exclusive(db, parts) as connection:
        if {p.id for p in split_parts(connection, root)} != {p.id for p in parts}:
            return None  # Another process was first.
        eldest, *others = parts
        for other in others:
            moves.absorb(connection, eldest.id, other.id)
        roots = {top for part in parts for top in part.roots} - {eldest.path}
        return projects.change(
            connection, eldest, worktrees=tuple(sorted(roots)), git_folder=git_folder(str(root))
        )


@contextmanager
def _exclusive(db: Database, changed: Sequence[Project]) -> Iterator[Connection]:
    with ExitStack() as stack:
        for project in changed:
            stack.enter_context(db.lock(f"project-{project.id}", 600))
            stack.enter_context(db.lock(f"ingest-{project.id}", 600))
        yield stack.enter_context(db.write())


def out_of_the_way(path: Path, number: object) -> Path:
    """A path for a project whose own holds something else. No folder is made there."""
    return path.with_name(f"{path.name} (elsewhere {number})")


def _named(former: Path, here: Project, known: Sequence[Project]) -> Project:
    """The project that is at `former` or once was. One that is still in use goes only to its like."""
    named = [p for p in known if p.path == former]
    named += [p for p in known if former in p.worktrees or p.path == out_of_the_way(former, p.id)]
    for project in named:
        if project.id == here.id or not _is_in_place(project) or _are_alike(project.path, here.path):
            return project
    why = f"{named[0].path} still holds another project." if named else f"No project was at {former}."
    raise EngrainError(why, "Name this project's former folder, as `engrain status` shows it.")


def _are_alike(one: Path, other: Path) -> bool:
    """Whether they hold one repository, or are both plain folders."""
    if not git_folder(str(one)):
        return not git_folder(str(other))
    commit = identity.first_commit(one)
    if not commit and git_folder(str(other)) and not identity.first_commit(other):
        return True
    return identity.has_commit(other, commit) or identity.is_repository(other, identity.origin(one), "")


def _twin(here: Project, lost: Sequence[Project]) -> Project | None:
    """None if in doubt. A clone must not take the place of a folder that was only renamed."""
    same = (p for p in lost if identity.is_repository(here.path, p.remote, p.first_commit))
    twins = [project for project in same if not any(_marked_near(project, here.path))]
    if len(twins) > 1:
        twins = [project for project in twins if project.name == here.name]
    return twins[0] if len(twins) == 1 else None


def _marked_near(project: Project, folder: Path) -> Iterator[Path]:
    """The other folders with the project's mark, beside its known path or beside `folder`."""
    for parent in {project.path.parent, folder.parent} if project.mark else ():
        with suppress(OSError):
            yield from (p for p in parent.iterdir() if p != folder and mark_in(str(p)) == project.mark)


def _is_copy(folder: Path, project: Project) -> bool:
    """Whether the original of `folder`, which has the project's mark, is still to be found."""

    def marked_at(top: Path) -> int:
        return (top / MARK_FILE).stat().st_ctime_ns  # Renaming a folder keeps this, and copying cannot.

    return _is_in_place(project) or any(
        marked_at(p) < marked_at(folder) for p in _marked_near(project, folder)
    )


def _is_in_place(project: Project) -> bool:
    """A missing mark does not say that it left: `git clean` removes it."""
    path = project.path
    if project.mark and (mark := mark_in(str(path))):
        return mark == project.mark
    if project.mark and bool(project.git_folder) != bool(git_folder(str(path))):
        return False
    return not (is_vacant(path) or is_replaced(project))


def is_replaced(project: Project) -> bool:
    """Whether something unrelated has taken the project's place."""
    path = project.path
    if not (project.first_commit or project.remote) or project.mark == mark_in(str(path)) != "":
        return False
    if not git_folder(str(path)):
        return not is_vacant(path)  # An empty one may be a disk that is not mounted.
    return not identity.is_repository(path, project.remote, "") and not (
        identity.has_commit(path, project.first_commit) or identity.is_in_doubt(path)
    )


def is_vacant(folder: Path) -> bool:
    """Tools leave their hidden folders behind, or make them again."""
    try:
        return all(name.startswith(".") and name != ".git" for name in os.listdir(folder))
    except OSError:
        return True


def _set_aside(connection: Connection, project: Project) -> None:
    """Free its path for another. It waits, as one whose folder is gone, until it is found again."""
    moved = _move(connection, project, out_of_the_way(project.path, project.id))
    projects.change(connection, moved, enabled=False, transcripts=False, deep_reader="", git_folder="")


def _move(connection: Connection, project: Project, path: Path) -> Project:
    moves.rewrite_paths(connection, project.id, project.path, path)
    created = _moved(project.created_files, project.path, path)
    return projects.change(connection, project, path=path, created_files=created)


def _moved(paths: tuple[Path, ...], old: Path, new: Path) -> tuple[Path, ...]:
    return tuple(new / path.relative_to(old) if path.is_relative_to(old) else path for path in paths)

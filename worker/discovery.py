"""Finding the person's projects from their agents' records. Of a session it reads only where it began."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import gettempdir

from engrain.core import identity, paths
from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.core.repository import home_folder, repository_root
from engrain.core.text import plural
from engrain.db import news, projects
from engrain.db.engine import Database
from engrain.worker import moves
from engrain.worker.projects import add_worktrees, find_project, only_holds_projects, with_worktrees
from engrain.worker.registry import all_sources, queue_sources
from engrain.worker.sessions.mining import TranscriptSource
from engrain.worker.sessions.starts import Start, folder_hash

_NAMED = 3


@dataclass(frozen=True)
class Found:
    project: Project  # With the folders, gone by now, whose sessions were its own.
    sessions: int


@dataclass(frozen=True)
class Survey:
    found: list[Found]  # The busiest first.
    elsewhere: int  # Sessions in no project: in the home folder, or in one that is gone.
    unplaced: dict[str, list[str]]  # By agent, the transcripts that name no folder.

    def advice(self, usual: str) -> str:
        """For when no project was found, which damaged records may be the reason for."""
        count = sum(map(len, self.unplaced.values()))
        return usual + f" `engrain scan` looks at {plural(count, 'transcript')} with no folder." * bool(count)


def survey(db: Database) -> Survey:
    every = list(_starts())
    by_folder, owners = _by_folder(every), dict[str, Project]()
    with db.read() as connection:
        known = projects.every(connection)
    for folder in filter(os.path.isdir, by_folder):
        project = find_project(db, Path(folder)) or Project(Path(folder))
        if project.enabled or may_be_project(project.path):
            owners[folder] = project
    owners = _without_containers(owners, {folder: len(starts) for folder, starts in by_folder.items()})
    counts, present = Counter[Path](), {project.path: project for project in owners.values()}
    for folder, project in owners.items():
        counts[project.path] += len(by_folder[folder])
    gone = {folder: starts for folder, starts in by_folder.items() if not os.path.isdir(folder)}
    present |= {p.path: p for p in known if p.path.is_dir() and may_be_project(p.path)}
    for folder, starts in gone.items():  # A repository may have had all its sessions in such folders.
        for root in filter(None, map(repository_root, (folder, *{s.checkout for s in starts} - {""}))):
            if may_be_project(Path(root)) and (around := find_project(db, Path(root))):
                present.setdefault(around.path, around)
    ranked = sorted(map(with_worktrees, present.values()), key=lambda p: (not p.enabled, -counts[p.path]))
    claimed = defaultdict[Path, list[Path]](list)
    for folder, project in _owners_of_gone(gone, [p for p in ranked if not only_holds_projects(p, known)]):
        counts[project.path] += len(gone[folder])
        claimed[project.path] += [] if project.owns(folder) else [Path(folder)]
    hashed = Counter(start.hashed for _, start in every if start.hashed)
    unclaimed = dict(hashed)
    for project in ranked:
        counts[project.path] += sum(unclaimed.pop(folder_hash(root), 0) for root in project.roots)
    found = [
        Found(_completed(project, claimed[project.path]), counts[project.path])
        for project in ranked
        if counts[project.path]
    ]
    found.sort(key=lambda one: (-one.sessions, one.project.path))
    unplaced: dict[str, list[str]] = {}
    for agent, start in (pair for pair in every if pair[1].file):
        unplaced.setdefault(agent, []).append(start.file)
    return Survey(found, sum(map(len, by_folder.values())) + hashed.total() - counts.total(), unplaced)


def plain_project(db: Database, folder: Path) -> Project | None:
    """Outside any repository, a folder is a project if it has a queue or sessions were held in it."""
    if not may_be_project(folder):
        return None
    for source in queue_sources():
        with suppress(OSError, EngrainError):
            if any(path.is_relative_to(folder) and path.is_file() for path in source.find(Project(folder))):
                return Project(folder)
    return next((one.project for one in survey(db).found if one.project.owns(str(folder))), None)


def with_removed_worktrees(db: Database, project: Project) -> Project:
    """With the folders that are gone, and whose sessions name its repository. Another clone keeps its own."""
    named = {
        folder: starts
        for folder, starts in _by_folder(_starts()).items()
        if any(map(_names_repository, starts)) and not os.path.isdir(folder)
    }
    if not named:
        return project
    with db.read() as connection:
        others = [other for other in projects.every(connection) if other.path != project.path]
    others = [other for other in others if not only_holds_projects(other, [project])]
    free = {folder: starts for folder, starts in named.items() if not _holder(folder, [project, *others])}
    claimed = (Path(folder) for folder, _ in _owners_of_gone(free, [project]))
    return replace(project, worktrees=(*project.worktrees, *claimed))


def claim_removed_worktrees(db: Database, project: Project) -> Project:
    return add_worktrees(db, project, with_removed_worktrees(db, project).worktrees)


def follow_moves(db: Database) -> None:
    """Find the projects whose folder is gone, where an agent has since worked in their new one."""
    with db.read() as connection:
        enabled = projects.enabled(connection)
    replaced = list(filter(moves.is_replaced, enabled))
    if any(p.transcripts for p in enabled) and (replaced or not all(p.path.is_dir() for p in enabled)):
        for folder in filter(os.path.isdir, _by_folder(_starts())):
            if moved := moves.moved_here(db, Path(folder)):
                moves.follow(db, *moved)
    for project in replaced:  # Consent was not given for what is there now.
        moves.catch_up(db, project.path)


def look_around(db: Database) -> None:
    """For the daemon, which tells of what this leaves in `news`."""
    follow_moves(db)
    new = unmentioned(db)
    with db.write() as connection:
        news.expect(connection, [one.project.path for one in new], described(new) if new else "")


def unmentioned(db: Database) -> list[Found]:
    """The projects that are new to the person. Nothing is looked at until some transcripts may be read."""
    with db.read() as connection:
        told = news.mentioned(connection)
        if not any(project.transcripts for project in projects.enabled(connection)):
            return []
    new = (one for one in survey(db).found if not one.project.enabled_at and one.project.path not in told)
    return [one for one in new if not moves.moved_here(db, one.project.path)]


def note_mentioned(db: Database, found: Collection[Found]) -> None:
    with db.write() as connection:
        news.note_mentioned(connection, [one.project.path for one in found])


def described(new: Sequence[Found]) -> str:
    names = [f"{one.project.name} ({plural(one.sessions, 'session')})" for one in new[:_NAMED]]
    more = f" and {len(new) - _NAMED} more" if len(new) > _NAMED else ""
    return f"Not watched: {', '.join(names)}{more}."


def _completed(project: Project, gone: Sequence[Path]) -> Project:
    remote = project.remote or identity.origin(project.path)
    return replace(project, worktrees=(*project.worktrees, *gone), remote=remote)


def _starts() -> Iterator[tuple[str, Start]]:
    """Each with its agent."""
    for source in all_sources().values():
        if isinstance(source, TranscriptSource):
            yield from ((source.name, start) for start in source.starts())


def _by_folder(starts: Iterable[tuple[str, Start]]) -> dict[str, list[Start]]:
    real, own = cache(os.path.realpath), f"{os.path.realpath(paths.data_dir())}/"
    found = defaultdict(list)
    for _, start in starts:
        is_usable = os.path.isabs(start.folder) and _is_text(start.folder + start.checkout)
        if is_usable and not real(start.folder).startswith(own):  # There we ask a model ourselves.
            found[real(start.folder)].append(start)
    return found


def _is_text(path: str) -> bool:
    return "\0" not in path and path.encode(errors="ignore").decode() == path


def may_be_project(path: Path) -> bool:
    spaces = (home_folder(), os.path.realpath(gettempdir()), os.path.realpath(paths.data_dir()))
    return path != Path(spaces[2]) and not any(Path(space).is_relative_to(path) for space in spaces[:2])


def _without_containers(owners: dict[str, Project], sessions: dict[str, int]) -> dict[str, Project]:
    """A plain folder takes in the plain ones below it. One like ~/code, which holds projects, is none."""
    owners = dict(owners)
    for top in sorted(owners):
        project = owners[top]
        if project.id or repository_root(top) or project.path != Path(top):
            continue
        below = [folder for folder in owners if folder.startswith(f"{top}/")]
        apart = any(owners[folder].id or repository_root(folder) for folder in below)
        if apart or sum(sessions[folder] for folder in below) > sessions[top]:
            del owners[top]
        else:
            owners |= dict.fromkeys(below, project)
    return owners


def _owners_of_gone(gone: dict[str, list[Start]], ranked: Sequence[Project]) -> Iterator[tuple[str, Project]]:
    remotes = cache(identity.remotes)

    @cache
    def is_named(project: Project, remote: str, commit: str, checkout: str) -> bool:
        if checkout:
            return project.owns(checkout)
        if remote and remotes(project.path):
            return any(identity.names(remote, own) for own in remotes(project.path))
        return identity.has_commit(project.path, commit)

    for folder, starts in gone.items():
        # Sessions of two repositories may have used one name for their worktrees, and then it is neither's.
        said = {(start.remote, start.commit, start.checkout) for start in starts if _names_repository(start)}
        named = (p for p in ranked if said and all(is_named(p, *words) for words in said))
        if owner := _holder(folder, ranked) or next(named, None):
            yield folder, owner


def _holder(folder: str, known: Sequence[Project]) -> Project | None:
    near = (p for p in known if any(f"{folder}/".startswith(f"{root}/") for root in p.roots))
    return next((project for project in near if project.owns(folder)), None)


def _names_repository(start: Start) -> bool:
    return bool(start.remote or start.commit or start.checkout)

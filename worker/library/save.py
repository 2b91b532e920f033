"""Back up, write through the journal, read back, and undo it all if that fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from engrain.core.edits import Edit
from engrain.core.errors import EngrainError
from engrain.core.files import read_bytes, real_path
from engrain.core.git import git
from engrain.core.model import Project
from engrain.core.repository import checkout_root
from engrain.core.text import clip, digest, plural
from engrain.db import decisions
from engrain.db.engine import Database
from engrain.worker.decisions import journal
from engrain.worker.decisions.branch import commit_files
from engrain.worker.decisions.journal import Plan
from engrain.worker.decisions.undo import Reversal, undo
from engrain.worker.formats.pwrl.folder import FOLDER, load_library
from engrain.worker.library.backups import plan_backup
from engrain.worker.library.pipeline import Prepared
from engrain.worker.projects import registered


@dataclass(frozen=True)
class Saved:
    id: str  # For `engrain undo`.
    backup: Path | None


def plan_for(project: Project, prepared: Prepared) -> Plan:
    items = [placement.page.item for placement in prepared.placements]
    what = f"learning: {clip(items[0].title, 56)}" if len(items) == 1 else plural(len(items), "learning")
    return Plan(
        project, "extract", digest(" ".join(item.id for item in items), 8), f"Add {what}", prepared.edits
    )


def save(db: Database, plan: Plan, now: datetime) -> Saved:
    """Carry out any plan, with a backup and a check if it touches the library."""
    project = registered(db, plan.project)
    folder = real_path(project.path / FOLDER)
    pages = [edit for edit in plan.edits if edit.path.is_relative_to(folder)]
    backup = plan_backup(project.path, now) if pages else []
    journal.commit(db, replace(plan, project=project, edits=[*backup, *plan.edits]), now)
    if pages and (problem := _fault(project.path, pages)):
        _restore(db, project, plan.subject, [*backup, *plan.edits])
        raise EngrainError(f"The library did not read back as it was written: {problem}", "It was restored.")
    return Saved(plan.subject, next((edit.path for edit in backup if edit.path.suffix == ".gz"), None))


def _restore(db: Database, project: Project, subject: str, edits: Sequence[Edit]) -> None:
    """Put back the very bytes. An ordinary undo would take the damage for a hand edit, and keep it."""
    with db.read() as connection:
        decision = next(made for made in decisions.done(connection, project.id) if made.subject == subject)
    undo(db, Reversal(project, decision, [Edit(e.path, read_bytes(e.path), e.before) for e in edits]))


def _fault(root: Path, edits: Sequence[Edit]) -> str:
    library = load_library(root)
    folder = real_path(library.folder)
    for edit in edits:
        path = edit.path.relative_to(folder).as_posix()
        if path in library.problems:
            return library.problems[path]
        if (library.contents.get(path) or read_bytes(edit.path)) != edit.after:
            return f"{edit.path} holds something else."
    return ""


def require_git(root: Path) -> None:
    """Checked before anything is asked or written."""
    if not checkout_root(str(root)):
        raise EngrainError(f"{root} is not a git repository, so nothing can be committed.", "Drop --commit.")
    git(root, "var", "GIT_COMMITTER_IDENT")


def commit_saved(plan: Plan, sources: Sequence[str]) -> str:
    """Commit the plan's files and no others. Returns the commit's short id."""
    root = plan.project.path
    more = [f"- and {len(sources) - 20} more"] if len(sources) > 20 else []
    message = "\n".join([plan.summary, "", "Extracted from:", *(f"- {name}" for name in sources[:20]), *more])
    ignored = git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", FOLDER).split(
        "\0"
    )
    unwanted = {root / name for name in ignored}
    paths = [edit.path for edit in plan.edits if edit.path not in unwanted]
    try:
        if not paths:
            raise EngrainError(f"git ignores {FOLDER}.")
        commit_files(root, paths, message)
    except EngrainError as error:
        advice = f"Commit {FOLDER} yourself, or take them back with `engrain undo {plan.subject}`."
        raise EngrainError(f"The learnings are saved, but not committed: {error.cause}", advice) from None
    return git(root, "rev-parse", "--short", "HEAD").strip()

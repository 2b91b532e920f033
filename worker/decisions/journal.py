"""Plan, journal, write, commit: files and rows end up all changed or all as they were, even after a kill."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from engrain.core.edits import Edit, Style, changing
from engrain.core.errors import ChangedError, EngrainError, explain
from engrain.core.files import read_bytes
from engrain.core.model import UNDECIDED, Candidate, Project, Rule, Scope, State
from engrain.db import candidates, cursors, decisions, observations, projects, rules
from engrain.db.decisions import Decision, Progress
from engrain.db.engine import Database
from engrain.db.observations import Stage
from engrain.worker.compare.kept import keep_pairs
from engrain.worker.decisions import follow_up, snapshots
from engrain.worker.decisions.merge import merged
from engrain.worker.decisions.write import require_unchanged, write
from engrain.worker.ingest.tail import EMPTY_FINGERPRINT
from engrain.worker.projects import registered, require_folder


@dataclass(frozen=True)
class Plan:
    """Everything that one decision changes."""

    project: Project
    action: str
    subject: str  # The id by which `undo` finds it.
    summary: str
    edits: Sequence[Edit] = ()
    rules: Sequence[Rule] = ()  # New or changed.
    candidates: Sequence[tuple[Candidate, State]] = ()  # Each as it was shown, and its new state.
    archived: Sequence[int] = ()  # Observations.
    undoable: bool = True
    kept: Sequence[str] = ()  # Conflicts that are let stand, each a `pair`.


def combine(edits: Iterable[Edit]) -> list[Edit]:
    """One edit a file, from edits that were each planned on the file as it is."""
    by_path: dict[object, Edit] = {}
    for edit in edits:
        first = by_path.get(edit.path)
        by_path[edit.path] = edit if first is None else replace(first, after=merged(edit, first.after))
    return changing(by_path.values())


def commit(db: Database, plan: Plan, now: datetime) -> None:
    if plan.edits:
        require_folder(plan.project)
    project = registered(db, plan.project)
    edits = combine(plan.edits)
    with exclusive(db, project):
        for edit in edits:
            require_unchanged(edit)
        entries = snapshots.entries_for(project, edits)
        with db.write() as connection:
            _require_undecided(connection, plan)
            previous = _previous(connection, project, plan)
            decision = Decision(
                project.id, plan.action, plan.subject, plan.summary, Progress.WRITING, now, entries, previous
            )
            decision = replace(decision, id=decisions.add(connection, decision))
            cursors.distrust(connection, [str(edit.path) for edit in edits])

        def finish(connection: Connection) -> None:
            _change_rows(connection, project, plan, now)
            emptied = [str(edit.path) for edit in edits if edit.after == b"" == read_bytes(edit.path)]
            cursors.restart(connection, emptied, EMPTY_FINGERPRINT)
            if plan.undoable:
                decisions.set_progress(connection, decision.id, Progress.DONE)
            else:
                decisions.remove(connection, decision.id)

        with rolled_back_on_failure(db, decision):
            snapshots.save(project, entries, edits)
            write_then(db, edits, finish)
        if not plan.undoable:
            snapshots.discard(entries)
    if plan.rules:
        follow_up.compare_listed(db, project, now)
    if plan.undoable:
        follow_up.refresh_recall(db, project)


def write_then(db: Database, edits: Iterable[Edit], finish: Callable[[Connection], None]) -> None:
    # Queues go last, so that an entry is in its archive before it leaves its queue.
    for edit in sorted(edits, key=lambda edit: len(edit.after or b"") < len(edit.before or b"")):
        write(edit)
    with db.write() as connection:
        finish(connection)


@contextmanager
def exclusive(db: Database, project: Project) -> Iterator[None]:
    """Keep consolidation, ingest and other decisions out, and first settle any that was interrupted."""
    with db.lock(f"project-{project.id}", 600), db.lock(f"ingest-{project.id}", 600), db.lock("write"):
        for decision in _unfinished(db):
            if decision.project_id == project.id:
                _roll_back(db, decision)
        yield


@contextmanager
def rolled_back_on_failure(db: Database, decision: Decision) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        with suppress(OSError, EngrainError):  # The journal still has it, for the next start.
            if any(unfinished.id == decision.id for unfinished in _unfinished(db)):
                _roll_back(db, decision)
        if isinstance(error, OSError):
            advice = "Nothing was changed. Check its permissions and the disk's free space."
            raise EngrainError(f"Could not write: {explain(error)}", advice) from None
        raise


def recover(db: Database) -> None:
    """Roll back what a killed process left half done. A project that cannot be written now waits."""
    for project_id in {decision.project_id for decision in _unfinished(db)}:
        with db.read() as connection:
            project = projects.get(connection, project_id)
        with suppress(OSError, EngrainError):
            require_folder(project)
            with exclusive(db, project):
                pass


def _unfinished(db: Database) -> list[Decision]:
    with db.read() as connection:
        return decisions.unfinished(connection)


def _roll_back(db: Database, decision: Decision) -> None:
    undoing = decision.progress == Progress.UNDOING
    # No file is touched before every snapshot is in place.
    edits = snapshots.load(decision.files) if snapshots.exist(decision.files) else []
    wanted = edits if undoing else [edit.reversed() for edit in edits]
    for edit in sorted(wanted, key=lambda edit: edit.style is Style.TEXT):
        with suppress(ChangedError):  # Edited by hand since, and theirs is the later word.
            write(edit)
    with db.write() as connection:
        cursors.distrust(connection, [str(edit.path) for edit in edits])
        if undoing:
            decisions.set_progress(connection, decision.id, Progress.DONE)
        else:
            decisions.remove(connection, decision.id)
    if not undoing:
        snapshots.discard(decision.files)
        snapshots.remove_new_folders(decision.files)


def _require_undecided(connection: Connection, plan: Plan) -> None:
    current = candidates.by_id(connection, (shown.id for shown, _ in plan.candidates))
    for shown, _ in plan.candidates:
        now = current.get(shown.id)
        if now is None or (now.state is not shown.state and now.state not in UNDECIDED):
            what = f"{now.state} meanwhile" if now else "merged into another meanwhile"
            raise ChangedError(f"Candidate {shown.id} was {what}.", "Nothing was changed.")


def _previous(connection: Connection, project: Project, plan: Plan) -> dict[str, Any]:
    stored = {rule.id: rule for rule in rules.of_project(connection, project.id)} if plan.rules else {}
    return {
        "candidates": [[shown.id, shown.state, shown.rule_id] for shown, _ in plan.candidates],
        "rules": {
            rule.id: rules.to_json(stored[rule.id]) if rule.id in stored else None for rule in plan.rules
        },
        "archived": list(plan.archived),
        "kept": list(plan.kept),
    }


def _change_rows(connection: Connection, project: Project, plan: Plan, now: datetime) -> None:
    owned = (
        replace(rule, project_id=None if rule.scope is Scope.GLOBAL else project.id) for rule in plan.rules
    )
    rules.save(connection, project.id, owned)
    for shown, state in plan.candidates:
        rule_id = plan.rules[0].id if state is State.APPROVED and plan.rules else shown.rule_id
        candidates.set_state(connection, shown.id, state, rule_id)
        observations.stage_candidate(connection, shown.id, Stage.DECIDED)
    observations.set_archived(connection, plan.archived, now)
    keep_pairs(connection, plan.kept)

"""Reversing a decision, while keeping whatever was edited by hand since."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from engrain.core import clock
from engrain.core.edits import Edit, Style, changing, rewrite
from engrain.core.errors import ChangedError, EngrainError
from engrain.core.files import decode, read_bytes
from engrain.core.model import Project, State
from engrain.core.text import letters
from engrain.db import candidates, cursors, decisions, observations, projects, rules
from engrain.db.decisions import Decision, Progress
from engrain.db.engine import Database
from engrain.db.observations import Stage
from engrain.worker.agents import blocks
from engrain.worker.compare.kept import forget_pairs
from engrain.worker.decisions import branch, follow_up, journal, snapshots
from engrain.worker.decisions.merge import merged
from engrain.worker.decisions.rules import edits_to_change
from engrain.worker.decisions.write import require_unchanged
from engrain.worker.projects import no_project, require_folder
from engrain.worker.rulebook import read_rulebook


@dataclass(frozen=True)
class Reversal:
    project: Project
    decision: Decision
    edits: Sequence[Edit]
    untouched: Sequence[Path] = ()  # Files that the decision changed, and that hold its change no more.


def plan_undo(db: Database, project: Project, subject: str | None = None) -> Reversal:
    """Plan to reverse the last decision, or the last about one candidate or rule."""
    with db.read() as connection:
        made = decisions.done(connection, project.id)
    matching = [decision for decision in made if subject is None or _concerns(decision, subject)]
    if not matching:
        about = f" about {subject!r}" if subject else ""
        raise EngrainError(f"There is no decision{about} to undo here.")
    _require_one_subject(matching, subject)
    decision = matching[0]
    if decision.files:
        require_folder(project)
    later = [other for other in made if other.id > decision.id]
    for other in later:
        if other.previous["rules"].keys() & decision.previous["rules"].keys():
            raise EngrainError(
                f"A later decision changed the same rule: {other.summary}",
                f"Undo that one first: `engrain undo {other.subject}`.",
            )
    edits = [_onto_current(edit.reversed()) for edit in snapshots.load(decision.files)]
    edits = _sparing_later_rules(db, project, decision, later, edits)
    untouched = [edit.path for edit in edits if edit.shown and edit.before == edit.after]
    if untouched and (elsewhere := branch.holder_of(project.path, decision.subject)):
        raise EngrainError(
            f"That decision was committed on the branch {elsewhere}, which is not checked out.",
            f"Undo it there, or first delete the branch: `git branch -D {elsewhere}`.",
        )
    return Reversal(project, decision, changing(edits), untouched)


def project_that_decided(db: Database, here: Project | None, subject: str | None) -> Project:
    """Whose decision is meant. Outside a project, it is the last of all.

    Inside one it is its own, unless only others have one about `subject`, as about a global rule.
    """
    if here and not subject:
        return here
    with db.read() as connection:
        known = {project.id: project for project in projects.every(connection)}
        made = (decision for project_id in known for decision in decisions.done(connection, project_id))
        matching = [decision for decision in made if subject is None or _concerns(decision, subject)]
    if not matching or (here and any(decision.project_id == here.id for decision in matching)):
        return here or no_project(db)
    _require_one_subject(matching, subject)
    return known[max(matching, key=lambda decision: decision.id).project_id]


def undo(db: Database, reversal: Reversal) -> None:
    project, decision = reversal.project, reversal.decision
    with journal.exclusive(db, project):
        for edit in reversal.edits:
            require_unchanged(edit)
        with db.write() as connection:
            if decision not in decisions.done(connection, project.id):
                raise ChangedError("That decision was undone meanwhile.")
            decisions.set_progress(connection, decision.id, Progress.UNDOING)
            cursors.distrust(connection, [str(edit.path) for edit in reversal.edits])
        with journal.rolled_back_on_failure(db, replace(decision, progress=Progress.UNDOING)):
            journal.write_then(db, reversal.edits, lambda connection: _restore_rows(connection, decision))
        snapshots.discard(decision.files)
        snapshots.remove_new_folders(decision.files)
    follow_up.compare_listed(db, project, clock.now())
    follow_up.refresh_recall(db, project)


def caveats(reversal: Reversal) -> list[str]:
    """What an undo left as it was, though the person might think it changed."""
    said = [f"{path} no longer held the change, and is as it was." for path in reversal.untouched]
    if reversal.edits and branch.is_committed(reversal.project.path, reversal.decision.subject):
        name = branch.branch_for(reversal.decision.subject)
        said.append(f"The commit on the branch {name} stays; only the working files were changed back.")
    return said


def _require_one_subject(matching: Sequence[Decision], subject: str | None) -> None:
    if subject and len({decision.subject for decision in matching}) > 1 and len(subject) < 8:
        raise EngrainError(f"Several ids start with {subject!r}.", "Give the whole id.")


def _concerns(decision: Decision, subject: str) -> bool:
    ids = (
        decision.subject,
        *decision.previous["rules"],
        *(row[0] for row in decision.previous["candidates"]),
    )
    return bool(subject) and any(known.startswith(subject) for known in ids)


def _onto_current(edit: Edit) -> Edit:
    """The edit as it falls on today's file, so that the diff shown is the one written."""
    if edit.style in (Style.LINES, Style.APPENDED):
        return edit
    current = read_bytes(edit.path)
    old, new = (decode((edit.blank or b"") if data is None else data) for data in (edit.before, edit.after))
    if current in (edit.before, edit.after, None) or not blocks.only_blocks_differ(old, new):
        return replace(edit, before=current, after=merged(edit, current))
    with blocks.naming(edit.path):  # Merges and formatters may have moved, doubled or respaced them.
        after = rewrite(current or b"", lambda text: blocks.replayed(old, new, text))
    is_bare = (edit.after is None or edit.blank) and letters(decode(after)) == letters(
        decode(edit.blank or b"")
    )
    return replace(edit, before=current, after=None if is_bare else after)


def _sparing_later_rules(
    db: Database, project: Project, decision: Decision, later: list[Decision], edits: list[Edit]
) -> list[Edit]:
    """A first rule may also have prepared its file, and rules added since still need that.

    So where they share the file, its target takes the rule out and the rest stays.
    """
    shared = {entry["path"] for other in later for entry in other.files}
    made = [rule_id for rule_id, before in decision.previous["rules"].items() if before is None]
    if not shared or len(made) != 1 or len(decision.previous["rules"]) != 1:
        return edits
    rule = read_rulebook(db, project).rules.get(made[0])
    removals = {edit.path: edit for edit in edits_to_change(project, rule, None)} if rule else {}
    held_in = set(rule.places.values()) & shared if rule else set()
    return [
        removals.get(edit.path, edit) if str(edit.path) in held_in and edit.after is not None else edit
        for edit in edits
    ]


def _followers(connection: Connection, decision: Decision) -> list[tuple[str, State, None]]:
    """Candidates of other projects that took on the decision later, because they teach the same lesson."""
    first_decided = (id_ for id_, _, rule_id in decision.previous["candidates"] if not rule_id)
    return [
        (other.id, State.READY if other.ripe else State.WATCHING, None)
        for own in candidates.by_id(connection, first_decided).values()
        for other in candidates.linked(connection, own.shared or own.id)
        if (other.state, other.rule_id) == (own.state, own.rule_id)
    ]


def _restore_rows(connection: Connection, decision: Decision) -> None:
    previous = decision.previous
    rules.remove(connection, decision.project_id, previous["rules"])
    rules.save(
        connection, decision.project_id, map(rules.from_json, filter(None, previous["rules"].values()))
    )
    for candidate_id, state, rule_id in [*_followers(connection, decision), *previous["candidates"]]:
        candidates.set_state(connection, candidate_id, State(state), rule_id)
        observations.stage_candidate(connection, candidate_id, Stage.PENDING)
    observations.set_archived(connection, previous["archived"], None)
    forget_pairs(connection, previous.get("kept", ()))
    decisions.remove(connection, decision.id)

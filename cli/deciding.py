"""Deciding from a script or a single command: show, confirm, write, and say what happened."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.gates import announce_hook, gate_rows, hook_following
from engrain.cli.keyboard import ask, confirm, is_interactive
from engrain.cli.output import console, note, say, short_path
from engrain.cli.views import Json, matches_json, rule_json
from engrain.core.errors import EngrainError
from engrain.core.model import UNDECIDED, Candidate, Project, Rule, Scope
from engrain.db import candidates, projects
from engrain.worker.consolidate import inbox
from engrain.worker.decisions import branch
from engrain.worker.decisions.approval import Approval, ApprovalPlanner, require_consent
from engrain.worker.decisions.journal import Plan, commit
from engrain.worker.jobs import run_replays
from engrain.worker.model.asking import model_for


@dataclass(frozen=True)
class Flags:
    yes: bool
    override: bool = False
    confirm_sensitive: bool = False
    branch: bool = False
    quiet: bool = False  # JSON is wanted, so stdout gets nothing else.
    keep_both: bool = False  # Overriding retires nothing.


@contextmanager
def judging_planner(context: Context, project: Project) -> Iterator[ApprovalPlanner]:
    """A planner at which the model judges, if there is one. If that fails, the person is told on leaving."""
    planner = ApprovalPlanner(
        context.db, project, context.now, model_for(context.db, project, context.settings)
    )
    try:
        yield planner
    finally:
        if planner.model_error:
            note(f"warning: Duplicates and conflicts were judged offline. {planner.model_error}")


def find_candidate(context: Context, candidate_id: str) -> tuple[Context, Candidate]:
    """An undecided candidate by its id or the start of it, and the context of its project."""
    with context.db.read() as connection:
        found = candidates.starting_with(connection, candidate_id) if candidate_id else []
        if context.in_project:  # A shared lesson may have been listed under another project's id.
            alike = (one for named in found for one in (named, *inbox.twins(connection, named)))
            own = [candidate for candidate in found if candidate.project_id == context.project.id]
            found = own or list({c.id: c for c in alike if c.project_id == context.project.id}.values())
        if len(found) != 1:
            problem = "Several candidates start with" if found else "There is no candidate"
            where = f" in {context.project.name}" if context.in_project else ""
            raise EngrainError(
                f"{problem} {candidate_id!r}{where}.", "`engrain candidates --all` lists them."
            )
        candidate = found[0]
        if candidate.state not in UNDECIDED:
            raise EngrainError(
                f"Candidate {candidate.id} was {candidate.state} already.",
                f"`engrain undo {candidate.id}` reverses a decision.",
            )
        return context.at(projects.get(connection, candidate.project_id)), inbox.as_offered(
            connection, candidate
        )


def replay_gates(context: Context, candidate: Candidate) -> None:
    """In each project that has seen its lesson."""
    with context.db.read() as connection:
        seen_in = [projects.get(connection, id_) for id_ in inbox.project_ids(connection, candidate)]
    for project in seen_in:
        run_replays(context.db, project, context.settings)


def carry_out(context: Context, plan: Plan, question: str, *, yes: bool, quiet: bool = False) -> None:
    if plan.edits and not (quiet and yes):
        console(stderr=quiet).print(render.diff(plan.edits, context.root))
    announce_hook(plan.rules)
    confirm(question, yes)
    with hook_following(plan.rules):
        commit(context.db, plan, context.now)


def save_approvals(context: Context, approvals: Sequence[Approval], plan: Plan, flags: Flags) -> None:
    """The checks before writing, then the write."""
    root = plan.project.path
    for approval in approvals if len(approvals) == 1 else ():
        if not (flags.quiet and flags.yes):
            rows = [("Rule", render.text(approval.rule.text)), *render.match_rows(approval.matches, root)]
            rows += gate_rows(approval.rule.gate, failed="failed") if approval.rule.gate else []
            console(stderr=flags.quiet).print(render.labelled(rows))
    for approval in approvals:
        require_consent(approval, override=flags.override, confirm_sensitive=flags.confirm_sensitive)
    for retired in (rule for rule in plan.rules if not rule.active):
        (note if flags.quiet else say)(f"Retires {retired.id}: {retired.text}")
    for warning in dict.fromkeys(warning for approval in approvals for warning in approval.warnings):
        note(f"warning: {warning}")
    name, tracked = branch.branch_for(plan.subject), _tracked_paths(plan)
    if flags.branch and context.root != root:
        raise EngrainError(f"Rules are written to the main checkout, {root}.", "Use --branch from there.")
    if flags.branch:
        branch.require_committable(root, tracked, name)
    carry_out(context, plan, "Save?", yes=flags.yes, quiet=flags.quiet)
    if flags.branch:
        _publish(root, tracked, name, approvals)


def _tracked_paths(plan: Plan) -> list[Path]:
    return [edit.path for edit in plan.edits if edit.shown and edit.path.is_relative_to(plan.project.path)]


def _publish(root: Path, paths: Sequence[Path], name: str, approvals: Sequence[Approval]) -> None:
    title = f"Add rule: {approvals[0].rule.title}" if len(approvals) == 1 else f"Add {len(approvals)} rules"
    body = "\n".join(f"- {approval.rule.text}" for approval in approvals)
    branch.commit_on_branch(root, paths, name, f"{title}\n\n{body}")
    note(f"Committed on the new branch {name}.")
    # Pushing leaves the machine, so --yes does not cover it.
    if is_interactive() and branch.can_open_pull_request(root) and ask("Push it and open a pull request?"):
        note(branch.open_pull_request(root, name, title, body))


def where_saved(rule: Rule, project: Project, root: Path) -> str:
    if rule.waits:
        return f"for the files of {project.name}, until `engrain enable` is run there"
    if rule.scope is Scope.PROJECT:
        return "in " + ", ".join(dict.fromkeys(short_path(Path(p), root) for p in rule.places.values()))
    reach = "every project" if rule.scope is Scope.GLOBAL else project.name
    when = "at each session start" if rule.always else "by its gate" if rule.gate else "when it fits"
    return f"as a personal rule for {reach}, given {when}"


def approval_json(approval: Approval) -> Json:
    notes = {"warnings": approval.warnings, "model_error": approval.model_error}
    retired = {"retired": [old.id for old in approval.plan.rules[1:]]}
    return rule_json(approval.rule) | matches_json(approval.matches) | notes | retired

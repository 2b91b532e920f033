"""Importing rules and dismissals. What comes in goes through the same checks as any approval."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from engrain.core.clock import parse_time
from engrain.core.edits import one_after_another
from engrain.core.errors import EngrainError
from engrain.core.model import (
    CONFIDENCES,
    OPEN,
    Candidate,
    Draft,
    KnownRule,
    Match,
    Project,
    Relation,
    Rule,
    Scope,
    State,
    Type,
)
from engrain.core.parsing import list_field, parse_entry, parse_json, text_field
from engrain.core.scrub import label, safe_line
from engrain.core.settings import Settings
from engrain.core.text import LONGEST_TITLE, clip, digest, plural
from engrain.db import candidates, imports
from engrain.db.engine import Database
from engrain.worker.compare.index import RuleIndex
from engrain.worker.compare.kept import pair
from engrain.worker.decisions.approval import Approval, ApprovalPlanner, present_targets
from engrain.worker.decisions.choice import GLOBAL, default_targets
from engrain.worker.decisions.gates import written_gate
from engrain.worker.decisions.journal import Plan, combine, commit
from engrain.worker.decisions.requests import request_rule
from engrain.worker.decisions.rules import MAX_RULE_CHARS
from engrain.worker.projects import no_project, registered
from engrain.worker.registry import PERSONAL, all_targets
from engrain.worker.rulebook import read_rulebook, rules_from_around
from engrain.worker.upkeep.destinations import Reference, destinations, read_reference
from engrain.worker.upkeep.export import Line


@dataclass(frozen=True)
class Entry:
    place: str  # In the file, for an error.
    fields: Line
    project: Project | None  # None for the current one.
    for_all: bool
    reference: Reference | None = None  # How the line names its project.

    @property
    def is_exported(self) -> bool:
        """Whether it stood beside the file's other rules already."""
        return "id" in self.fields and "scope" in self.fields

    @property
    def keeps_its_place(self) -> bool:
        return self.project is not None


@dataclass(frozen=True)
class Import:
    """For one project."""

    approvals: list[Approval]
    foreign: list[Approval]  # Those of them that no export wrote.
    dismissals: list[Candidate]
    known: int  # Left out, because a rule or a dismissal says exactly that already.
    plan: Plan
    awaited: dict[str, list[str]]  # The targets of the rules that belong in files which are not here yet.


def read_entries(
    db: Database, here: Project | None, content: str, name: str, *, to_targets: bool
) -> list[Entry]:
    """All or nothing: one bad line refuses the file. With `to_targets`, every rule is for this project."""
    is_list = content.lstrip().startswith("[")  # As `export --json` writes.
    lines = map(json.dumps, parse_json(content, Path(name))) if is_list else content.split("\n")
    entries = []
    for number, line in ((number, line) for number, line in enumerate(lines, 1) if line.strip()):
        with _blaming(place := f"{name}, {'item' if is_list else 'line'} {number}"):
            fields = parse_entry(line)
            fields |= {
                key: str(fields[key]).strip(" .").lower() for key in ("type", "scope") if key in fields
            }
            is_dismissal = _is_dismissal(fields)
            # An earlier version's lines say nothing of delivery, and become personal rules here.
            is_placed = is_dismissal or ("always" in fields and "scope" in fields and not to_targets)
            named = fields.get("project") if is_placed else None
            for_all = is_placed and (fields.get("scope") == Scope.GLOBAL or (is_dismissal and named is None))
            reference = None if for_all or named is None else read_reference(named)
            entries.append(Entry(place, fields, no_project(db) if for_all else None, for_all, reference))
    found = destinations(db, here, (entry.reference for entry in entries if entry.reference))
    return [replace(entry, project=found[entry.reference]) if entry.reference else entry for entry in entries]


@one_after_another()
def plan_import(
    planner: ApprovalPlanner,
    entries: Sequence[Entry],
    targets: Sequence[str],
    beside: Sequence[Entry] = (),
    *,
    supersede: bool = True,
) -> Import:
    """`beside` is the whole file. Its wider rules may be here from an earlier import."""
    around = rules_from_around(planner.db, planner.project)
    beside = [entry for entry in beside if entry.for_all or entry.project in around]
    refusals = [entry for entry in entries if _is_dismissal(entry.fields)]
    stated = [(entry, _rule(planner, entry)) for entry in entries if not _is_dismissal(entry.fields)]
    new = list(_new_rules(planner, stated, targets))
    together = {_wording(str(e.fields.get("text"))) for e in (*entries, *beside) if e.is_exported}
    approvals, awaited = [], {}
    last = {rule.globs: rule for _, rule in new}.values()  # Each file is fullest with its last rule.
    for (entry, rule), matches in zip(new, planner.matches([rule.text for _, rule in new]), strict=True):
        matches = [match for match in matches if not _was_settled(entry, match, together)]
        plan = partial(planner.plan, rule, matches=matches, supersede=supersede, warn=rule in last)
        approval = _approval(planner, entry, rule, targets, plan)
        if _belongs_in_files(entry) and not planner.project.path.is_dir():
            awaited[rule.id] = list(list_field(entry.fields, "targets"))
            approval = replace(approval, rule=replace(approval.rule, scope=Scope.PROJECT))
        approvals.append(approval)
    # New rules come last, so that one of them is never overwritten by a retirement.
    changed = {rule.id: rule for approval in approvals for rule in approval.plan.rules[1:]}
    changed |= {approval.rule.id: approval.rule for approval in approvals}
    edits = combine(edit for approval in approvals for edit in approval.plan.edits)
    dismissals, refused = _dismissals(planner, refusals)
    subject = approvals[0].rule.id if approvals else dismissals[0].id if dismissals else ""
    summary = (
        f"Imported {plural(len(approvals), 'rule') if approvals else plural(len(dismissals), 'dismissal')}"
    )
    closed = [(candidate, State.DISMISSED) for candidate in (*dismissals, *refused)]
    kept = [one for approval in approvals for one in approval.plan.kept]
    return Import(
        approvals,
        [approval for approval, (entry, _) in zip(approvals, new, strict=True) if not entry.is_exported],
        dismissals,
        len(entries) - len(approvals) - len(dismissals),
        Plan(planner.project, "import", subject, summary, edits, list(changed.values()), closed, kept=kept),
        awaited,
    )


def with_conflicts_kept(found: Import) -> Import:
    """For the rules of one file that contradict each other."""
    new = [approval.rule for approval in found.approvals]
    index = RuleIndex([KnownRule(rule.text, id=rule.id) for rule in new])
    matches = ((rule, match) for rule in new for match in index.matches(rule.text))
    kept = [
        pair(rule.id, f"{match.rule.id}") for rule, match in matches if match.relation is Relation.CONFLICT
    ]
    return replace(found, plan=replace(found.plan, kept=[*found.plan.kept, *kept]))


def save(db: Database, found: Import, now: datetime) -> None:
    project = registered(db, found.plan.project)
    with db.write() as connection:  # Archived, they count for nothing until the decision, nor after its undo.
        candidates.save(connection, (replace(one, project_id=project.id) for one in found.dismissals), now)
        if found.awaited:
            earlier = imports.awaited(connection, project.id)
            imports.set_awaited(connection, project.id, earlier | found.awaited)
    commit(db, replace(found.plan, project=project), now)


def offer_awaited_rules(db: Database, project: Project, settings: Settings) -> int:
    """Those that its files lack go to review, since a file changes only by a diff that was shown."""
    with db.read() as connection:
        awaited = imports.awaited(connection, project.id)
    lacking = list(read_rulebook(db, project).waiting.values()) if awaited else []
    for rule in lacking:
        targets = [name for name in awaited[rule.id] if name in all_targets()]
        asked = request_rule(db, project, settings, rule.text, source="import", targets=targets)
        with db.write() as connection:
            candidates.set_gate(connection, asked.id, rule.gate)
    if awaited:
        with db.write() as connection:
            imports.set_awaited(connection, project.id, {})
    return len(lacking)


def require_agreement(planner: ApprovalPlanner, approvals: Sequence[Approval]) -> None:
    """The rules of one file are checked against each other too."""
    texts = [approval.rule.text for approval in approvals]
    others = [KnownRule(text) for text in texts] if len(texts) > 1 else []
    for text, matches in zip(texts, planner.matches(texts, others), strict=True):
        for match in matches:
            if match.relation is Relation.CONFLICT and match.rule.text != text:
                raise EngrainError(
                    f"CONFLICT: {text!r} contradicts {match.rule.text!r} in the same file.",
                    "Remove one, or pass --keep-both to import both.",
                )


def _new_rules(
    planner: ApprovalPlanner, stated: Sequence[tuple[Entry, Rule]], targets: Sequence[str]
) -> Iterator[tuple[Entry, Rule]]:
    """Those that would change something."""
    # Once the files are here, a rule that waited for them can be written.
    standing = planner.rulebook.rules | ({} if planner.project.path.is_dir() else planner.rulebook.waiting)
    ours = {_wording(rule.text): rule for rule in standing.values()}
    written, seen = {_wording(rule.text) for rule in planner.rulebook.known}, set[str]()
    for entry, rule in stated:
        if (wording := _wording(rule.text)) in seen:
            continue
        seen.add(wording)
        if same := ours.get(wording):
            if targets and same.scope is Scope.PERSONAL:  # It is moved there.
                yield entry, same
            elif rule.gate and not same.gate:  # A file carries no gate.
                yield entry, replace(same, gate=rule.gate)
        elif earlier := standing.get(rule.id) if entry.keeps_its_place else None:
            with _blaming(entry.place):
                when = parse_time(entry.fields.get("approved_at"))
            if when and when > earlier.approved_at and not earlier.places:  # Reworded there.
                yield entry, rule
        elif wording not in written or (entry.keeps_its_place and not _belongs_in_files(entry)):
            yield entry, rule


def _was_settled(entry: Entry, match: Match, together: set[str]) -> bool:
    """Whether this is a conflict that the person accepted when they approved the rule."""
    if match.relation is not Relation.CONFLICT or not entry.is_exported:
        return False
    came_by_git = entry.keeps_its_place and match.rule.path is not None
    return _wording(match.rule.text) in together or came_by_git


def _is_dismissal(fields: Line) -> bool:
    return "dismissed" in fields and "text" not in fields


def _belongs_in_files(entry: Entry) -> bool:
    return entry.keeps_its_place and entry.fields.get("scope") == Scope.PROJECT


def _approval(
    planner: ApprovalPlanner,
    entry: Entry,
    rule: Rule,
    targets: Sequence[str],
    plan: Callable[[Sequence[str]], Approval],
) -> Approval:
    if targets or not (_belongs_in_files(entry) and planner.project.path.is_dir()):
        held = present_targets(rule) if rule.id in planner.rulebook.rules else [PERSONAL]
        return plan(targets or ([GLOBAL] if entry.for_all else held))
    named = list(rule.places) or [
        name for name in list_field(entry.fields, "targets") if name in all_targets()
    ]
    try:
        return plan(named or default_targets(planner.project))
    except EngrainError:  # That tool is not set up here.
        return plan(default_targets(planner.project))


def _dismissals(
    planner: ApprovalPlanner, entries: Sequence[Entry]
) -> tuple[list[Candidate], list[Candidate]]:
    """The new ones, each a candidate with no evidence, and the project's candidates that they turn down."""
    project, now, new = planner.project, planner.now, {}
    with planner.db.read() as connection:
        earlier = [
            *candidates.in_states(connection, project.id, [State.DISMISSED]),
            *candidates.linked(connection),
        ]
        undecided = [c for c in candidates.in_states(connection, project.id, OPEN) if not c.rule_id]
    known = {_wording(one.draft.lesson) for one in earlier if one.state is State.DISMISSED}
    for entry in entries:
        with _blaming(entry.place):
            if not (lesson := safe_line(text_field(entry.fields, "dismissed")[:MAX_RULE_CHARS])):
                raise ValueError('"dismissed" must be the text that was turned down')
            title = clip(safe_line(text_field(entry.fields, "title")) or lesson, LONGEST_TITLE)
        kind = Type(entry.fields["type"]) if entry.fields.get("type") in list(Type) else Type.CORRECTION
        id_ = digest(f"{project.path}\0dismissed {lesson}", 8)
        if _wording(lesson) not in known:
            draft, shared = Draft(title, None, 0, gist=lesson), id_ if entry.for_all else None
            new[id_] = Candidate(id_, project.id, State.ARCHIVED, kind, draft, 0, 0, now, now, shared=shared)
    index = RuleIndex([KnownRule(one.draft.lesson, id=one.id) for one in new.values()])
    return list(new.values()), [one for one in undecided if new and index.same_as(one.draft.lesson)]


def _rule(planner: ApprovalPlanner, entry: Entry) -> Rule:
    with _blaming(entry.place):
        known = _known_fields(entry.fields)
        if entry.keeps_its_place and re.fullmatch(r"[0-9a-f]{8}", id_ := text_field(entry.fields, "id")):
            known["id"] = id_
        return planner.new_rule(text_field(entry.fields, "text"), **known)


def _known_fields(entry: Line) -> dict[str, Any]:
    if not text_field(entry, "text"):
        raise ValueError('it needs "text"')
    known: dict[str, Any] = {
        name: label(text_field(entry, name)) for name in ("category", "domain") if entry.get(name)
    }
    if entry.get("type") in list(Type):
        known["type"] = Type(entry["type"])
    if entry.get("confidence") not in (None, ""):
        known["confidence"] = _confidence(entry["confidence"])
    if globs := list_field(entry, "globs"):
        fit = tuple(glob for glob in globs if re.fullmatch(r"[\w*?./{},\[\]@+-]{1,200}", glob))
        if fit != globs and "id" not in entry:  # An export has whatever someone wrote into a rule's file.
            raise ValueError('"globs" must be file patterns such as "**/*.py"')
        known["globs"] = fit
    if gate := entry.get("gate"):
        if not isinstance(gate, dict):
            raise ValueError('"gate" must be an object with "on"')
        known["gate"] = written_gate(text_field(gate, "on"), text_field(gate, "unless_ran"))
    if "always" in entry:  # Nothing is inferred for a rule that was exported whole.
        known.setdefault("globs", ())
    return known | {"always": entry.get("always") is True}


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, EngrainError) as error:
        raise EngrainError(
            f"{place}: {str(error).rstrip('.')}.", "Correct it; nothing was imported."
        ) from None


def _confidence(value: object) -> float:
    text = str(value).strip().lower()
    with suppress(ValueError):
        whole = 100 if text.endswith("%") else 1
        number = CONFIDENCES.get(text) or float(text.removesuffix("%").replace(",", ".")) / whole
        if 0 <= number <= 1:
            return number
    raise ValueError('"confidence" must be a number from 0 to 1, or high, medium or low')


def _wording(text: str) -> str:
    return text.casefold().rstrip(".")

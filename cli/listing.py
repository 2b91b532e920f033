"""Lists of candidates and rules."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from rich.table import Table
from rich.text import Text

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.gates import described
from engrain.cli.output import console, project_names, say, short_path
from engrain.cli.views import Json, candidate_json
from engrain.core.model import OPEN, Candidate, Project, Relation, State
from engrain.core.text import plural, visible
from engrain.db import candidates, projects
from engrain.worker.consolidate import inbox
from engrain.worker.consolidate.score import READY_OCCURRENCES, best_first, score
from engrain.worker.upkeep.effect import Effect, Period, Standing

_STANDING_STYLES = {Standing.WORKING: "green", Standing.BROKEN: "red", Standing.TOO_EARLY: "dim"}


class Row(NamedTuple):
    candidate: Candidate
    seen_in: Sequence[Project]  # Its own project first.


def candidates_in(context: Context, chosen: Sequence[Project], states: Sequence[State]) -> list[Row]:
    """Best first, and a lesson that several projects share only once."""
    with context.db.read() as connection:
        stored = [c for project in chosen for c in candidates.in_states(connection, project.id, states)]
        known = {project.id: project for project in projects.every(connection)}
        return [
            Row(candidate, [known[id_] for id_ in inbox.project_ids(connection, candidate)])
            for candidate in best_first(inbox.once_each(connection, stored), context.now)
        ]


def count_open(context: Context, chosen: Sequence[Project]) -> tuple[int, int]:
    """How many are ready, and how many are being watched."""
    states = [row.candidate.state for row in candidates_in(context, chosen, OPEN)]
    return states.count(State.READY), states.count(State.WATCHING)


def candidates_json(context: Context, listed: Sequence[Row]) -> list[Json]:
    with context.db.read() as connection:
        evidence = inbox.whole_evidence(connection, (row.candidate for row in listed))
    return [candidate_json(one, evidence[one.id], seen_in, context.now) for one, seen_in in listed]


def print_candidates(context: Context, listed: Sequence[Row]) -> None:
    names = {} if context.in_project else project_names(row.seen_in[0] for row in listed)
    if listed:
        console().print(candidate_table(listed, context.now, names))


def candidate_table(
    listed: Sequence[Row], now: datetime, names: Mapping[Path, str], *, ids: bool = True, brief: bool = False
) -> Table:
    """With `names`, each says whose it is. If `brief`, its title stands for its rule."""
    table = render.table(*["id"] * ids, "state", "seen", "score", "candidate", right=("seen", "score"))
    for candidate, seen_in in listed:
        draft, count = candidate.draft, len(seen_in)
        whose = f"{count} projects" if count > 1 else names.get(seen_in[0].path)
        lesson = render.text(f"{whose}: " if whose else "") + render.line(draft.title, "bold")
        if flags := _flags(candidate):
            lesson.append(f"  {', '.join(flags)}", "not bold yellow")
        says_more = draft.rule and draft.rule.replace("`", "").rstrip(".") != draft.title.replace("`", "")
        if says_more and not brief:
            lesson = Text("\n").join([lesson, render.line(draft.lesson, limit=600)])
        state = Text(candidate.state, style="green" if candidate.state is State.READY else "dim")
        table.add_row(
            *[candidate.id] * ids, state, f"{candidate.count}×", f"{score(candidate, now):g}", lesson
        )
    return table


def _flags(candidate: Candidate) -> list[str]:
    is_broken = candidate.broken >= READY_OCCURRENCES
    is_stated = is_broken or candidate.state is State.DOCUMENTED
    flags = {
        "still being broken": candidate.state is State.READY and (candidate.rule_id or is_broken),
        "gate": candidate.offered_gate,
        "caused by an instruction": any(citation.causes for citation in candidate.citations),
        "conflict": candidate.matching(Relation.CONFLICT),
        "duplicate?": not is_stated and candidate.matching(Relation.DUPLICATE),
        "sensitive": candidate.draft.sensitive,
        "needs wording": candidate.draft.rule is None and candidate.state is State.READY,
    }
    return [flag for flag, applies in flags.items() if applies]


def print_rules(name: str, root: Path, effects: Sequence[Effect]) -> None:
    if not effects:
        say(f"{name} has no rules yet. `engrain review` and `engrain remember` make them.")
        return
    table = render.table("id", f"rules for {visible(name)}")
    for effect in effects:
        rule = effect.rule
        places = dict.fromkeys(short_path(Path(path), root) for path in rule.places.values())
        where = "waits for `engrain enable`" if rule.waits else ", ".join(places) or rule.scope
        about = render.text(f"{where} · confidence ", "dim")
        lines = [render.text(rule.text), about + render.confidence(effect.confidence), standing(effect)]
        lines += [render.text(gate_effect(effect), "cyan")] if rule.gate else []
        table.add_row(rule.id, Text("\n").join(lines))
    console().print(table)


def standing(effect: Effect) -> Text:
    counts = f" · before {period(effect.before)} · after {period(effect.after)} · recalled {effect.recalled}×"
    return Text(effect.standing, style=_STANDING_STYLES[effect.standing]) + Text(counts, "dim")


def gate_effect(effect: Effect) -> str:
    assert effect.rule.gate
    return f"gate on {described(effect.rule.gate)} · {plural(effect.stops, 'stop')}, {effect.heeded:,} heeded"


def period(counted: Period) -> str:
    if not counted.sessions:
        return f"{counted.occurrences}×"
    return f"{counted.occurrences}× in {plural(counted.sessions, 'session')}"

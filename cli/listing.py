"""Lists of candidates and rules."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.gates import described
from engrain.cli.output import console, say, short_path
from engrain.cli.views import Json, candidate_json
from engrain.core.model import Candidate, Project, Relation, State
from engrain.core.text import plural
from engrain.db import candidates, observations
from engrain.worker.consolidate.score import READY_OCCURRENCES, best_first, score
from engrain.worker.upkeep.effect import Effect, Period, Standing

Listed = list[tuple[Project, Candidate]]
_STANDING_STYLES = {Standing.WORKING: "green", Standing.BROKEN: "red", Standing.TOO_EARLY: "dim"}


def candidates_in(context: Context, projects: Sequence[Project], states: Sequence[State]) -> Listed:
    by_id = {project.id: project for project in projects}
    with context.db.read() as connection:
        found = [c for project in projects for c in candidates.in_states(connection, project.id, states)]
    return [(by_id[candidate.project_id], candidate) for candidate in best_first(found, context.now)]


def candidates_json(context: Context, listed: Listed) -> list[Json]:
    with context.db.read() as connection:
        evidence = observations.evidence(connection, (candidate.id for _, candidate in listed))
    return [candidate_json(c, evidence[c.id], project, context.now) for project, c in listed]


def print_candidates(context: Context, listed: Listed, *, ids: bool = True) -> None:
    if not listed:
        return
    table = render.table(*["id"] * ids, "state", "seen", "score", "candidate", right=("seen", "score"))
    for project, candidate in listed:
        draft = candidate.draft
        lesson = render.line(draft.title if context.in_project else f"{project.name}: {draft.title}", "bold")
        if flags := _flags(candidate):
            lesson.append(f"  {', '.join(flags)}", "not bold yellow")
        if draft.rule and draft.rule.replace("`", "").rstrip(".") != draft.title.replace("`", ""):
            lesson = Text("\n").join([lesson, render.line(draft.rule, limit=600)])
        state = Text(candidate.state, style="green" if candidate.state is State.READY else "dim")
        table.add_row(
            *[candidate.id] * ids, state, f"{candidate.count}×", f"{score(candidate, context.now):g}", lesson
        )
    console().print(table)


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


def print_rules(project: Project, effects: Sequence[Effect]) -> None:
    if not effects:
        say(f"{project.name} has no rules yet. `engrain review` and `engrain remember` make them.")
        return
    table = render.table("id", f"rules for {project.name}")
    for effect in effects:
        rule = effect.rule
        places = dict.fromkeys(short_path(Path(path), project.path) for path in rule.places.values())
        about = render.text(f"{', '.join(places) or rule.scope} · confidence ", "dim")
        about += render.confidence(effect.confidence)
        standing = Text(effect.standing, style=_STANDING_STYLES[effect.standing])
        counts = (
            f" · before {period(effect.before)} · after {period(effect.after)} · recalled {effect.recalled}×"
        )
        lines = [render.text(rule.text), about, standing + Text(counts, "dim")]
        lines += [render.text(gate_effect(effect), "cyan")] if rule.gate else []
        table.add_row(rule.id, Text("\n").join(lines))
    console().print(table)


def gate_effect(effect: Effect) -> str:
    assert effect.rule.gate
    return f"gate on {described(effect.rule.gate)} · {plural(effect.stops, 'stop')}, {effect.heeded:,} heeded"


def period(counted: Period) -> str:
    if not counted.sessions:
        return f"{counted.occurrences}×"
    return f"{counted.occurrences}× in {plural(counted.sessions, 'session')}"

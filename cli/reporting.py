"""`engrain report`, in the terminal or as JSON."""

from collections.abc import Sequence
from pathlib import Path

from rich.table import Table
from rich.text import Text

from engrain.cli import listing, render
from engrain.cli.context import Context
from engrain.cli.output import console, print_json, project_names, say
from engrain.cli.report_page import report_page
from engrain.cli.views import Json, observation_json, rule_json
from engrain.core.errors import EngrainError
from engrain.core.files import real_path, write_atomically
from engrain.core.model import Scope
from engrain.core.text import plural
from engrain.worker.rulebook import rules_from_around
from engrain.worker.upkeep.effect import Effect, effects, global_effects
from engrain.worker.upkeep.report import Report, Week, build_report

_BAR_WIDTH = 40
_WEEKS_SHOWN = 12


def effects_by_project(context: Context) -> dict[str, list[Effect]]:
    """By the heading that they are listed under."""
    db, now = context.db, context.now
    if context.in_project:
        name = context.project.name
        found = {name: effects(db, context.project, now)}
        for outer, rules in rules_from_around(db, context.project).items():
            found[f"{outer.name} and its submodules"] = [
                e for e in effects(db, outer, now) if e.rule in rules
            ]
        return {heading: listed for heading, listed in found.items() if listed} or {name: []}
    found, names = {"every project": global_effects(db, now)}, project_names(context.projects)
    for project in context.projects:
        own = [effect for effect in effects(db, project, now) if effect.rule.scope is not Scope.GLOBAL]
        found[names[project.path] + " (not here)" * (not project.path.is_dir())] = own
    return {name: listed for name, listed in found.items() if listed} or {"engrain": []}


def effect_json(effect: Effect) -> Json:
    periods = {"before": effect.before, "after": effect.after}
    return rule_json(effect.rule) | {
        "confidence": round(effect.confidence, 2),
        "effect": {
            "verdict": effect.standing,
            **{name: vars(period) | {"per_session": period.per_session} for name, period in periods.items()},
            **{name: getattr(effect, name) for name in ("recalled", "stops", "heeded")},
        },
        "evidence": [observation_json(observation) for observation in effect.evidence],
    }


def show_report(context: Context, html: Path | None, as_json: bool) -> None:
    reports = [build_report(context.db, project, context.now) for project in context.watched]
    if html:
        if html.is_dir() or not html.absolute().parent.is_dir():
            raise EngrainError(
                f"{html} is not a file name in a folder that exists.", "Name one like report.html."
            )
        if html.exists() and real_path(html).suffix.lower() not in (".html", ".htm"):
            raise EngrainError(f"{html} exists and is not a web page.", "Name a file that ends in .html.")
        write_atomically(real_path(html), report_page(reports, context.now).encode(), new_mode=0o600)
    if as_json:
        print_json({"projects": [_report_json(report) for report in reports]})
    elif html:
        say(f"Wrote {html}.")
    elif not reports:
        say("No project is enabled yet. `engrain setup` finds your projects.")
    else:
        for report in reports:
            _print_report(report)


def _report_json(report: Report) -> Json:
    return {
        "path": report.project.path,
        **{
            name: getattr(report, name)
            for name in ("sessions", "observations", "repeats", "stopped", "ready")
        },
        "weeks": [vars(week) | {"start": week.start.isoformat()} for week in report.weeks],
        "rules": [effect_json(effect) for effect in report.effects],
        "context": [vars(cost) for cost in report.costs],
    }


def _print_report(report: Report) -> None:
    out = console()
    out.print(render.text(report.project.name, "bold"))
    say(
        f"{plural(report.observations, 'observation')} in {plural(report.sessions, 'session')}, "
        f"of which {report.repeats:,} repeated an earlier one."
    )
    say(f"Repeats that a gate stopped: {report.stopped:,}.")
    if costs := [f"about {plural(cost.tokens, 'token')} {cost.when}" for cost in report.costs if cost.rules]:
        say(f"Context that the rules cost: {', '.join(costs)}.")
    if report.weeks:
        out.print("", _week_bars(report.weeks[-_WEEKS_SHOWN:]))
    say()
    listing.print_rules(report.project.name, report.project.path, report.effects)


def _week_bars(weeks: Sequence[Week]) -> Table:
    counted = ("new", "repeats", "stopped")
    table = render.table("week of", *counted, "", right=counted)
    most = max(max(week.repeats + week.stopped for week in weeks), _BAR_WIDTH)
    for week in weeks:
        parts = ((week.repeats, "█", "yellow"), (week.stopped, "░", "green"))
        bar = Text.assemble(*((mark * -(-count * _BAR_WIDTH // most), style) for count, mark, style in parts))
        table.add_row(*map(str, (week.start, week.firsts, week.repeats, week.stopped)), bar)
    return table
